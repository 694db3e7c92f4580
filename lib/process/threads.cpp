#include "lib/process/threads.hpp"

#include <fmt/format.h>
#include <sys/single_threaded.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <thread>

#include "lib/process/proc_files.hpp"

namespace sooner {
namespace {

using namespace std::chrono_literals;

/// Returns whether the system call `number` with these `arguments` returns only when something else wakes it.
bool blocks_indefinitely(long number, const std::array<unsigned long, 5>& arguments) {
  switch (number) {
    case SYS_read:
    case SYS_accept:
    case SYS_accept4:
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_rt_sigsuspend: return true;
    case SYS_ppoll:
    case SYS_rt_sigtimedwait: return arguments[2] == 0;
    case SYS_futex: return arguments[3] == 0;
    case SYS_pselect6: return arguments[4] == 0;
    case SYS_epoll_pwait: return static_cast<int>(arguments[3]) < 0;
#ifdef __x86_64__
    case SYS_pause: return true;
    case SYS_poll: return static_cast<int>(arguments[2]) < 0;
    case SYS_epoll_wait: return static_cast<int>(arguments[3]) < 0;
#endif
    default: return false;
  }
}

bool is_idle(pid_t task_id) {
  // The file has "running", or the number and the arguments of the call in which the task is blocked.
  const std::string state = read_proc_file(fmt::format("/proc/{0}/task/{0}/syscall", task_id));
  long number = 0;
  std::array<unsigned long, 5> arguments{};
  auto& [first, second, third, fourth, fifth] = arguments;
  if (std::sscanf(state.c_str(), "%ld %lx %lx %lx %lx %lx", &number, &first, &second, &third, &fourth,
                  &fifth) == 6)
    return blocks_indefinitely(number, arguments);
  const std::string status = read_proc_file(fmt::format("/proc/{0}/task/{0}/status", task_id));
  return status.empty() || status.contains("\nState:\tZ");
}

}  // namespace

std::vector<pid_t> list_threads(pid_t process_id) {
  return list_numeric_entries(fmt::format("/proc/{}/task", process_id));
}

std::vector<pid_t> list_other_threads() {
  if (__libc_single_threaded != 0) return {};
  std::vector<pid_t> threads = list_threads(getpid());
  std::erase(threads, gettid());
  return threads;
}

bool wait_until_idle(std::span<const pid_t> task_ids, std::chrono::nanoseconds timeout) {
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  for (auto interval = 50us;; interval = std::min(2 * interval, 2000us)) {
    // A task may wake one that has already been inspected, so a second inspection must agree.
    const bool seems_idle = std::ranges::all_of(task_ids, is_idle);
    if (seems_idle && std::ranges::all_of(task_ids, is_idle)) return true;
    if (std::chrono::steady_clock::now() >= deadline) return false;
    std::this_thread::sleep_for(interval);
  }
}

}  // namespace sooner
