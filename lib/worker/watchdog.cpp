#include "lib/worker/watchdog.hpp"

#include <fmt/format.h>

#include <csignal>

#include "lib/process/children.hpp"
#include "lib/process/signals.hpp"
#include "lib/process/threads.hpp"
#include "lib/runtime/test_context.hpp"
#include "lib/worker/timeouts.hpp"

namespace sooner {
namespace {

using namespace std::chrono_literals;

constexpr auto check_interval = 10ms;
constexpr auto shut_down_check_interval = 100ms;
constexpr Duration backtrace_timeout = 500ms;
constexpr Duration grace_period = 1s;

}  // namespace

Duration Watchdog::get_step_timeout() const {
  const Phase phase = shared_.progress.phase;
  const std::uint32_t index = shared_.last_work_item;
  const Duration stored_timeout(shared_.last_timeout);
  const auto test_timeout = stored_timeout >= Duration() ? std::optional(stored_timeout) : std::nullopt;
  const Duration timeout = shared_.has_started_a_test && index < tree_.work_items.size()
                               ? get_timeout(settings_, tree_.work_items[index], test_timeout, phase)
                               : settings_.scale_timeout(settings_.timeout);
  // A timeout that suits a short test may be too short for a program to start or exit.
  const bool is_outside_tests = phase == Phase::between_tests || phase == Phase::exit;
  return timeout > 0s && is_outside_tests ? std::max<Duration>(timeout, 10s) : timeout;
}

/// Excludes a long gap between the last check and `now` from the timeout of `worker`. Such a gap means that
/// the whole run was suspended, as by Ctrl-Z.
void Watchdog::discount_suspension(pid_t worker, Duration now) {
  constexpr Duration max_check_gap = shut_down_check_interval + 50ms;
  const Duration step_start_time(shared_.progress.step_start_time);
  if (step_start_time != step_start_time_) suspended_duration_ = {};
  step_start_time_ = step_start_time;
  const Duration gap = now - std::max(last_check_time_, step_start_time);
  last_check_time_ = now;
  const bool is_new_worker = worker != worker_;
  worker_ = worker;
  if (is_new_worker || gap < max_check_gap) return;
  suspended_duration_ += gap;
  stage_deadline_ += gap;
}

void Watchdog::start_timeout_if_due(pid_t worker, Duration now) {
  if (shared_.is_idle) return;
  const Duration timeout = get_step_timeout();
  // The timeout applies only if the worker has not started another step since discount_suspension.
  const bool is_same_step = Duration(shared_.progress.step_start_time) == step_start_time_;
  if (timeout == 0s || !is_same_step || now - step_start_time_ - suspended_duration_ <= timeout) return;

  shared_.backtrace_count = 0;
  shared_.timeout_stage = TimeoutStage::collecting_backtraces;
  record_event(
      ProblemFound{ProblemKind::error, fmt::format("Timed out after {}.", format_duration(timeout))});
  stage_deadline_ = now + backtrace_timeout;
  const std::size_t thread_count = list_threads(worker).size();
  requested_backtrace_count_ = request_backtraces(worker);
  if (requested_backtrace_count_ < thread_count) {
    record_event(ProblemFound{
        ProblemKind::error, fmt::format("{} blocked the signal that asks for a backtrace.",
                                        format_count(thread_count - requested_backtrace_count_, "thread"))});
  }
}

bool Watchdog::is_in_grace_period() const {
  return shared_.timeout_stage == TimeoutStage::terminating && get_steady_time() < stage_deadline_;
}

std::chrono::milliseconds Watchdog::check(pid_t worker) {
  const Duration now = get_steady_time();
  discount_suspension(worker, now);
  switch (shared_.timeout_stage) {
    case TimeoutStage::none: start_timeout_if_due(worker, now); break;
    case TimeoutStage::collecting_backtraces:
      if (shared_.backtrace_count < requested_backtrace_count_ && now < stage_deadline_) break;
      for (const pid_t process : list_descendants()) {
        kill(process, SIGTERM);
        kill(process, SIGCONT);
      }
      shared_.timeout_stage = TimeoutStage::terminating;
      stage_deadline_ = now + grace_period;
      break;
    case TimeoutStage::terminating:
      if (now >= stage_deadline_) kill(worker, SIGKILL);
  }
  if (shared_.timeout_stage == TimeoutStage::collecting_backtraces) return 1ms;
  return shared_.is_shut_down ? shut_down_check_interval : check_interval;
}

}  // namespace sooner
