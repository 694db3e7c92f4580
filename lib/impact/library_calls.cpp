#include "lib/impact/library_calls.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <climits>
#include <cstring>

#include "lib/symbols/bytes.hpp"

namespace sooner::impact {
namespace {

using Kind = Access::Kind;

constexpr Hash directory_stamp = 1;

const char* get_string_argument(const LibraryCall& call, int argument) {
  return reinterpret_cast<const char*>(call.arguments[argument]);
}

/// A string buffer that does not allocate. It truncates at PATH_MAX.
class PathBuffer {
 public:
  PathBuffer& operator<<(std::string_view suffix) {
    size_ += suffix.copy(&bytes_[size_], bytes_.size() - 1 - size_);
    bytes_[size_] = '\0';
    return *this;
  }

  /// Replaces the content with the path of the descriptor `directory`, followed by a slash.
  void assign_directory(int directory) {
    std::array<char, 32> link{"/proc/self/fd/"};
    std::to_chars(&link[std::strlen(link.data())], &link.back(), directory);
    size_ = std::max<ssize_t>(
        0, readlink(directory == AT_FDCWD ? "/proc/self/cwd" : link.data(), bytes_.data(), PATH_MAX / 2));
    *this << "/";
  }

  [[nodiscard]] std::string_view view() const { return {bytes_.data(), size_}; }

 private:
  std::array<char, PATH_MAX> bytes_;
  std::size_t size_ = 0;
};

void observe_untracked(const LibraryCall& call) {
  if (!call.is_from_sooner)
    call.trace.record_access({Kind::untracked, (PathBuffer() << "calls " << call.function).view()});
}

void observe_concurrency(const LibraryCall& call) { call.trace.is_concurrent = true; }

void observe_getcwd(const LibraryCall& call) {
  if (!call.is_from_sooner) call.trace.record_access({Kind::working_directory, ""});
}

void observe_getenv(const LibraryCall& call) {
  if (!call.is_from_sooner && get_string_argument(call, 0) != nullptr)
    call.trace.record_access({Kind::variable, get_string_argument(call, 0)});
}

void observe_host_name(const LibraryCall& call) {
  if (!call.is_from_sooner) call.trace.record_access({Kind::host_name, ""});
}

void observe_user_lookup(const LibraryCall& call) {
  if (call.is_from_sooner) return;
  std::array<char, 16> user_id{};
  std::to_chars(user_id.data(), &user_id.back(), static_cast<uid_t>(call.arguments[0]));
  call.trace.record_access({Kind::user, user_id.data()});
}

void observe_dlsym(const LibraryCall& call) {
  if (call.is_from_sooner) return;
  if (reinterpret_cast<void*>(call.arguments[0]) == RTLD_DEFAULT) {
    call.trace.record_access({Kind::symbol, get_string_argument(call, 1)});
  } else {
    observe_untracked(call);
  }
}

/// A path argument of a call. If `is_at`, the preceding argument is a directory descriptor, as in `openat`.
class PathArgument {
 public:
  PathArgument(const LibraryCall& call, int argument, bool is_at) : trace_(call.trace) {
    const char* path = get_string_argument(call, argument);
    const int directory = is_at ? static_cast<int>(call.arguments[argument - 1]) : AT_FDCWD;
    // The kernel reads `path` first, because a test may pass an invalid pointer on purpose.
    errno = 0;
    if (path == nullptr || (faccessat(directory, path, F_OK, 0) != 0 && errno == EFAULT) || *path == '\0')
      return;
    exists_ = errno == 0;
    if (*path != '/') absolute_path_.assign_directory(directory);
    if (*path != '/' && directory == AT_FDCWD) observe_getcwd(call);
    absolute_path_ << path;
  }

  void record_access(Kind kind) const {
    const std::string_view path = absolute_path_.view();
    const bool is_read = kind == Kind::stat || kind == Kind::opened || kind == Kind::resolved;
    if (!path.empty())
      trace_.record_access(
          {kind, path, is_read && exists_ ? get_file_stamp(path.data(), kind == Kind::opened) : 0});
  }

