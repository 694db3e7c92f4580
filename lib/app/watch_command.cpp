#include "lib/app/watch_command.hpp"

#include <fmt/format.h>
#include <sys/wait.h>

#include <thread>

#include "lib/app/error_handler.hpp"
#include "lib/app/options.hpp"
#include "lib/app/run_command.hpp"
#include "lib/app/source_watcher.hpp"
#include "lib/process/child_process.hpp"
#include "lib/process/children.hpp"
#include "lib/process/signals.hpp"
#include "lib/runner/result_aggregator.hpp"
#include "lib/sources/projects/build.hpp"

namespace sooner {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Paths = std::set<fs::path>;

constexpr std::chrono::milliseconds poll_interval = 20ms;

bool is_interrupted() { return InterruptGuard::get_received_signal() != 0; }

void print_status(const std::string& text) {
  std::fprintf(stderr, "\nsooner: %s\n", escape_to_single_line(text).c_str());
}

std::string describe_paths(const Paths& paths) {
  const std::string first = fs::proximate(*paths.begin());
  return paths.size() == 1 ? first
                           : fmt::format("{} and {}", first, format_count(paths.size() - 1, "other file"));
}

/// Lets the tools remove their unfinished outputs, and the reports finish, and then kills what is left.
void stop_descendants(ChildProcess& child, bool signals_all) {
  if (signals_all) {
    for (const pid_t id : list_descendants()) kill(id, SIGTERM);
  } else {
    child.send_signal(SIGTERM);
  }
  for (auto waited = 0ms; waited < 3s; waited += 5ms) {
    if (child.poll()) reap_orphans({});
    if (!child.is_running() && (!signals_all || list_children().empty())) break;
    std::this_thread::sleep_for(5ms);
  }
  child.kill();
  kill_children();
}

class Watch {
 public:
  Watch(std::span<const std::string> arguments, const Options& options)
      : arguments_(arguments), watcher_(find_source_directories(options.paths)) {}

  int run() {
    const InterruptGuard guard([] {});
    set_child_subreaper(true);
    while (!is_interrupted()) {
      build_and_test();
      if (edits_.empty() && !is_interrupted()) announce_wait();
      while (edits_.empty() && !is_interrupted()) edits_ = watcher_.read_edits(1s, false);
      if (is_interrupted()) break;
      wait_for_last_edit();
      print_status(describe_paths(edits_) + " changed.");
      edits_.clear();
    }
    return get_exit_code_for_signal(InterruptGuard::get_received_signal());
  }

 private:
  static std::vector<fs::path> find_source_directories(std::span<const std::string> paths) {
    std::vector<fs::path> directories;
    for (const auto& [path, system] : find_build_directories(paths))
      directories.push_back(find_source_directory(path, system));
    return directories;
  }

  void announce_wait() const {
    if (const Paths& ignored = watcher_.get_ignored_files(); !ignored.empty())
      print_status(
          fmt::format("{} changed during the run, and counted as its output.", describe_paths(ignored)));
    print_status("Waiting for an edit. Press Ctrl-C to stop.");
  }

  void build_and_test() {
    watcher_.begin_run();
    const std::optional<int> wait_status = run_step([this] { return prepare_and_build(arguments_); }, true);
    if (wait_status == 0) {
      run_step([this] { return execute_run_command(arguments_); }, false);
      return;
    }
    // A compiler may have read the old text and finished after the edit, which would make its output seem
    // new.
    wait_for_last_edit();
    std::error_code ignored;
    for (const fs::path& path : edits_) fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
  }

  /// Returns the wait status of a child that calls `step`, or nothing if an edit or a signal came first.
  std::optional<int> run_step(const std::function<int()>& step, bool is_build) {
    ChildProcess child = ChildProcess::start(
        [&] {
          InterruptGuard::restore_handlers();
          const int exit_code = run_with_error_handler(step);
          std::fflush(nullptr);
          _exit(exit_code);
        },
        {.parent_death_signal = SIGTERM});
    std::optional<int> wait_status;
    while (!wait_status && edits_.empty() && !is_interrupted()) {
      wait_status = child.poll();
      edits_ = watcher_.read_edits(wait_status ? 0ms : poll_interval, true);
    }
    stop_descendants(child, is_build && !wait_status);
    return edits_.empty() && !is_interrupted() ? wait_status : std::nullopt;
  }

  /// An editor or git may write several files in quick succession.
  void wait_for_last_edit() {
    while (!edits_.empty() && !is_interrupted()) {
      Paths later_edits = watcher_.read_edits(50ms, true);
      if (later_edits.empty()) return;
      edits_.merge(later_edits);
    }
  }

  std::span<const std::string> arguments_;
  SourceWatcher watcher_;
  Paths edits_;
};

}  // namespace

int execute_watch_command(std::span<const std::string> arguments) {
  const Options options = parse_options(arguments, CommandKind::run_command);
  if (options.action == Action::print_help) {
    std::puts(
        "Builds a CMake or Meson project and runs its tests, and does so again after each saved edit.\n"
        "Usage: sooner watch BUILD_DIRECTORY [the flags and patterns of sooner run]");
    return 0;
  }
  return Watch(arguments, options).run();
}

}  // namespace sooner
