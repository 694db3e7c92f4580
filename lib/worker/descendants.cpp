#include "lib/worker/descendants.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <functional>
#include <set>
#include <thread>

#include "lib/process/children.hpp"
#include "lib/process/proc_files.hpp"
#include "lib/process/threads.hpp"

namespace sooner {
namespace {

using namespace std::chrono_literals;

constexpr auto grace_period = 200ms;

bool runs_this_program(pid_t process) {
  struct stat this_executable{};
  struct stat other_executable{};
  return stat("/proc/self/exe", &this_executable) == 0 &&
         stat(fmt::format("/proc/{}/exe", process).c_str(), &other_executable) == 0 &&
         this_executable.st_ino == other_executable.st_ino &&
         this_executable.st_dev == other_executable.st_dev;
}

/// Returns the name of `process`, or an empty string if it has exited.
std::string get_running_name(pid_t process) {
  // The file starts with "PID (NAME) STATE".
  const std::string status = read_proc_file(fmt::format("/proc/{}/stat", process));
  const std::size_t begin = status.find('(');
  const std::size_t end = status.rfind(") ");
  if (end == std::string::npos || status[end + 2] == 'Z' || status[end + 2] == 'X') return {};
  return status.substr(begin + 1, end - begin - 1);
}

}  // namespace

Descendants::Descendants()
    : fork_server_children_(
          open(fmt::format("/proc/{0}/task/{0}/children", getppid()).c_str(), O_RDONLY | O_CLOEXEC)) {}

std::vector<pid_t> Descendants::list() const {
  std::vector<pid_t> processes = list_children();
  processes.append_range(parse_numbers(read_proc_file(fork_server_children_.get())));
  std::erase(processes, getpid());
  return processes;
}

std::vector<std::string> Descendants::kill_all_except(std::span<const pid_t> excluded) const {
  std::set<pid_t> handled(excluded.begin(), excluded.end());
  const auto list_unhandled = [&] {
    std::vector<pid_t> processes = list();
    std::erase_if(processes, [&](pid_t process) { return handled.contains(process); });
    return processes;
  };

  std::vector<pid_t> forks = list_unhandled();
  if (forks.empty()) return {};
  std::erase_if(forks, std::not_fn(runs_this_program));
  wait_until_idle(forks, grace_period);

  std::vector<std::string> names;
  for (std::vector processes = list_unhandled(); !processes.empty(); processes = list_unhandled()) {
    for (const pid_t process : processes) {
      handled.insert(process);
      if (std::string name = get_running_name(process); !name.empty()) names.push_back(std::move(name));
      // A process that has changed its user ID cannot be killed, and must not be waited for.
      if (kill(process, SIGKILL) != 0) continue;
      wait_for_child(process);
      // An orphan is not a child of this process. Its own children are adopted once it has exited.
      while (!get_running_name(process).empty()) std::this_thread::sleep_for(100us);
    }
  }
  return names;
}

}  // namespace sooner
