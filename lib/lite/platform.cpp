// The runtime's platform functions, in standard C++ wherever that can provide them.
#include "lib/runtime/platform.hpp"

#include <csetjmp>
#include <csignal>
#include <cstdlib>
#include <filesystem>

#include "lib/common/worker_settings.hpp"
#include "lib/lite/session.hpp"
#include "lib/lite/system.hpp"
#include "lib/runtime/check_site.hpp"

#if __has_include(<cxxabi.h>) && defined(__cpp_exceptions)
#include <cxxabi.h>
#define SOONER_HAS_CXXABI_
#endif
#ifdef _WIN32
#include <io.h>
extern "C" __declspec(dllimport) int __stdcall IsBadReadPtr(const void*, std::uintptr_t);
#elif __has_include(<unistd.h>) && __has_include(<sys/mman.h>)
#include <sys/mman.h>
#include <unistd.h>
#define SOONER_HAS_POSIX_
#endif

namespace sooner {
namespace {

#ifdef SOONER_HAS_POSIX_
pid_t test_process_id = 0;
#endif

#ifndef __cpp_exceptions
/// Where the innermost call_observed continues after abandon_call.
std::jmp_buf* jump_target = nullptr;
#endif

/// Whether the byte at `address` can be read.
bool is_readable([[maybe_unused]] const char* address) {
#ifdef _WIN32
  return IsBadReadPtr(address, 1) == 0;
#elif defined(SOONER_HAS_POSIX_)
  // The kernel reads the byte, so an invalid address is an error code.
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) return false;
  const bool is_written = write(ends[1], address, 1) == 1;
  for (const int end : ends) close(end);
  return is_written;
#else
  return false;
#endif
}

}  // namespace

std::FILE* lite::duplicate_stream(std::FILE* stream, [[maybe_unused]] const char* mode) {
  std::FILE* duplicate = nullptr;
#ifdef _WIN32
  duplicate = _fdopen(_dup(_fileno(stream)), mode);
#elif defined(SOONER_HAS_POSIX_)
  duplicate = fdopen(dup(fileno(stream)), mode);
#endif
  return duplicate != nullptr ? duplicate : stream;
}

TestProgress& lite::begin_test_process() {
#ifdef SOONER_HAS_POSIX_
  test_process_id = getpid();
  void* const memory =
      mmap(nullptr, sizeof(TestProgress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory != MAP_FAILED) return *new (memory) TestProgress();
#endif
  static TestProgress progress;
  return progress;
}

void lite::install_crash_handler(void (*handler)(int)) {
#ifdef SOONER_HAS_POSIX_
  static std::array<char, 128 << 10> memory;
  stack_t stack{};
  stack.ss_sp = memory.data();
  stack.ss_size = memory.size();
  sigaltstack(&stack, nullptr);
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = static_cast<int>(SA_ONSTACK | SA_RESETHAND | SA_NODEFER);
  for (const int signal : {SIGSEGV, SIGABRT, SIGFPE, SIGILL, SIGBUS}) sigaction(signal, &action, nullptr);
#else
  for (const int signal : {SIGSEGV, SIGABRT, SIGFPE, SIGILL}) std::signal(signal, handler);
#endif
}

namespace platform {

int get_thread_id() {
  thread_local const auto id = static_cast<int>(get_steady_time().count() & 0x7fffffff);
  return id;
}

void exit_thread() {
  lite::Session::end_abruptly("");
  std::abort();
}

bool is_forked_by_test() {
#ifdef SOONER_HAS_POSIX_
  return test_process_id != 0 && getpid() != test_process_id;
#else
  return false;
#endif
}

std::optional<std::string> create_unique_directory(const std::string& parent) {
  for (;;) {
    std::string path = concat(parent, "/sooner-", get_steady_time().count());
    std::error_code error;
    if (std::filesystem::create_directory(path, error)) {
      std::filesystem::permissions(path, std::filesystem::perms::owner_all, error);
      return path;
    }
    errno = error.default_error_condition().value();
    if (error && error != std::errc::file_exists) return std::nullopt;
  }
}

std::string get_exception_type_name() {
  std::string name = "an exception";
#ifdef SOONER_HAS_CXXABI_
  if (const std::type_info* const type = abi::__cxa_current_exception_type()) {
    char* const demangled = abi::__cxa_demangle(type->name(), nullptr, nullptr, nullptr);
    name = demangled != nullptr ? demangled : type->name();
    std::free(demangled);
  }
#endif
  return name;
}

std::string describe_exception_payload() { return ""; }

#ifdef __cpp_exceptions
bool call_observed(void (*function)(const void*), const void* argument) {
  function(argument);
  return true;
}
#else
bool call_observed(void (*function)(const void*), const void* argument) {
  std::jmp_buf target;
  jump_target = &target;
  if (setjmp(target) != 0) return false;
  function(argument);
  return true;
}

void abandon_call() {
  if (get_current_phase() == Phase::between_tests) exit_thread();
  std::longjmp(*jump_target, 1);
}
#endif

void record_callers(SourceLocation /*location*/) {}

void trap() {
#ifdef _MSC_VER
  __debugbreak();
#elif defined(SIGTRAP)
  std::raise(SIGTRAP);
#else
  __builtin_trap();
#endif
}

std::optional<std::string> read_c_string(const void* address, std::size_t unit_size) {
  constexpr std::size_t min_page_size = 4096;
  std::string bytes;
  for (const char* byte = static_cast<const char*>(address);; ++byte) {
    const bool starts_page = bytes.empty() || reinterpret_cast<std::uintptr_t>(byte) % min_page_size == 0;
    if (starts_page && !is_readable(byte)) return std::nullopt;
    bytes += *byte;
    if (bytes.size() % unit_size == 0 &&
        bytes.find_first_not_of('\0', bytes.size() - unit_size) == bytes.npos)
      return bytes;
  }
}

}  // namespace platform

detail::DeathTest::DeathTest(CheckSite site, StringRef /*text*/) {
  record_event(TestSkipped{
      concat(format_location(get_site_location(site)), ": sooner-lite cannot fork for a death test")});
}

detail::DeathTest::~DeathTest() {}

}  // namespace sooner
