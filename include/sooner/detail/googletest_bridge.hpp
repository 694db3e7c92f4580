// Forwards the results of GoogleTest's assertions and gMock's expectations to the running test.
#pragma once

#include <gtest/gtest.h>

#include <atomic>
#include <sooner/source.hpp>

namespace sooner {
namespace detail {

class GoogleTestBridge final : public testing::EmptyTestEventListener {
 public:
  /// Returns the only instance. The first call appends it to GoogleTest's listeners.
  static GoogleTestBridge& get_instance() {
    static GoogleTestBridge* const bridge = [] {
      auto* listener = new GoogleTestBridge;
      testing::UnitTest::GetInstance()->listeners().Append(listener);
      return listener;
    }();
    return *bridge;
  }

  /// Formats the failure `part` as GoogleTest does, since editors parse that format.
  static std::string format_failure(const testing::TestPartResult& part) {
    std::string text = part.file_name() != nullptr ? part.file_name() : "unknown file";
    if (part.line_number() >= 0) text += ":" + std::to_string(part.line_number());
    text += std::string(": Failure\n") + part.message();
    return text.erase(text.find_last_not_of('\n') + 1);
  }

  static void forward_result(const testing::TestPartResult& part) {
    if (part.failed() && part.file_name() != nullptr && part.line_number() >= 0) {
      const std::string message = part.message();
      source::fail_at(part.file_name(), part.line_number(),
                      message.substr(0, message.find_last_not_of('\n') + 1));
    } else if (part.failed()) {
      source::fail(format_failure(part));
    }
    if (part.skipped()) source::skip(part.message());
  }

  void OnTestPartResult(const testing::TestPartResult& part) override {
    if (part.failed()) ++failure_count;
    handler(part);
  }

  std::function<void(const testing::TestPartResult&)> handler = forward_result;
  std::atomic<int> failure_count{0};
};

}  // namespace detail
}  // namespace sooner