  void record_open(int flags) const {
    const bool is_new = (flags & O_CREAT) != 0 && ((flags & O_EXCL) != 0 || !exists_);
    const bool is_device = starts_with_any(absolute_path_.view(), {"/dev/", "/sys/"});
    const bool reads = (flags & O_ACCMODE) != O_WRONLY && (flags & (O_TRUNC | O_EXCL)) == 0;
    if (reads || is_device) record_access(Kind::opened);
    if (!reads && (flags & O_CREAT) == 0) record_access(Kind::stat);
    const bool truncates = (flags & O_TRUNC) != 0;
    if (is_new || truncates) {
      record_creation((flags & O_EXCL) != 0 || !truncates);
    } else if (!reads && exists_) {
      record_access(Kind::modified);
    }
  }

  void record_creation(bool must_be_new) const {
    const std::string_view path = absolute_path_.view();
    PathBuffer directory;
    directory << path.substr(0, path.rfind('/', path.find_last_not_of('/')));
    if (!directory.view().empty())
      trace_.record_access({Kind::stat, directory.view(), get_file_stamp(directory.view().data(), false)});
    record_access(!must_be_new ? Kind::created : exists_ ? Kind::stat : Kind::created_exclusive);
  }

  /// Records a removal. A directory can be removed only if it is empty, so its content remains an input.
  void record_removal() const {
    if (!absolute_path_.view().empty())
      trace_.record_access({Kind::removed, absolute_path_.view(), exists_ ? 1U : 0U});
    if (get_file_stamp(absolute_path_.view().data(), false) != directory_stamp) record_access(Kind::created);
  }

