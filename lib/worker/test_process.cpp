#include "lib/worker/test_process.hpp"

#include <cxxabi.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>

#include "lib/process/current_process.hpp"
#include "lib/runtime/platform.hpp"
#include "lib/symbols/demangle.hpp"

// This is testing::internal::InDeathTestChild. It is null if GoogleTest is not linked.
[[gnu::weak]] bool is_in_googletest_death_test() asm("_ZN7testing8internal16InDeathTestChildEv");

namespace sooner {
namespace {

pid_t test_process_id = 0;
bool is_forked = false;
bool is_marked_as_death_test_child = false;

}  // namespace

ContextSettings make_context_settings(const WorkerSettings& settings, bool may_exit_process) {
  return {.may_exit_process = may_exit_process,
          .shows_full_values = settings.shows_full_values,
          .updates_snapshots = settings.updates_snapshots,
          .traps_on_failure = settings.traps_on_failure,
          .records_backtraces = true};
}

void attach_test_process(EventSink& sink, TestProgress& progress, ContextSettings settings) {
  [[maybe_unused]] static const int status = pthread_atfork(nullptr, nullptr, [] { is_forked = true; });
  test_process_id = getpid();
  is_forked = false;
  attach_event_sink(sink, progress, settings);
}

bool is_child_of_test_process() { return getpid() != test_process_id; }

void mark_death_test_child() { is_marked_as_death_test_child = true; }

bool is_death_test_child() {
  return is_marked_as_death_test_child ||
         (is_in_googletest_death_test != nullptr && is_in_googletest_death_test());
}

namespace platform {

int get_thread_id() { return gettid(); }
void exit_thread() { pthread_exit(nullptr); }
bool is_forked_by_test() { return is_forked; }

std::optional<std::string> create_unique_directory(const std::string& parent) {
  std::string path = parent + "/sooner-XXXXXX";
  if (mkdtemp(path.data()) == nullptr) return std::nullopt;
  return path;
}

std::string get_exception_type_name() {
  const std::type_info* const type = abi::__cxa_current_exception_type();
  return type != nullptr ? demangle_symbol(type->name()) : "a foreign exception";
}

void trap() { std::raise(SIGTRAP); }

std::optional<std::string> read_c_string(const void* address, std::size_t unit_size) {
  // The kernel copies the bytes, so an invalid address is an error code, and no sanitizer sees the access. A
  // chunk never crosses a page.
  constexpr std::size_t chunk_size = 256;
  constexpr std::size_t max_size = 1 << 20;
  std::string bytes;
  for (std::size_t offset = 0; offset < max_size; offset += unit_size) {
    while (offset + unit_size > bytes.size()) {
      const std::uintptr_t source = reinterpret_cast<std::uintptr_t>(address) + bytes.size();
      const std::size_t size = chunk_size - source % chunk_size;
      bytes.resize(bytes.size() + size);
      const iovec local{bytes.data() + bytes.size() - size, size};
      const iovec remote{reinterpret_cast<void*>(source), size};
      if (syscall(SYS_process_vm_readv, long{getpid()}, &local, 1UL, &remote, 1UL, 0UL) <= 0)
        return std::nullopt;
    }
    if (std::string_view(bytes).substr(offset, unit_size).find_first_not_of('\0') == std::string_view::npos)
      return bytes;
  }
  return std::nullopt;
}

std::string get_executable_path() {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/exe", ignored);
}

std::string get_initial_directory() { return get_initial_working_directory(); }

}  // namespace platform
}  // namespace sooner
