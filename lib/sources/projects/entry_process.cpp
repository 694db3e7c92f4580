#include "lib/sources/projects/entry_process.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <filesystem>
#include <fstream>

#include "lib/process/children.hpp"
#include "lib/process/signals.hpp"

namespace sooner {
namespace {

constexpr std::uint64_t max_read_size = 4 << 20;

/// An empty file does not count, because it may be a program whose build was cut short.
bool is_script_without_interpreter(const std::string& path) {
  const UniqueFd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 64> bytes{};
  const std::string_view start(bytes.data(),
                               std::max<ssize_t>(0, read(file.get(), bytes.data(), bytes.size())));
  return !start.empty() && !start.starts_with("#!") && !start.contains('\0') &&
         access(path.c_str(), X_OK) == 0;
}

}  // namespace

CallContext make_call_context(const Entry& entry, std::string directory) {
  return {std::span(entry.command.arguments).subspan(1), entry.command.environment_variables,
          std::move(directory)};
}

EntryProcess::EntryProcess(const Entry& entry, const Options& options) : options_(options) {
  if (entry.verdict_rules.parses_stdout()) error_output_.emplace();
  const Command command = prepare_command(entry);
  child_ = ChildProcess::start([&] { run_child(command, entry); },
                               {.parent_death_signal = options.is_sandboxed ? SIGTERM : SIGKILL,
                                .allows_core_dump = !options.is_sandboxed});
  pidfd_ = child_.open_pidfd();
  output_.close_write_end();
  if (error_output_) error_output_->close_write_end();
}

EntryProcess::~EntryProcess() { kill(); }

Command EntryProcess::prepare_command(const Entry& entry) {
  Command command = entry.command;
  if (!options_.make_call) return command;
  const std::string& directory = directory_.emplace().get_path();
  FrameworkCall call = options_.make_call(make_call_context(entry, directory));
  for (const auto& [path, content] : call.input_files) {
    if (!(std::ofstream(path) << content << std::flush)) throw std::runtime_error("cannot write " + path);
  }
  command.arguments.resize(1);
  command.arguments.append_range(call.arguments);
  command.environment_variables.append_range(call.environment_variables);
  report_path_ = std::move(call.report_path);
  premature_exit_path_ = std::move(call.premature_exit_path);
  if (options_.is_sandboxed) {
    std::filesystem::create_directory(directory + "/tmp");
    for (const char* const name : {"TMPDIR", "TEST_TMPDIR"})
      command.environment_variables.push_back(fmt::format("{}={}/tmp/", name, directory));
  }
  return command;
}

void EntryProcess::run_child(Command command, const Entry& entry) const {
  // Meson gives each test a session, in which it may signal its whole process group. CTest starts a test with
  // execvp, which passes a script without a #! line to the shell.
  if (entry.verdict_rules.protocol != VerdictRules::Protocol::ctest) {
    setsid();
  } else if (is_script_without_interpreter(command.arguments.front())) {
    command.arguments.insert(command.arguments.begin(), "/bin/sh");
  }
  InterruptGuard::restore_handlers();
  std::signal(SIGXFSZ, SIG_DFL);
  redirect_stdin_to_null();
  output_.redirect_output();
  if (error_output_) dup2(error_output_->get_write_end(), STDERR_FILENO);
  try {
    if (options_.is_sandboxed) exec_in_sandbox(command, directory_->get_path(), shared_->sandbox);
    exec_command(command);
  } catch (const std::exception& error) {
    std::string_view(error.what()).copy(shared_->start_error.data(), shared_->start_error.size() - 1);
  }
  _exit(1);
}

std::optional<int> EntryProcess::poll() {
  // The status is read first, so that all output from before the exit is drained.
  std::optional<int> wait_status = child_.poll();
  if (wait_status && !is_killed_ && (output_.has_writer() || (error_output_ && error_output_->has_writer())))
    wait_status.reset();
  const std::uint64_t previous_size = std::exchange(output_size_, output_.size());
  is_flooding_ = output_size_ - previous_size >= 32 << 10;
  if (options_.has_live_output && output_size_ > previous_size) {
    const std::string text = output_.read_untruncated(previous_size, output_size_);
    std::fwrite(text.data(), 1, text.size(), stdout);
    std::fflush(stdout);
  }
  if (error_output_) error_output_->discard_middle(0, error_output_->size());
  const bool has_unread_report = options_.make_call && !has_report_file();
  if (!options_.retains_output) output_.discard_middle(0, has_unread_report ? report_offset_ : output_size_);
  return wait_status;
}

int EntryProcess::kill() {
  is_killed_ = true;
  if (!child_.is_running()) return child_.wait();
  if (options_.is_sandboxed) {
    child_.send_signal(SIGTERM);
    return child_.wait();
  }
  // A stopped process starts no further child.
  child_.send_signal(SIGSTOP);
  for (const pid_t descendant : list_descendants(child_.get_id())) ::kill(descendant, SIGKILL);
  return child_.kill();
}

std::string EntryProcess::read_report() {
  std::string bytes;
  if (has_report_file()) {
    const UniqueFd file(open(report_path_.c_str(), O_RDONLY | O_CLOEXEC));
    const off_t size = lseek(file.get(), 0, SEEK_END);
    if (std::cmp_less_equal(size, report_offset_)) return bytes;
    bytes.resize(std::min<std::uint64_t>(size - report_offset_, max_read_size));
    bytes.resize(std::max<ssize_t>(
        0, pread(file.get(), bytes.data(), bytes.size(), static_cast<off_t>(report_offset_))));
  } else {
    bytes = output_.read_untruncated(report_offset_, std::min(output_size_, report_offset_ + max_read_size));
  }
  report_offset_ += bytes.size();
  return bytes;
}

std::string EntryProcess::read_output() const {
  std::string text = output_.read(0, output_.size());
  if (error_output_) text += error_output_->read(0, error_output_->size());
  return text;
}

std::optional<std::string> EntryProcess::get_start_error() const {
  if (shared_->start_error.front() == '\0') return std::nullopt;
  return shared_->start_error.data();
}

std::optional<bool> EntryProcess::has_exited_prematurely() const {
  if (premature_exit_path_.empty()) return std::nullopt;
  return access(premature_exit_path_.c_str(), F_OK) == 0;
}

void EntryProcess::list_descriptors(std::vector<int>& descriptors) const {
  const bool has_writer = output_.has_writer() || (error_output_ && error_output_->has_writer());
  if (child_.is_running() || is_killed_ || !has_writer) descriptors.push_back(pidfd_.get());
  // To wake for every line would take processor time from the tests.
  if ((is_flooding_ || !child_.is_running()) && output_.has_writer())
    descriptors.push_back(output_.get_drain().pipe);
  if (error_output_ && error_output_->has_writer()) descriptors.push_back(error_output_->get_drain().pipe);
}

}  // namespace sooner
