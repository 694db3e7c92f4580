#include "lib/app/early_output.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <iostream>
#include <string_view>
#include <utility>

#include "lib/app/reports.hpp"

// No code here may allocate or depend on a static initializer.
namespace sooner {
namespace {

int original_stdout = -1;
/// An in-memory file with the diverted output, or -1 if that goes straight to stderr.
int diverted_output = -1;
pid_t diverting_process = 0;

bool has_stdout_report(const char* config_path) {
  std::array<char, 1 << 16> buffer;
  // Reading from a pipe would consume it, and pread fails on a pipe.
  const int file = open(config_path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  std::string_view text(buffer.data(), std::max<ssize_t>(pread(file, buffer.data(), buffer.size(), 0), 0));
  close(file);
  text.remove_prefix(std::min(text.find("report"), text.size()));
  while (!text.empty()) {
    const std::string_view token = text.substr(0, text.find_first_of("\"'= \r\n"));
    if (needs_exclusive_stdout(token)) return true;
    text.remove_prefix(std::min(token.size() + 1, text.size()));
  }
  return false;
}

/// Returns the value of the option `flag` if `*argument` is that option, and otherwise an empty string.
const char* get_option_value(char** argument, std::string_view flag) {
  const std::string_view token = *argument;
  if (token == flag && argument[1] != nullptr) return argument[1];
  return token.starts_with(flag) && token.substr(flag.size()).starts_with('=') ? *argument + flag.size() + 1
                                                                               : "";
}

void divert_stdout(int /*argc*/, char** argv, char** environment) {
  bool has_report = false;
  bool may_need_stdout = false;
  const auto scan_entry = [&](char** token, std::string_view report_flag, std::string_view config_flag) {
    has_report |= needs_exclusive_stdout(get_option_value(token, report_flag));
    const char* config_path = get_option_value(token, config_flag);
    may_need_stdout |= *config_path != '\0' && has_stdout_report(config_path);
  };
  for (char** entry = environment; *entry != nullptr; ++entry)
    scan_entry(entry, "SOONER_REPORT", "SOONER_CONFIG");
  for (char** argument = argv; *argument != nullptr; ++argument) {
    const std::string_view token = *argument;
    // The child of a death test never reaches a run, and its stderr is matched.
    if (token.starts_with("--gtest_internal_run_death_test")) return;
    may_need_stdout |= token == "--list" || token == "--explain" || token == "--list-policies";
    scan_entry(argument, "--report", "--config");
  }
  if (!has_report && !may_need_stdout) return;

  original_stdout = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
  if (original_stdout < 0) return;
  diverting_process = getpid();
  if (!has_report) diverted_output = memfd_create("sooner-early-output", MFD_CLOEXEC);
  dup2(diverted_output >= 0 ? diverted_output : STDERR_FILENO, STDOUT_FILENO);
}

[[gnu::used, gnu::section(".preinit_array")]] constinit auto preinit_entry = divert_stdout;

void end_diversion(int destination) {
  if (original_stdout < 0) return;
  std::cout.flush();
  std::fflush(stdout);
  dup2(original_stdout, STDOUT_FILENO);
  close(std::exchange(original_stdout, -1));
  if (diverted_output < 0) return;
  std::array<char, 1 << 16> buffer;
  for (off_t offset = 0;;) {
    const ssize_t size = pread(diverted_output, buffer.data(), buffer.size(), offset);
    const ssize_t written = size > 0 ? write(destination, buffer.data(), size) : 0;
    if (written <= 0) break;
    offset += written;
  }
  close(diverted_output);
}

[[gnu::destructor]] void replay_unclaimed_output() {
  if (original_stdout >= 0 && diverting_process == getpid()) end_diversion(STDOUT_FILENO);
}

}  // namespace

void restore_stdout() { end_diversion(STDERR_FILENO); }

}  // namespace sooner
