#include "lib/app/source_watcher.hpp"

#include <sooner/sooner.hpp>

#include <fstream>

namespace fs = std::filesystem;
using Names = std::vector<std::string>;

TEST_FIXTURE(Watcher) {
  const fs::path root = sooner::temp_dir();
  std::optional<sooner::SourceWatcher> watcher;

  SET_UP() {
    for (const char* name : {"src/a.cpp", "data.txt", "build/CMakeCache.txt", ".git/HEAD"}) write(name, "");
    watcher.emplace(std::vector{root});
    watcher->begin_run();
  }

  void write(const std::string& name, const std::string& text) const {
    fs::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
  }

  Names read_edits(bool is_busy) {
    Names names;
    for (const fs::path& path : watcher->read_edits({}, is_busy))
      names.push_back(path.lexically_relative(root));
    return names;
  }
};

TEST(Watcher, sees_writes_renames_removals_and_new_directories) {
  write("src/.a.cpp.new", "1");
  fs::rename(root / "src/.a.cpp.new", root / "src/a.cpp");
  write("new/deep/b.txt", "");
  fs::remove(root / "data.txt");
  CHECK_EQ(read_edits(false), Names{"data.txt", "new/deep/b.txt", "src/a.cpp"});
}

TEST(Watcher, ignores_build_directories_and_the_files_of_tools) {
  for (const char* name : {"build/a.cpp", ".git/HEAD", "src/a.cpp~", "src/.a.cpp.swp"}) write(name, "1");
  CHECK_EQ(read_edits(false), Names{});
}

TEST(Watcher, does_not_restart_forever_for_what_a_run_writes) {
  for (const Names& expected : {Names{"data.txt", "src/a.cpp"}, Names{"data.txt"}, Names{}}) {
    for (const char* name : {"data.txt", "src/a.cpp", "new.log"}) write(name, "same");
    CHECK_EQ(read_edits(true), expected);
    watcher->begin_run();
  }
  write("src/a.cpp", "edited");
  CHECK_EQ(read_edits(true), Names{"src/a.cpp"});
  watcher->begin_run();
  write("data.txt", "edited after a run that did not write it");
  CHECK_EQ(read_edits(true), Names{"data.txt"});
}

TEST(Watcher, follows_links_and_sees_a_directory_leave) {
  write(".outside/b.cpp", "");
  fs::create_symlink(root / ".outside/b.cpp", root / "link.cpp");
  fs::create_directory_symlink(root, root / "src/cycle");
  watcher.emplace(std::vector{root});
  write(".outside/b.cpp", "1");
  fs::rename(root / "src", root / ".gone");
  CHECK_EQ(read_edits(false), Names{".outside/b.cpp", "src/a.cpp"});
}
