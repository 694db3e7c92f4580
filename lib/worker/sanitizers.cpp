#include "lib/worker/sanitizers.hpp"

#include <sys/uio.h>
#include <unistd.h>

#include <cstring>

#include "lib/runtime/test_context.hpp"
#include "lib/worker/crash_report.hpp"
#include "lib/worker/test_process.hpp"

extern "C" {
[[gnu::weak]] void __lsan_disable();
[[gnu::weak]] void __lsan_enable();
[[gnu::weak]] int __lsan_do_recoverable_leak_check();
[[gnu::weak]] std::size_t __sanitizer_get_current_allocated_bytes();
}

namespace sooner {
namespace {

std::atomic<std::size_t> report_count = 0;
std::atomic<bool> has_reported_early = false;

/// The leak check at exit reports again every leak that a check after a test has reported.
std::atomic<bool> has_reported_leak = false;

/// Records `summary` as a fault of the current test or hook. It runs inside the sanitizer, so it must not
/// allocate.
void record_sanitizer_report(std::string_view summary) {
  const bool has_event_sink = get_test_context().sink != nullptr;
  if (!has_event_sink) has_reported_early = true;
  if (!has_event_sink || is_death_test_child()) return;
  const bool is_leak = summary.contains(" leaked in ") || summary.contains("LeakSanitizer");
  if (is_leak) {
    const bool is_repeated = has_reported_leak.exchange(true);
    if (is_repeated && get_current_phase() == Phase::exit) return;
  }
  if (++report_count == 1) record_open_scopes();
  record_event(ProblemFound{ProblemKind::fault, summary});
}

std::size_t get_allocated_bytes() {
  return __sanitizer_get_current_allocated_bytes != nullptr ? __sanitizer_get_current_allocated_bytes() : 0;
}

}  // namespace

std::size_t count_sanitizer_reports() { return report_count; }
bool has_sanitizer_reported_early() { return has_reported_early; }

void set_leak_check_disabled(bool is_disabled) {
  if (__lsan_disable == nullptr) return;
  if (is_disabled) {
    __lsan_disable();
  } else {
    __lsan_enable();
  }
}

LeakChecker::LeakChecker() : initial_allocated_bytes_(get_allocated_bytes()) {}

void LeakChecker::check() const {
  // A leak check takes milliseconds, and most tests free exactly what they allocate.
  if (__lsan_do_recoverable_leak_check == nullptr || get_allocated_bytes() == initial_allocated_bytes_)
    return;
  if (__lsan_do_recoverable_leak_check() != 0 && report_count == 0)
    record_sanitizer_report("LeakSanitizer found a memory leak.");
}

}  // namespace sooner

extern "C" void __sanitizer_report_error_summary(const char* summary) {
  std::array<iovec, 2> line{
      {{const_cast<char*>(summary), std::strlen(summary)}, {const_cast<char*>("\n"), 1}}};
  [[maybe_unused]] const ssize_t written = writev(STDERR_FILENO, line.data(), line.size());
  sooner::record_sanitizer_report(summary);
}

// A report has a summary only if the sanitizer's options ask for one, but it always has a heading.
extern "C" void __sanitizer_on_print(const char* text) {
  const std::string_view output = text;
  for (const std::string_view heading :
       {"ERROR: AddressSanitizer", "ERROR: HWAddressSanitizer", "ERROR: LeakSanitizer",
        "WARNING: ThreadSanitizer", "WARNING: MemorySanitizer"}) {
    if (const std::size_t start = output.find(heading); start != std::string_view::npos)
      sooner::record_sanitizer_report(output.substr(start, output.find('\n', start) - start));
  }
}

// GCC's UBSan prints no summary. This is weak because some programs define it themselves.
extern "C" [[gnu::weak]] void __ubsan_on_report() {
  sooner::record_sanitizer_report("UndefinedBehaviorSanitizer reported a runtime error.");
}
