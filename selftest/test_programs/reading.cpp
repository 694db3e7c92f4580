// Each test reads one kind of external input.
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include <sooner/sooner.hpp>

#include <csignal>
#include <filesystem>
#include <fstream>

namespace {

namespace fs = std::filesystem;

std::string read_first_word(const fs::path& path) {
  std::string word;
  std::ifstream(path) >> word;
  return word;
}

const std::string setting = read_first_word("setting");

TEST(Reads, nothing) {}
TEST(Reads, a_file) {
  if (read_first_word("file") == "crash") std::raise(SIGKILL);
}
TEST(Reads, a_file_from_c) {
  if (std::FILE* file = std::fopen("directory/c", "r")) std::fclose(file);
}
TEST(Reads, whether_a_file_exists) { static_cast<void>(fs::exists("absent")); }
TEST(Reads, a_listing) { CHECK(std::distance(fs::directory_iterator("directory"), {}) > 0); }
TEST(Reads, a_variable) { CHECK(std::getenv("COLOUR") != setting.c_str()); }
TEST(Reads, what_it_declares, sooner::input("tree")) {}
TEST(Reads, in_a_child) {
  if (fork() == 0) _exit(static_cast<int>(read_first_word("child_input").size()));
  wait(nullptr);
}
TEST(Reads, its_own_output) {
  for (const fs::path& path : {fs::path(sooner::temp_dir()) / "own", fs::temp_directory_path() / "own"}) {
    std::ofstream(path) << getpid();
    CHECK_EQ(read_first_word(path), std::to_string(getpid()));
  }
}
TEST(Reads, whether_it_can_create_a_directory) {
  if (fs::create_directory("lock")) fs::remove("lock");
}
TEST(Reads, whether_it_can_write) { std::ofstream("out/log") << 1; }
TEST(Reads, what_it_failed_to_remove_or_only_looks_like_its_own) {
  std::string pattern = "XXXXXX";
  close(mkstemp(pattern.data()));
  std::remove(pattern.c_str());
  std::remove("sixsix");
  read_first_word("sixsix/a");
}
TEST(Reads, from_a_bad_pointer) { CHECK_EQ(open(reinterpret_cast<char*>(1), O_RDONLY), -1); }

TEST(Always, by_annotation, sooner::always_run()) {}
TEST(Always, with_a_missing_input, sooner::input("misspelt")) {}
TEST(Always, loading_a_library) { dlopen("libm.so.6", RTLD_NOW); }
TEST(Always, starting_a_program) { CHECK_EQ(std::system("true"), 0); }
TEST(Always, opening_a_socket) { close(socket(AF_UNIX, SOCK_STREAM, 0)); }
TEST(Always, reading_the_kernel) { read_first_word("/proc/uptime"); }
TEST(Always, reading_all_variables) { CHECK(*environ != nullptr); }
TEST(Always, changing_its_input) {
  const std::string before = read_first_word("counter");
  std::ofstream("counter") << before << "+";
}

TEST(Rig, boots, sooner::bug("12")) {}
TEST(Rig, measures, sooner::bug("123")) {}
TEST(Rig, sleeps, sooner::bug("RIG-7")) {}

}  // namespace
