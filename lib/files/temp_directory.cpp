// Defines temp_dir(), and the functions for it in lib/runtime/test_resources.hpp.
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <utility>

#include "lib/runtime/platform.hpp"
#include "lib/runtime/test_resources.hpp"

namespace sooner {
namespace {

namespace fs = std::filesystem;

TempDirectoryScope get_scope(Phase phase) {
  if (phase == Phase::fixture_set_up || phase == Phase::fixture_tear_down) return TempDirectoryScope::fixture;
  return is_per_test(phase) ? TempDirectoryScope::test : TempDirectoryScope::worker;
}

std::string get_temp_root() {
  for (const char* const name : {"TEST_TMPDIR", "TMPDIR", "TEMP"}) {
    const std::string value = get_environment_variable(name);
    if (!value.empty()) return fs::absolute(value).string();
  }
  return "/tmp";
}

void grant_owner_permissions(const fs::path& directory) {
  std::error_code ignored;
  fs::permissions(directory, fs::perms::owner_all, fs::perm_options::add, ignored);
  for (const fs::directory_entry& entry : fs::directory_iterator(directory, ignored)) {
    if (fs::is_directory(entry.symlink_status(ignored))) grant_owner_permissions(entry.path());
  }
}

}  // namespace

std::optional<std::string> create_temp_directory() {
  return platform::create_unique_directory(get_temp_root());
}

const char* temp_dir() {
  const TempDirectoryScope scope = get_scope(get_current_phase());
  TestContext& context = get_test_context();
  std::unique_lock lock(context.mutex);
  std::string& path = context.temp_directories[static_cast<std::size_t>(scope)];
  if (!path.empty()) return path.c_str();

  path = create_temp_directory().value_or("");
  if (path.empty()) {
    const std::string cause = std::strerror(errno);
    lock.unlock();
    record_event(ProblemFound{ProblemKind::error, concat("temp_dir cannot create a directory in ",
                                                         get_temp_root(), ": ", cause, '.')});
    abort_test(true);
  }
  if (scope == TempDirectoryScope::test) {
    context.has_test_resources = true;
    record_event(TempDirectoryCreated{path});
  }
  return path.c_str();
}

void remove_temp_directory(const std::string& path) {
  std::error_code error;
  fs::remove_all(path, error);
  if (!error) return;
  grant_owner_permissions(path);
  fs::remove_all(path, error);
}

void release_temp_directory(TempDirectoryScope scope, bool should_remove) {
  TestContext& context = get_test_context();
  const std::lock_guard lock(context.mutex);
  // Swapping frees the string's memory, which a leak checker would otherwise search for.
  std::string path;
  path.swap(context.temp_directories[static_cast<std::size_t>(scope)]);
  if (should_remove && !path.empty()) remove_temp_directory(path);
}

}  // namespace sooner
