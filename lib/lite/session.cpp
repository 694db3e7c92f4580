#include "lib/lite/session.hpp"

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "lib/common/worker_settings.hpp"
#include "lib/lite/system.hpp"
#include "lib/runtime/check_site.hpp"
#include "lib/runtime/checks.hpp"
#include "lib/runtime/platform.hpp"
#include "lib/runtime/scoped_info.hpp"

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SOONER_HAS_SANITIZER_
#endif

namespace sooner::lite {
namespace {

std::atomic<Session*> active_session = nullptr;

/// pthread_exit unwinds the stack, and the process would then exit with the code 0.
struct UnwindingGuard {
  ~UnwindingGuard() {
    if (!is_dismissed) Session::end_abruptly("The test's thread exited or was cancelled.");
  }
  bool is_dismissed = false;
};

void handle_exit() { Session::end_abruptly("The process called exit."); }

[[noreturn]] void handle_terminate() {
  Session::end_abruptly(is_aborting_test() ? "" : "The process called std::terminate.");
  std::abort();
}

/// Standard C++ allows almost nothing here, but the process is lost in any case. A second crash ends it.
[[maybe_unused]] void handle_crash(int signal) {
  std::signal(signal, SIG_DFL);
  const char* const name = signal == SIGSEGV   ? "SIGSEGV"
                           : signal == SIGABRT ? "SIGABRT"
                           : signal == SIGFPE  ? "SIGFPE"
                           : signal == SIGILL  ? "SIGILL"
                                               : "SIGBUS";
  Session::end_abruptly(concat("The process was killed by ", name, '.'));
  std::raise(signal);
}

}  // namespace

Session::Session(const TestTree& tree, ContextSettings settings)
    : progress_(begin_test_process()), executor_(tree, progress_) {
  attach_event_sink(*this, progress_, settings);
  active_session = this;
  std::set_terminate(handle_terminate);
  std::atexit(handle_exit);
#if defined(_GLIBCXX_HAVE_AT_QUICK_EXIT) || defined(_MSC_VER) || \
    (defined(_LIBCPP_VERSION) && defined(__linux__))
  std::at_quick_exit(handle_exit);
#endif
#ifndef SOONER_HAS_SANITIZER_
  install_crash_handler(handle_crash);
#endif
}

Session::~Session() {
  active_session = nullptr;
  detach_event_sink();
}

void Session::end_abruptly(std::string_view cause) {
  if (platform::is_forked_by_test()) return;
  Session* const session = active_session.exchange(nullptr);
  if (session == nullptr) return;
  if (!cause.empty()) {
    const detail::CheckSite check = get_open_check();
    const std::string context = check == nullptr ? ""
                                                 : concat("\n  in ", get_site_text(check).substr(1), " at ",
                                                          format_location(get_site_location(check)));
    record_event(ProblemFound{ProblemKind::fault, concat(cause, context, format_open_info())});
  }
  session->on_abrupt_end();
  std::fflush(nullptr);
  std::_Exit(1);
}

TestCompleted Session::run_test(const WorkItem& item) {
  UnwindingGuard guard;
  const Fixture* const fixture = item.get_shared_fixture();
  if (executor_.get_active_fixture() != fixture) executor_.tear_down_fixture();
  progress_.failed_check_count = 0;
  const std::uint32_t problem_count = progress_.problem_count;
  const std::uint32_t event_count = progress_.count_verdict_events();
  const Duration set_up_start = get_steady_time();
  const bool is_set_up = executor_.set_up_worker() && executor_.set_up_fixture(fixture);
  on_test_start();

  const Duration start = get_steady_time();
  if (is_set_up) {
    if (item.metadata->expected_failure) begin_expected_failure({});
    executor_.run(item);
    end_expected_failure();
  } else if (progress_.count_verdict_events() == event_count) {
    progress_.phase = Phase::set_up;
    record_event(ProblemFound{ProblemKind::error, "Its one-time set-up failed earlier in this process."});
  }
  progress_.phase = Phase::between_tests;
  guard.is_dismissed = true;
  return {get_steady_time() - start, start - set_up_start, progress_.failed_check_count.exchange(0),
          progress_.problem_count != problem_count};
}

void Session::tear_down() {
  executor_.tear_down_fixture();
  executor_.tear_down_worker();
}

}  // namespace sooner::lite
