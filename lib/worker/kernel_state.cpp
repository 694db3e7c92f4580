#include <absl/strings/str_split.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <sched.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>

#include <climits>
#include <csignal>

#include "lib/worker/process_state.hpp"

namespace sooner {
namespace {

constexpr std::array interval_timers{ITIMER_REAL, ITIMER_VIRTUAL, ITIMER_PROF};

/// Appends the bytes of `values` to `snapshot`. No value may have padding.
void append_bytes(std::string& snapshot, const auto&... values) {
  (snapshot.append(reinterpret_cast<const char*>(&values), sizeof values), ...);
}

void read_working_directory(const ProcessStats& /*stats*/, std::string& snapshot) {
  std::array<char, PATH_MAX> path;
  if (getcwd(path.data(), path.size()) != nullptr) snapshot += path.data();
}

void read_timers(const ProcessStats& stats, std::string& snapshot) {
  for (const auto timer : interval_timers) {
    itimerval value{};
    getitimer(timer, &value);
    append_bytes(snapshot, static_cast<bool>(timerisset(&value.it_value)), value.it_interval);
  }
  snapshot += stats.read_timers();
}

void read_standard_files(const ProcessStats& /*stats*/, std::string& snapshot) {
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    struct stat file{};
    fstat(descriptor, &file);
    append_bytes(snapshot, file.st_ino, file.st_dev, fcntl(descriptor, F_GETFL));
  }
}

void read_umask(const ProcessStats& /*stats*/, std::string& snapshot) {
  const mode_t mask = umask(0777);
  umask(mask);
  append_bytes(snapshot, mask);
}

void read_limits(const ProcessStats& /*stats*/, std::string& snapshot) {
  for (int resource = 0; resource < RLIMIT_NLIMITS; ++resource) {
    rlimit limit{};
    getrlimit(static_cast<__rlimit_resource>(resource), &limit);
    append_bytes(snapshot, limit);
  }
}

void read_identity(const ProcessStats& /*stats*/, std::string& snapshot) {
  std::array<uid_t, 3> users{};
  std::array<gid_t, 3> groups{};
  std::array<gid_t, 64> supplementary_groups{};
  getresuid(&users[0], &users[1], &users[2]);
  getresgid(&groups[0], &groups[1], &groups[2]);
  const int group_count = getgroups(supplementary_groups.size(), supplementary_groups.data());
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, 2> capabilities{};
  syscall(SYS_capget, &header, capabilities.data());
  struct stat root{};
  fstatat(AT_FDCWD, "/", &root, 0);
  append_bytes(snapshot, users, groups, supplementary_groups, group_count, capabilities, root.st_ino,
               root.st_dev, getpgrp(), prctl(PR_GET_NO_NEW_PRIVS, 0L, 0L, 0L, 0L), prctl(PR_GET_SECCOMP),
               prctl(PR_GET_DUMPABLE), personality(0xffffffff));
}

void read_scheduling(const ProcessStats& /*stats*/, std::string& snapshot) {
  cpu_set_t affinity{};
  sched_getaffinity(0, sizeof affinity, &affinity);
  append_bytes(snapshot, affinity, getpriority(PRIO_PROCESS, 0), sched_getscheduler(0));
}

void read_signals(const ProcessStats& stats, std::string& snapshot) {
  sigset_t blocked{};
  sigset_t pending{};
  stack_t stack{};
  pthread_sigmask(SIG_SETMASK, nullptr, &blocked);
  sigpending(&pending);
  sigaltstack(nullptr, &stack);
  append_bytes(snapshot, blocked, pending, stack.ss_sp);

  const auto dispositions =
      stats.read_signal_dispositions().value_or(ProcessStats::SignalDispositions{0, ~std::uint64_t()});
  for (int signal = 1; signal < NSIG; ++signal) {
    // The flags of SIGCHLD matter without a handler. sigaction fails for the signals that the C library
    // reserves.
    const bool may_differ = ((dispositions.caught | dispositions.ignored) >> (signal - 1) & 1) != 0;
    struct sigaction action{};
    if ((!may_differ && signal != SIGCHLD) || sigaction(signal, nullptr, &action) != 0) continue;
    constexpr unsigned compared_flags =
        SA_NOCLDSTOP | SA_NOCLDWAIT | SA_NODEFER | SA_ONSTACK | SA_RESETHAND | SA_RESTART;
    append_bytes(snapshot, signal, action.sa_handler, action.sa_flags & compared_flags);
  }
}

struct Probe {
  void (*read)(const ProcessStats&, std::string& snapshot);
  std::string_view change;
};

constexpr std::size_t directory_probe_index = 0;
constexpr std::size_t timer_probe_index = 1;
constexpr std::array probes{Probe{read_working_directory, "it changed the working directory"},
                            Probe{read_timers, "it left a timer"},
                            Probe{read_standard_files, "it redirected stdin, stdout or stderr"},
                            Probe{read_umask, "it changed the umask"},
                            Probe{read_limits, "it changed a resource limit"},
                            Probe{read_identity, "it changed the identity or privileges of the process"},
                            Probe{read_scheduling, "it changed the priority or CPU affinity"},
                            Probe{read_signals, "it changed the handling of a signal, or left one pending"}};

}  // namespace

KernelState::KernelState(const ProcessStats& stats) : stats_(stats) {
  for (const Probe& probe : probes) probe.read(stats, snapshots_.emplace_back());
}

StateChange KernelState::find_change() const {
  std::string snapshot;
  for (std::size_t index = 0; index < probes.size(); ++index) {
    snapshot.clear();
    probes[index].read(stats_, snapshot);
    if (snapshot != snapshots_[index]) return probes[index].change;
  }
  return std::nullopt;
}

void KernelState::prepare_for_tear_down() const {
  [[maybe_unused]] const int status = chdir(snapshots_[directory_probe_index].c_str());
  std::string timers;
  read_timers(stats_, timers);
  if (timers == snapshots_[timer_probe_index]) return;

  const itimerval disabled_interval{};
  for (const auto timer : interval_timers) setitimer(timer, &disabled_interval, nullptr);
  const itimerspec disabled_timer{};
  for (const auto line : absl::StrSplit(stats_.read_timers(), '\n')) {
    int id = 0;
    if (std::sscanf(std::string(line).c_str(), "ID: %d", &id) == 1)
      syscall(SYS_timer_settime, id, 0, &disabled_timer, nullptr);
  }
}

}  // namespace sooner
