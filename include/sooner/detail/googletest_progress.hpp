// Part of the GoogleTest adapter: lets GoogleTest's own printer show the progress of a worker.
#pragma once

#include <gtest/gtest.h>

namespace sooner {
namespace googletest {

/// Forwards the events of environments, suites and tests. The runner prints the header and the summary, since
/// only it sees the whole run.
class ProgressPrinter final : public testing::EmptyTestEventListener {
 public:
  /// Starts forwarding events to `native_printer`, which must not be null. Earlier events are discarded.
  void enable() { printer_ = native_printer.get(); }

  void OnEnvironmentsSetUpStart(const testing::UnitTest& unit) override {
    printer_->OnEnvironmentsSetUpStart(unit);
  }
  void OnEnvironmentsTearDownStart(const testing::UnitTest& unit) override {
    printer_->OnEnvironmentsTearDownStart(unit);
  }
  void OnTestSuiteStart(const testing::TestSuite& suite) override { printer_->OnTestSuiteStart(suite); }
  void OnTestSuiteEnd(const testing::TestSuite& suite) override { printer_->OnTestSuiteEnd(suite); }
#ifndef GTEST_REMOVE_LEGACY_TEST_CASEAPI_
  void OnTestCaseStart(const testing::TestSuite& suite) override { printer_->OnTestCaseStart(suite); }
  void OnTestCaseEnd(const testing::TestSuite& suite) override { printer_->OnTestCaseEnd(suite); }
#endif
  void OnTestStart(const testing::TestInfo& test) override { printer_->OnTestStart(test); }
  void OnTestPartResult(const testing::TestPartResult& part) override { printer_->OnTestPartResult(part); }
  void OnTestEnd(const testing::TestInfo& test) override { printer_->OnTestEnd(test); }

  std::unique_ptr<testing::TestEventListener> native_printer;

 private:
  testing::EmptyTestEventListener null_listener_;
  testing::TestEventListener* printer_ = &null_listener_;
};

}  // namespace googletest
}  // namespace sooner
