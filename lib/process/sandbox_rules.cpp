#include "lib/process/sandbox_rules.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <climits>
#include <vector>

#include "lib/process/children.hpp"

namespace sooner {
namespace {

namespace fs = std::filesystem;

#if defined(__x86_64__)
constexpr std::uint32_t native_architecture = AUDIT_ARCH_X86_64;
#elif defined(__aarch64__)
constexpr std::uint32_t native_architecture = AUDIT_ARCH_AARCH64;
#else
constexpr std::uint32_t native_architecture = 0;
#endif

constexpr int none = -1;

/// The indexes of the arguments that name a file. Without a path, the file is that of the descriptor.
struct FileArguments {
  int descriptor = none;
  int path = none;
};

struct Rule {
  std::uint32_t number;
  /// The call is allowed if all these files are in the writable directory. With none, it is never allowed.
  std::vector<FileArguments> files = {};
  /// If set, the call is examined only if this argument has a flag that opens a file for writing.
  int flags = none;
};

/// Links are refused, so that no path inside the directory can stand for a file outside it.
const std::vector<Rule>& get_rules() {
  // These two are newer than some systems' headers.
  constexpr std::uint32_t openat2 = 437;
  constexpr std::uint32_t fchmodat2 = 452;
  static const std::vector<Rule> rules{{SYS_openat, {{0, 1}}, 2},
                                       {SYS_mkdirat, {{0, 1}}},
                                       {SYS_mknodat, {{0, 1}}},
                                       {SYS_unlinkat, {{0, 1}}},
                                       {SYS_renameat, {{0, 1}, {2, 3}}},
                                       {SYS_renameat2, {{0, 1}, {2, 3}}},
                                       {SYS_truncate, {{none, 0}}},
                                       {SYS_fchmodat, {{0, 1}}},
                                       {fchmodat2, {{0, 1}}},
                                       {SYS_fchownat, {{0, 1}}},
                                       {SYS_utimensat, {{0, 1}}},
                                       {SYS_fchmod, {{0}}},
                                       {SYS_fchown, {{0}}},
                                       {SYS_flock, {{0}}},
                                       {SYS_fcntl, {{0}}},
#ifdef __x86_64__
                                       {SYS_open, {{none, 0}}, 1},
                                       {SYS_creat, {{none, 0}}},
                                       {SYS_mkdir, {{none, 0}}},
                                       {SYS_rmdir, {{none, 0}}},
                                       {SYS_unlink, {{none, 0}}},
                                       {SYS_rename, {{none, 0}, {none, 1}}},
                                       {SYS_chmod, {{none, 0}}},
                                       {SYS_chown, {{none, 0}}},
                                       {SYS_lchown, {{none, 0}}},
                                       {SYS_utime, {{none, 0}}},
                                       {SYS_utimes, {{none, 0}}},
                                       {SYS_futimesat, {{0, 1}}},
                                       {SYS_mknod, {{none, 0}}},
                                       {SYS_link},
                                       {SYS_symlink},
#endif
                                       {SYS_kill},
                                       {SYS_tgkill},
                                       {SYS_rt_sigqueueinfo},
                                       {SYS_pidfd_send_signal},
                                       {SYS_linkat},
                                       {SYS_symlinkat},
                                       {openat2},
                                       {SYS_socket},
                                       {SYS_io_uring_setup},
                                       {SYS_mount},
                                       {SYS_umount2},
                                       {SYS_setxattr},
                                       {SYS_lsetxattr},
                                       {SYS_fsetxattr},
                                       {SYS_removexattr},
                                       {SYS_lremovexattr},
                                       {SYS_fremovexattr},
                                       {SYS_shmget},
                                       {SYS_semget},
                                       {SYS_msgget},
                                       {SYS_mq_open},
                                       {SYS_mq_unlink},
                                       {SYS_add_key},
                                       {SYS_settimeofday},
                                       {SYS_clock_settime},
                                       {SYS_sethostname}};
  return rules;
}

sock_filter load_word(std::size_t offset) {
  return BPF_STMT(BPF_LD | BPF_W | BPF_ABS, static_cast<std::uint32_t>(offset));
}

std::vector<sock_filter> make_filter() {
  constexpr sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
  constexpr sock_filter ask = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF);
  constexpr std::uint32_t write_flags = O_WRONLY | O_RDWR | O_CREAT | O_TRUNC;
  std::vector<sock_filter> program{load_word(offsetof(seccomp_data, arch)),
                                   BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, native_architecture, 1, 0), ask,
                                   load_word(offsetof(seccomp_data, nr))};
  for (const Rule& rule : get_rules()) {
    if (rule.flags == none) {
      program.insert(program.end(), {BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, rule.number, 0, 1), ask});
    } else {
      program.insert(program.end(),
                     {BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, rule.number, 0, 4),
                      load_word(offsetof(seccomp_data, args) + rule.flags * sizeof(std::uint64_t)),
                      BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, write_flags, 0, 1), ask, allow});
    }
  }
  program.push_back(allow);
  return program;
}

