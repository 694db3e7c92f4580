#include "lib/sources/projects/cmake_targets.hpp"

#include <fstream>
#include <nlohmann/json.hpp>

#include "lib/runtime/text.hpp"
#include "lib/sources/projects/cmake_directory.hpp"

namespace sooner {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

fs::path get_reply_directory(const fs::path& root) { return root / ".cmake/api/v1/reply"; }

Json read_reply(const fs::path& root, const Json& reference) {
  return Json::parse(
      read_file_if_any(get_reply_directory(root) / reference.at("jsonFile").get<std::string>()));
}

/// Returns the reference to the code model in the latest index, or null if that has none.
Json find_code_model(const fs::path& root) {
  fs::path latest;
  std::error_code ignored;
  for (const fs::path& path : fs::directory_iterator(get_reply_directory(root), ignored)) {
    if (path.filename().string().starts_with("index-")) latest = std::max(latest, path);
  }
  const Json index = Json::parse(read_file_if_any(latest), nullptr, false);
  const Json::json_pointer pointer("/reply/client-sooner/codemodel-v2");
  return index.contains(pointer) ? index[pointer] : Json();
}

/// `test_files` is the text of CTest's files, and `build_directory` the root as CMake writes it.
bool is_test_program(const Json& target, const fs::path& build_directory, std::string_view test_files) {
  if (target.at("type") != "EXECUTABLE" || target.value("imported", false)) return false;
  const std::string path = build_directory / target.at("artifacts").at(0).at("path").get<std::string>();
  if (test_files.contains(path + '"')) return true;
  // Discovered tests are in an included script, named TARGET[N]_include.cmake or with a hash for [N].
  const std::string prefix = concat('/', target.at("name").get<std::string>());
  for (std::size_t start = test_files.find(prefix); start != test_files.npos;
       start = test_files.find(prefix, start + 1)) {
    const std::string_view rest = test_files.substr(start + prefix.size());
    if (rest.substr(std::min(rest.find_first_not_of("0123456789abcdef[]_-"), rest.size()))
            .starts_with("include") &&
        std::string_view("[_-").contains(rest.front()))
      return true;
  }
  return false;
}

}  // namespace

bool request_target_descriptions(const fs::path& root) {
  const fs::path query = root / ".cmake/api/v1/query/client-sooner/codemodel-v2";
  if (fs::exists(query)) return !find_code_model(root).is_null();
  fs::create_directories(query.parent_path());
  std::ofstream(query).close();
  return false;
}

std::vector<std::string> list_test_targets(const fs::path& root) {
  const Json model = read_reply(root, find_code_model(root));
  const fs::path build_directory = model.at("paths").at("build").get<std::string>();
  const Json& configuration = model.at("configurations").at(0);
  std::string test_files;
  for (const Json& directory : configuration.at("directories"))
    test_files +=
        read_file_if_any(build_directory / directory.at("build").get<std::string>() / "CTestTestfile.cmake");
  std::vector<std::string> names;
  for (const Json& target : configuration.at("targets")) {
    if (is_test_program(read_reply(root, target), build_directory, test_files))
      names.push_back(target.at("name"));
  }
  return names;
}

}  // namespace sooner
