#include "lib/process/current_process.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cinttypes>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "lib/process/cpu_quota.hpp"
#include "lib/process/proc_files.hpp"

namespace sooner {
namespace {

// The working directory is recorded before main can change it.
const std::filesystem::path& initial_directory = *[] {
  std::error_code ignored;
  return new std::filesystem::path(std::filesystem::current_path(ignored));
}();

/// Returns the NUL-terminated strings in the file at `path`.
std::vector<std::string> read_string_list(const char* path) {
  std::vector<std::string> strings;
  std::ifstream file(path);
  for (std::string entry; std::getline(file, entry, '\0');) strings.push_back(entry);
  return strings;
}

}  // namespace

ProcessStats::ProcessStats()
    : task_directory_(open("/proc/self/task", O_RDONLY | O_CLOEXEC)),
      descriptor_directory_(open("/proc/self/fd", O_RDONLY | O_CLOEXEC)),
      status_file_(open("/proc/self/status", O_RDONLY | O_CLOEXEC)),
      timers_file_(open("/proc/self/timers", O_RDONLY | O_CLOEXEC)) {}

std::string ProcessStats::read_timers() const { return read_proc_file(timers_file_.get()); }

std::size_t ProcessStats::count_threads() const {
  // A directory has a link from each subdirectory, and two more.
  struct stat directory{};
  return fstat(task_directory_.get(), &directory) == 0 ? directory.st_nlink - 2 : 0;
}

std::size_t ProcessStats::count_descriptors() const {
  // Since Linux 6.2 the size of this directory is the number of its entries.
  struct stat directory{};
  if (fstat(descriptor_directory_.get(), &directory) != 0 || directory.st_size > 0) return directory.st_size;
  std::error_code ignored;
  return std::distance(std::filesystem::directory_iterator("/proc/self/fd", ignored), {});
}

std::optional<ProcessStats::SignalDispositions> ProcessStats::read_signal_dispositions() const {
  std::array<char, 4096> text{};
  if (pread(status_file_.get(), text.data(), text.size() - 1, 0) <= 0) return std::nullopt;
  const char* lines = std::strstr(text.data(), "\nSigIgn:");
  SignalDispositions dispositions{};
  char end = 0;
  const bool is_complete =
      lines != nullptr && std::sscanf(lines, " SigIgn: %" SCNx64 " SigCgt: %" SCNx64 "%c",
                                      &dispositions.ignored, &dispositions.caught, &end) == 3;
  return is_complete ? std::optional(dispositions) : std::nullopt;
}

std::size_t count_available_cores() {
  cpu_set_t affinity;
  const long core_count = sched_getaffinity(0, sizeof affinity, &affinity) == 0
                              ? CPU_COUNT(&affinity)
                              : sysconf(_SC_NPROCESSORS_ONLN);
  return std::max(
      1L, std::min(core_count, read_cpu_quota("/proc/self/cgroup", "/sys/fs/cgroup").value_or(core_count)));
}

bool is_under_debugger() {
  constexpr std::string_view key = "TracerPid:";
  const std::string status = read_proc_file("/proc/self/status");
  const std::size_t offset = status.find(key);
  const int tracer_id = offset != std::string::npos ? std::atoi(status.c_str() + offset + key.size()) : 0;
  if (tracer_id == 0) return false;
  // A call tracer must observe the same behaviour as an untraced run has.
  std::string name;
  std::ifstream("/proc/" + std::to_string(tracer_id) + "/comm") >> name;
  return name != "strace" && name != "ltrace";
}

void open_missing_standard_descriptors() {
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(descriptor, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
}

std::vector<std::string> get_initial_arguments() { return read_string_list("/proc/self/cmdline"); }
std::vector<std::string> get_initial_environment() { return read_string_list("/proc/self/environ"); }
std::string get_initial_working_directory() { return initial_directory; }

void reexecute_program(std::span<const int> inherited_descriptors) {
  std::vector<std::string> initial_arguments = get_initial_arguments();
  std::vector<char*> arguments;
  for (std::string& argument : initial_arguments) arguments.push_back(argument.data());
  arguments.push_back(nullptr);
  for (const int descriptor : inherited_descriptors) fcntl(descriptor, F_SETFD, 0);
  std::error_code ignored;
  std::filesystem::current_path(initial_directory, ignored);
  execv("/proc/self/exe", arguments.data());
}

}  // namespace sooner