/// Returns the string at `address` in the memory of `thread_id`, or nothing if it cannot be read.
std::optional<std::string> read_string(std::uint32_t thread_id, std::uint64_t address) {
  const UniqueFd memory(open(fmt::format("/proc/{}/mem", thread_id).c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, PATH_MAX + 1> text{};
  if (pread(memory.get(), text.data(), PATH_MAX, static_cast<off_t>(address)) <= 0) return std::nullopt;
  return text.data();
}

bool is_file_writable(const seccomp_notif& request, FileArguments file, const fs::path& writable_directory) {
  const int descriptor =
      file.descriptor == none ? AT_FDCWD : static_cast<int>(request.data.args[file.descriptor]);
  fs::path path = descriptor == AT_FDCWD ? fmt::format("/proc/{}/cwd", request.pid)
                                         : fmt::format("/proc/{}/fd/{}", request.pid, descriptor);
  if (file.path != none && request.data.args[file.path] != 0) {
    const std::optional<std::string> text = read_string(request.pid, request.data.args[file.path]);
    if (!text) return false;
    // These would be resolved for this process, and not for the one that asks.
    if (text->starts_with("/proc/") || text->starts_with("/dev/")) return false;
    if (!text->empty()) path /= *text;
  }
  std::error_code error;
  path = fs::weakly_canonical(path, error);
  return !error && path.string().starts_with(writable_directory.string() + '/');
}

bool opens_harmless_device(const seccomp_notif& request, const Rule& rule) {
  if (rule.flags == none) return false;
  const std::optional<std::string> path =
      read_string(request.pid, request.data.args[rule.files.front().path]);
  return path == "/dev/null" || path == "/dev/zero" || path == "/dev/stdout" || path == "/dev/stderr";
}

}  // namespace

UniqueFd install_sandbox_filter() {
  std::vector<sock_filter> program = make_filter();
  const sock_fprog filter{static_cast<unsigned short>(program.size()), program.data()};
  prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L);
  return UniqueFd(static_cast<int>(
      syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &filter)));
}

bool is_request_allowed(const seccomp_notif& request, const fs::path& writable_directory) {
  if (request.data.arch != native_architecture) return false;
  const auto number = static_cast<std::uint32_t>(request.data.nr);
  if (number == SYS_kill || number == SYS_tgkill || number == SYS_rt_sigqueueinfo)
    return std::ranges::contains(list_descendants(), std::abs(static_cast<pid_t>(request.data.args[0])));
  constexpr std::array lock_commands{F_SETLK, F_SETLKW, F_OFD_SETLK, F_OFD_SETLKW, F_SETLEASE};
  if (number == SYS_fcntl && !std::ranges::contains(lock_commands, static_cast<int>(request.data.args[1])))
    return true;

  const Rule& rule = *std::ranges::find(get_rules(), number, &Rule::number);
  if (rule.files.empty()) return false;
  return opens_harmless_device(request, rule) || std::ranges::all_of(rule.files, [&](FileArguments file) {
           return is_file_writable(request, file, writable_directory);
         });
}

}  // namespace sooner
