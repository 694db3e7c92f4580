#include "lib/sources/function_source.hpp"

#include <unistd.h>

#include <filesystem>
#include <map>

#include "lib/process/signals.hpp"
#include "lib/sources/local/tree_source.hpp"
#include "lib/sources/server/test_server.hpp"

namespace sooner {

namespace fs = std::filesystem;

FunctionSource::FunctionSource(std::string name) {
  program_.name = std::move(name);
  program_.run_server = [this](MessageSocket socket) { run_server(std::move(socket)); };
  // These tests wait for other processes, so a backtrace of the worker would not help.
  tree_.worker_hooks.push_back({.set_up = remove_crash_handlers});
}

std::vector<NameClaim> FunctionSource::claim_path(const PathArgument& argument) {
  std::vector<FunctionTest> tests = find_tests(argument.path);
  std::vector<NameClaim> claims;
  for (const FunctionTest& test : tests)
    claims.push_back({test.name.empty() ? argument.get_name() : test.name, test.path});
  if (!tests.empty()) tests_by_argument_.emplace_back(&argument, std::move(tests));
  return claims;
}

void FunctionSource::list_tests(TestCatalog& catalog) {
  // A file may be reached through two paths, such as its own and its directory's.
  std::map<std::tuple<std::string_view, int, std::string_view>, const PathArgument*> first_arguments;
  for (const auto& [argument, tests] : tests_by_argument_) {
    for (const FunctionTest& test : tests) {
      const std::string_view name_in_suite = std::string_view(test.name).substr(test.name.rfind('/') + 1);
      const auto first = first_arguments.try_emplace({test.path, test.line, name_in_suite}, argument).first;
      if (first->second == argument) add_test(*argument, test, catalog);
    }
  }
}

void FunctionSource::add_test(const PathArgument& argument, const FunctionTest& test, TestCatalog& catalog) {
  std::string name = test.name.empty() ? argument.get_name() : escape_to_single_line(test.name);
  if (!test.name.empty() && !argument.qualifier.empty()) name = concat(argument.qualifier, ':', name);
  const TestDeclaration declaration{copy_to_arena(name),
                                    test.line > 0 ? SourceLocation{test.path, test.line} : SourceLocation(),
                                    name.rfind('/')};
  const TestCase& test_case = tree_.test_cases.emplace_back(declaration, FunctionBody{&test.body, nullptr});
  BoundMetadata& metadata = tree_.metadata.emplace_back(test.metadata);
  metadata.family = {name.contains('/') ? declaration.get_suite_name() : "", declaration.get_name_in_suite()};

  std::error_code ignored;
  const TestOrigin& origin =
      catalog.origins.emplace_back(TestOrigin{.program = &program_,
                                              .name = name,
                                              .path = fs::canonical(test.path, ignored),
                                              .rerun_arguments = argument.rerun_arguments,
                                              .rank = argument.rank});
  catalog.add_rows({.declaration = &test_case,
                    .metadata = &metadata,
                    .origin = &origin,
                    .index_in_program = static_cast<std::uint32_t>(tree_.work_items.size())});
  tree_.add_work_items(test_case, nullptr, metadata);
}

std::string FunctionSource::get_build_identity() const {
  std::string identity;
  for (const auto& [argument, tests] : tests_by_argument_) {
    for (const FunctionTest& test : tests) identity += get_file_version(test.path);
  }
  return identity;
}

void FunctionSource::run_server(MessageSocket socket) const {
  TreeSource source(tree_);
  TestCatalog catalog;
  source.list_tests(catalog);
  TestServer server(std::move(socket), {});
  apply_overrides(server.get_config().overrides, catalog);
  server.serve(source, catalog, {}, {});
  _exit(0);
}

}  // namespace sooner
