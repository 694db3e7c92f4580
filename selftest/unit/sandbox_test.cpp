#include "lib/process/sandbox.hpp"

#include <sys/wait.h>
#include <sooner/sooner.hpp>

#include <filesystem>
#include <fstream>

#include "lib/process/child_process.hpp"
#include "lib/process/children.hpp"
#include "lib/process/shared_memory.hpp"

using namespace sooner;
namespace fs = std::filesystem;

TEST_FIXTURE(Sandbox) {
  const fs::path root = fs::canonical(temp_dir());
  SharedMemory<SandboxState> state;

  SET_UP() {
    fs::create_directory(root / "own");
    fs::create_directory(root / "own2");
    std::ofstream(root / "file") << "text";
  }

  /// Runs `script` in the directory above the writable one, and returns its wait status.
  int run_script(const std::string& script) {
    const Command command{{"sh", "-c", script}, root};
    return ChildProcess::start([&] { exec_in_sandbox(command, root / "own", *state); }).wait();
  }
};

TEST(Sandbox, allows_reading_and_its_own_directory) {
  CHECK_EQ(run_script("mkdir own/a && cat file >own/a/b && mv own/a own/c && chmod 600 own/c/b && "
                      "flock own/c/b true && rm -r own/c && echo >/dev/null"),
           0);
  CHECK(!state->has_interfered);
}

TEST_MATRIX(Sandbox, refuses_and_records_any_other_change,
            (script, "echo >file", "echo >>own/../file", "echo >own2/new", "rm file", "mv file own/",
             "mkdir new", "chmod 0 file", "touch file", "ln -s ../file own/link", "flock file true",
             "kill -0 $PPID")) {
  const fs::file_time_type time = fs::last_write_time(root / "file");
  CHECK_NE(run_script(std::string(script)), 0);
  CHECK(state->has_interfered);
  CHECK(fs::last_write_time(root / "file") == time);
  CHECK_EQ(std::ranges::distance(fs::recursive_directory_iterator(root)), 3);
}

TEST(Sandbox, passes_on_the_wait_status) {
  CHECK_EQ(run_script("exit 3"), 3 << 8);
  CHECK_EQ(run_script("kill -TERM $$"), SIGTERM);
}

TEST(Sandbox, leaves_no_process) {
  REQUIRE_EQ(run_script("sleep 100 & echo $! >own/id"), 0);
  pid_t id = 0;
  std::ifstream(root / "own/id") >> id;
  REQUIRE_GT(id, 0);
  CHECK_NE(kill(id, 0), 0);
}