 private:
  Trace& trace_;
  PathBuffer absolute_path_;
  bool exists_ = false;
};

constexpr bool with_dirfd = true;

template <Kind kind, int argument = 0, bool is_at = false>
void observe_path(const LibraryCall& call) {
  PathArgument(call, argument, is_at).record_access(kind);
}

template <int argument, bool is_at = false>
void observe_open(const LibraryCall& call) {
  PathArgument(call, argument, is_at).record_open(static_cast<int>(call.arguments[argument + 1]));
}

void observe_fopen(const LibraryCall& call) {
  const std::string_view mode = get_string_argument(call, 1);
  const int read_write_flag = contains(mode, "+") ? O_RDWR : 0;
  const int write_flags = (read_write_flag != 0 ? read_write_flag : O_WRONLY) | O_CREAT;
  PathArgument(call, 0, false)
      .record_open(mode.starts_with('w')   ? write_flags | O_TRUNC
                   : mode.starts_with('a') ? write_flags
                                           : read_write_flag);
}

template <int argument, bool is_at = false>
void observe_exclusive_create(const LibraryCall& call) {
  PathArgument(call, argument, is_at).record_creation(true);
}

template <int argument, bool is_at = false>
void observe_remove(const LibraryCall& call) {
  PathArgument(call, argument, is_at).record_removal();
}

void observe_creat(const LibraryCall& call) { PathArgument(call, 0, false).record_creation(false); }

void observe_getopt(const LibraryCall& call) {
  call.trace.record_access({Kind::variable, "POSIXLY_CORRECT"});
}

template <int from, int to, bool is_at = false>
void observe_rename(const LibraryCall& call) {
  PathArgument(call, from, is_at).record_access(Kind::opened);
  PathArgument(call, to, is_at).record_access(Kind::created);
}

/// Unlike `rename`, `link` fails if the new path exists.
template <int from, int to, bool is_at = false>
void observe_link(const LibraryCall& call) {
  PathArgument(call, from, is_at).record_access(Kind::opened);
  PathArgument(call, to, is_at).record_creation(true);
}

void observe_time_zone(const LibraryCall& call) {
  if (call.is_from_sooner || call.trace.has_time_zone) return;
  call.trace.record_access({Kind::variable, "TZ"});
  call.trace.record_access({Kind::opened, "/etc/localtime", get_file_stamp("/etc/localtime", true)});
  call.trace.has_time_zone = true;
}

void observe_locale(const LibraryCall& call) {
  // Only an empty name selects the locale from the environment.
  if (get_string_argument(call, 1) == nullptr || *get_string_argument(call, 1) != '\0') return;
  for (const char* name : {"LANG", "LANGUAGE", "LC_ALL", "LC_COLLATE", "LC_CTYPE", "LC_MESSAGES",
                           "LC_MONETARY", "LC_NUMERIC", "LC_TIME"}) {
    call.trace.record_access({Kind::variable, name});
  }
}

void observe_syscall(const LibraryCall& call) {
  constexpr std::array ignored_syscalls{SYS_futex,         SYS_gettid,         SYS_getpid,      SYS_getrandom,
                                        SYS_getcpu,        SYS_tgkill,         SYS_mmap,        SYS_munmap,
                                        SYS_clock_gettime, SYS_membarrier,     SYS_read,        SYS_write,
                                        SYS_sched_yield,   SYS_rt_sigprocmask, SYS_memfd_create};
  if (std::ranges::count(ignored_syscalls, static_cast<int>(call.arguments[0])) == 0) observe_untracked(call);
}

constexpr auto observe_stat = observe_path<Kind::stat>;
constexpr auto observe_stat_at = observe_path<Kind::stat, 1, with_dirfd>;
constexpr auto observe_realpath = observe_path<Kind::resolved>;
constexpr auto observe_listing = observe_path<Kind::opened>;
constexpr auto observe_mktemp = observe_path<Kind::created_from_template>;

// clang-format off
constexpr auto functions = std::to_array<LibraryFunction>({
    {"open", observe_open<0>}, {"open64", observe_open<0>}, {"__open_2", observe_open<0>}, {"__open64_2", observe_open<0>},
    {"openat", observe_open<1, with_dirfd>}, {"openat64", observe_open<1, with_dirfd>}, {"__openat_2", observe_open<1, with_dirfd>}, {"__openat64_2", observe_open<1, with_dirfd>},
    {"fopen", observe_fopen}, {"fopen64", observe_fopen}, {"freopen", observe_fopen}, {"freopen64", observe_fopen},
    {"opendir", observe_listing}, {"scandir", observe_listing}, {"scandir64", observe_listing},
    {"scandirat", observe_path<Kind::opened, 1, with_dirfd>}, {"scandirat64", observe_path<Kind::opened, 1, with_dirfd>},

    {"stat", observe_stat}, {"stat64", observe_stat}, {"lstat", observe_stat}, {"lstat64", observe_stat}, {"access", observe_stat}, {"eaccess", observe_stat},
    {"euidaccess", observe_stat}, {"readlink", observe_stat}, {"__readlink_chk", observe_stat}, {"realpath", observe_realpath},
    {"__realpath_chk", observe_realpath}, {"canonicalize_file_name", observe_realpath}, {"chdir", observe_stat},
    {"fstatat", observe_stat_at}, {"fstatat64", observe_stat_at}, {"faccessat", observe_stat_at}, {"statx", observe_stat_at},
    {"readlinkat", observe_stat_at}, {"__readlinkat_chk", observe_stat_at},
    {"__xstat", observe_path<Kind::stat, 1>}, {"__xstat64", observe_path<Kind::stat, 1>}, {"__lxstat", observe_path<Kind::stat, 1>},
    {"__lxstat64", observe_path<Kind::stat, 1>}, {"__fxstatat", observe_path<Kind::stat, 2, with_dirfd>},
    {"__fxstatat64", observe_path<Kind::stat, 2, with_dirfd>},

    {"creat", observe_creat}, {"creat64", observe_creat}, {"unlink", observe_remove<0>}, {"remove", observe_remove<0>}, {"unlinkat", observe_remove<1, with_dirfd>},
    {"mkdir", observe_exclusive_create<0>}, {"mkdirat", observe_exclusive_create<1, with_dirfd>}, {"mkfifo", observe_exclusive_create<0>},
    {"mkdtemp", observe_mktemp}, {"mkstemp", observe_mktemp}, {"mkstemp64", observe_mktemp}, {"mkostemp", observe_mktemp},
    {"mkostemp64", observe_mktemp}, {"mkstemps", observe_mktemp}, {"mkstemps64", observe_mktemp},
    {"rename", observe_rename<0, 1>}, {"renameat", observe_rename<1, 3, with_dirfd>}, {"renameat2", observe_rename<1, 3, with_dirfd>},
    {"link", observe_link<0, 1>}, {"linkat", observe_link<1, 3, with_dirfd>}, {"rmdir", observe_remove<0>},

    {"getenv", observe_getenv}, {"secure_getenv", observe_getenv}, {"setlocale", observe_locale}, {"newlocale", observe_locale},
    {"__newlocale", observe_locale}, {"tzset", observe_time_zone}, {"localtime", observe_time_zone}, {"localtime_r", observe_time_zone},
    {"mktime", observe_time_zone}, {"timelocal", observe_time_zone}, {"ctime", observe_time_zone}, {"ctime_r", observe_time_zone},
    {"getcwd", observe_getcwd}, {"__getcwd_chk", observe_getcwd}, {"get_current_dir_name", observe_getcwd},
    {"getopt", observe_getopt}, {"getopt_long", observe_getopt}, {"getopt_long_only", observe_getopt},
    {"gethostname", observe_host_name}, {"getpwuid", observe_user_lookup}, {"getpwuid_r", observe_user_lookup}, {"dlsym", observe_dlsym},
    {"pthread_create", observe_concurrency}, {"thrd_create", observe_concurrency}, {"fork", observe_concurrency},

    {"execl", observe_untracked}, {"execle", observe_untracked}, {"execlp", observe_untracked}, {"execv", observe_untracked}, {"execve", observe_untracked},
    {"execveat", observe_untracked}, {"execvp", observe_untracked}, {"execvpe", observe_untracked}, {"fexecve", observe_untracked}, {"posix_spawn", observe_untracked},
    {"posix_spawnp", observe_untracked}, {"popen", observe_untracked}, {"system", observe_untracked}, {"wordexp", observe_untracked},
    {"dlopen", observe_untracked}, {"dlmopen", observe_untracked}, {"dlvsym", observe_untracked},
    {"socket", observe_untracked}, {"getaddrinfo", observe_untracked}, {"gethostbyname", observe_untracked}, {"gethostbyname_r", observe_untracked},
    {"getnameinfo", observe_untracked}, {"getpwnam", observe_untracked}, {"getpwnam_r", observe_untracked},
    {"getgrnam", observe_untracked}, {"getgrgid", observe_untracked},
    {"shm_open", observe_untracked}, {"shmget", observe_untracked}, {"sem_open", observe_untracked}, {"mq_open", observe_untracked}, {"msgget", observe_untracked},
    {"glob", observe_untracked}, {"glob64", observe_untracked}, {"ftw", observe_untracked}, {"ftw64", observe_untracked}, {"nftw", observe_untracked}, {"nftw64", observe_untracked},
    {"fts_open", observe_untracked}, {"fts64_open", observe_untracked}, {"symlink", observe_untracked}, {"symlinkat", observe_untracked},
    {"statvfs", observe_untracked}, {"statvfs64", observe_untracked}, {"getxattr", observe_untracked}, {"lgetxattr", observe_untracked}, {"bindtextdomain", observe_untracked}, {"syscall", observe_syscall},
});
// clang-format on
static_assert(functions.size() <= max_library_functions);

}  // namespace

std::span<const LibraryFunction> get_library_functions() { return functions; }

Hash get_file_stamp(const char* path, bool is_opened) {
  struct stat file{};
  if (stat(path, &file) != 0) return 0;
  if (S_ISDIR(file.st_mode) && !is_opened) return directory_stamp;
  const std::array<std::uint64_t, 5> metadata{file.st_ino, static_cast<std::uint64_t>(file.st_size),
                                              static_cast<std::uint64_t>(file.st_ctim.tv_sec),
                                              static_cast<std::uint64_t>(file.st_ctim.tv_nsec), file.st_dev};
  return hash({reinterpret_cast<const char*>(metadata.data()), sizeof metadata});
}

}  // namespace sooner::impact
