#include "lib/process/subprocess.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/mman.h>

#include <array>
#include <optional>
#include <ranges>

#include "lib/process/child_process.hpp"
#include "lib/process/output_capture.hpp"
#include "lib/process/unique_fd.hpp"

namespace sooner {
namespace {

using namespace std::chrono_literals;

UniqueFd create_memory_file() {
  return UniqueFd(check_syscall(memfd_create("sooner", MFD_CLOEXEC), "memfd_create"));
}

void write_all(const UniqueFd& file, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written_size = check_syscall(write(file.get(), bytes.data(), bytes.size()), "write");
    bytes.remove_prefix(written_size);
  }
}

std::string read_all(const UniqueFd& file) {
  std::string bytes(check_syscall(lseek(file.get(), 0, SEEK_END), "lseek"), '\0');
  for (std::size_t offset = 0; offset < bytes.size();) {
    const ssize_t read_size = check_syscall(
        pread(file.get(), &bytes[offset], bytes.size() - offset, static_cast<off_t>(offset)), "pread");
    if (read_size == 0) break;
    offset += read_size;
  }
  return bytes;
}

/// Replaces this process as execvp does, or returns the error number. execvp would pass a file of no
/// executable format to the shell, for which an empty file is a script that succeeds.
int execute_program(const std::string& program, char* const* arguments) {
  if (program.contains('/')) {
    execv(program.c_str(), arguments);
    return errno;
  }
  const char* search_path = std::getenv("PATH");
  int error = ENOENT;
  for (const auto entry :
       std::string_view(search_path != nullptr ? search_path : "/bin:/usr/bin") | std::views::split(':')) {
    const std::string_view directory(entry);
    const std::string path = fmt::format("{}/{}", directory.empty() ? "." : directory, program);
    execv(path.c_str(), arguments);
    if (errno == ENOEXEC || errno == E2BIG || errno == ETXTBSY) return errno;
    if (errno == EACCES) error = EACCES;
  }
  return error;
}

/// Calls `function` in a child process. If it throws, the child writes the message to `error_file`.
ChildProcess start_child(const std::function<void()>& function, const UniqueFd& error_file) {
  return ChildProcess::start([&] {
    try {
      function();
    } catch (const std::exception& error) {
      write_all(error_file, error.what());
      _exit(1);
    }
  });
}

/// Drains both captures until `child` terminates. Returns early, with the reason to kill `child`, if it
/// exceeds `timeout` or the output limit.
std::optional<std::string> supervise_child(const ChildProcess& child, const OutputCapture& output,
                                           const OutputCapture& error_output,
                                           std::chrono::nanoseconds timeout) {
  constexpr std::size_t max_output_megabytes = 64;
  const UniqueFd pidfd = child.open_pidfd();
  const auto start_time = std::chrono::steady_clock::now();
  std::array<pollfd, 3> events{{{pidfd.get(), POLLIN, 0},
                                {output.get_drain().pipe, POLLIN, 0},
                                {error_output.get_drain().pipe, POLLIN, 0}}};
  for (;;) {
    poll(events.data(), events.size(), 10);
    if (output.size() + error_output.size() > max_output_megabytes << 20)
      return fmt::format("printed over {} MB", max_output_megabytes);
    const bool has_terminated = events.front().revents != 0;
    if (has_terminated) return std::nullopt;
    if (timeout > 0s && std::chrono::steady_clock::now() - start_time > timeout)
      return fmt::format("timed out after {:g}s", std::chrono::duration<double>(timeout).count());
  }
}

std::string read_all(const OutputCapture& capture) { return capture.read_untruncated(0, capture.size()); }

ProcessOutcome make_outcome(ProcessResult result, std::string error_message) {
  if (error_message.empty()) return result;
  return std::unexpected(ProcessError{std::move(error_message), std::move(result)});
}

}  // namespace

ProcessOutcome run_in_child(const std::function<std::string()>& function) {
  OutputCapture capture;
  const UniqueFd result_file = create_memory_file();
  const UniqueFd error_file = create_memory_file();
  const auto run_child = [&] {
    capture.redirect_output();
    write_all(result_file, function());
  };
  ChildProcess child = start_child(run_child, error_file);
  const int wait_status = capture.drain_until_exit(child);
  return make_outcome({wait_status, read_all(result_file), read_all(capture)}, read_all(error_file));
}

BackgroundCall::BackgroundCall(const std::function<std::string()>& function)
    : result_file_(create_memory_file()), error_file_(create_memory_file()) {
  const auto run_child = [&] {
    discard_output();
    write_all(result_file_, function());
  };
  child_ = start_child(run_child, error_file_);
}

ProcessOutcome BackgroundCall::wait_for_outcome() {
  const int wait_status = child_.wait();
  return make_outcome({wait_status, read_all(result_file_), ""}, read_all(error_file_));
}

ProcessOutcome run_command(const Command& command) {
  const OutputCapture output;
  const OutputCapture error_output;
  const UniqueFd error_file = create_memory_file();
  const auto run_child = [&] {
    if (command.captures_output) {
      dup2(output.get_write_end(), STDOUT_FILENO);
      dup2(error_output.get_write_end(), STDERR_FILENO);
    }
    exec_command(command);
  };
  ChildProcess child = start_child(run_child, error_file);
  const std::optional<std::string> kill_reason =
      supervise_child(child, output, error_output, command.timeout);
  const int wait_status = kill_reason ? child.kill() : child.wait();
  return make_outcome({wait_status, read_all(output), read_all(error_output)},
                      kill_reason.value_or("") + read_all(error_file));
}

void exec_command(const Command& command) {
  if (command.arguments.empty()) throw std::runtime_error("could not be started: the command is empty");
  if (!command.working_directory.empty())
    check_syscall(chdir(command.working_directory.c_str()),
                  ("cannot enter " + command.working_directory).c_str());
  for (const std::string& variable : command.environment_variables)
    putenv(const_cast<char*>(variable.c_str()));
  std::vector<char*> arguments;
  for (const std::string& argument : command.arguments)
    arguments.push_back(const_cast<char*>(argument.c_str()));
  arguments.push_back(nullptr);
  const int error = execute_program(command.arguments.front(), arguments.data());
  if (error == ENOEXEC)
    throw std::runtime_error(
        "could not be started: it is neither a binary for this machine nor a script with a #! line");
  throw std::system_error(error, std::generic_category(), "could not be started");
}

}  // namespace sooner
