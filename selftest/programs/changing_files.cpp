// Each test leaves a file behind that makes its next run take another branch, where it fails.
#include <fcntl.h>
#include <unistd.h>
#include <sooner/sooner.hpp>

#include <filesystem>
#include <fstream>

namespace fs = std::filesystem;

TEST(Leaves, a_cache_in_a_new_directory) {
  fs::create_directory("cache");
  CHECK(!fs::exists("cache/value"));
  std::ofstream("cache/value") << 1;
}

TEST(Leaves, a_directory) { CHECK(fs::create_directory("directory")); }

TEST(Leaves, a_lock_file) { CHECK(open("lock", O_CREAT | O_EXCL | O_WRONLY, 0600) >= 0); }

TEST(Leaves, a_hard_link) {
  std::ofstream("original") << 1;
  CHECK(link("original", "link") == 0);
}

TEST(Leaves, a_marker_that_it_removes) {
  CHECK(unlink("marker") != 0);
  std::ofstream("marker") << 1;
}

TEST(Leaves, a_log_that_grows) {
  std::ofstream("log", std::ios::app) << 'x';
  CHECK(fs::file_size("log") < 3);
}

TEST(Stable, replaces_its_output) {
  unlink("output");
  std::ofstream("output") << getpid();
  CHECK(fs::file_size("output") > 0);
}

TEST(Stable, cleans_up) {
  fs::create_directory("scratch");
  std::ofstream("scratch/file", std::ios::app) << getpid();
  fs::remove_all("scratch");
}

TEST(Stable, appends_without_reading) { std::ofstream("unread", std::ios::app) << 'x'; }
