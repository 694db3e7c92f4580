// Reconciles what a framework has reported of its tests with the verdict of their process.
#pragma once

#include "lib/runner/events.hpp"
#include "lib/sources/frameworks/driver.hpp"

namespace sooner {

class TestTally {
 public:
  /// `indexes` are those of the listed tests that the process is to run, in ascending order.
  explicit TestTally(std::span<const std::size_t> indexes);

  /// `now` is the time since the process started. Returns the position in `indexes` of the test that `event`
  /// shows to have failed, if there is one.
  std::optional<std::size_t> add_event(FrameworkEvent event, Duration now);

  /// Overrules the events, which a program may have suppressed, on whether its framework has finished.
  void set_completeness(bool is_complete);

  struct RunningTest {
    std::size_t position;
    Duration start_time;
  };
  [[nodiscard]] std::optional<RunningTest> get_running_test() const { return running_test_; }
  /// Returns null if the test at `position` has not ended.
  [[nodiscard]] const Attempt* find_result(std::size_t position) const;

  /// Sets `entry.parts`, and makes `entry` a failure if the process has ended before its tests had. `entry`
  /// has the build system's verdict, and `termination` is a predicate such as "exited with code 0".
  /// `unfinished_test` is as from ReportParser::take_unfinished_test.
  void finish(Attempt& entry, std::string_view termination, std::optional<FrameworkEvent> unfinished_test);
  /// Sets `entry.parts` for a process that an interrupt has ended. Only the failures so far are results,
  /// because the entry could have failed later.
  void finish_interrupted(Attempt& entry);

 private:
  enum class Progress : std::uint8_t {
    /// The report is absent, or has stopped although the framework has finished.
    unknown,
    running,
    ended,
  };

  [[nodiscard]] std::optional<std::size_t> find_position(const FrameworkEvent& event) const;
  void check_completeness(Attempt& entry, std::string_view termination,
                          std::optional<FrameworkEvent> unfinished);
  [[nodiscard]] Attempt make_missing_result(const Attempt& entry) const;

  std::span<const std::size_t> indexes_;
  std::vector<std::optional<Attempt>> results_;
  std::optional<RunningTest> running_test_;
  Progress progress_ = Progress::unknown;
  /// The names and messages of the failed tests that the listing did not have.
  std::string unlisted_failures_;
};

}  // namespace sooner
