#include "lib/process/children.hpp"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "lib/process/proc_files.hpp"
#include "lib/process/threads.hpp"

namespace sooner {

namespace {

std::vector<pid_t> read_children(pid_t parent_id) {
  std::vector<pid_t> children;
  for (const pid_t thread_id : list_threads(parent_id))
    children.append_range(
        parse_numbers(read_proc_file(fmt::format("/proc/{}/task/{}/children", parent_id, thread_id))));
  return children;
}

std::vector<pid_t> add_descendants(std::vector<pid_t> processes) {
  for (std::size_t index = 0; index < processes.size(); ++index)
    processes.append_range(read_children(processes[index]));
  return processes;
}

}  // namespace

void set_child_subreaper(bool is_enabled) { prctl(PR_SET_CHILD_SUBREAPER, is_enabled ? 1 : 0); }

std::vector<pid_t> list_children() {
  siginfo_t info;
  const bool has_children = waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0;
  return has_children ? read_children(getpid()) : std::vector<pid_t>();
}

std::vector<pid_t> list_descendants() { return add_descendants(list_children()); }

std::vector<pid_t> list_descendants(pid_t ancestor_id) { return add_descendants(read_children(ancestor_id)); }

void reap_orphans(std::span<const pid_t> owned_ids) {
  for (;;) {
    siginfo_t info{};
    waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT | __WALL);
    if (info.si_pid == 0 || std::ranges::contains(owned_ids, info.si_pid)) return;
    wait_for_child(info.si_pid);
  }
}

void kill_children(std::span<const pid_t> excluded_ids) {
  bool has_killed = true;
  while (has_killed) {
    has_killed = false;
    for (const pid_t child_id : list_children()) {
      if (std::ranges::contains(excluded_ids, child_id)) continue;
      // A child that has changed its user id cannot be killed, so waiting for it could block forever.
      if (kill(child_id, SIGKILL) != 0) continue;
      wait_for_child(child_id);
      has_killed = true;
    }
  }
}

int wait_for_child(pid_t child_id) {
  int status = 0;
  while (waitpid(child_id, &status, __WALL) < 0 && errno == EINTR) {
  }
  return status;
}

}  // namespace sooner
