#include "lib/sources/projects/entry_tests.hpp"

#include <absl/container/flat_hash_map.h>

namespace sooner {
namespace {

TestMetadata& add_metadata(const Entry& entry, TestCatalog& catalog) {
  TestMetadata& metadata = catalog.metadata.emplace_back();
  metadata.priority = entry.priority;
  metadata.tags.assign_range(entry.labels);
  metadata.resources.assign_range(entry.locks);
  return metadata;
}

void add_single_test(const EntryProgram& program, const TestOrigin& origin, TestCatalog& catalog) {
  const Entry& entry = *program.definition;
  const TestDeclaration& declaration = catalog.declarations.emplace_back(
      TestDeclaration{program.name, {entry.file, entry.line}, program.name.find_first_of("./")});
  TestMetadata& metadata = add_metadata(entry, catalog);
  metadata.timeout = entry.timeout.duration;
  if (entry.is_disabled) metadata.disabled = "its project does not run it";
  catalog.add_rows({.declaration = &declaration, .metadata = &metadata, .origin = &origin});
}

}  // namespace

void add_entry_tests(const EntryProgram& program, const TestOrigin& origin, TestCatalog& catalog) {
  if (program.listed_tests.empty()) return add_single_test(program, origin, catalog);

  absl::flat_hash_map<std::string, int> name_counts;
  const TestMetadata& common_metadata = add_metadata(*program.definition, catalog);
  for (std::uint32_t index = 0; index < program.listed_tests.size(); ++index) {
    const ListedTest& test = program.listed_tests[index];
    const std::string suite_name =
        program.name_prefix + escape_to_single_line(test.name.substr(0, test.suite_name_size));
    const std::string base_name = program.name_prefix + escape_to_single_line(test.name);
    std::string name = base_name;
    while (!name_counts.try_emplace(name, 1).second) name = concat(base_name, '#', ++name_counts[base_name]);
    const bool has_suite = test.suite_name_size != std::string::npos;
    const TestDeclaration& declaration = catalog.declarations.emplace_back(TestDeclaration{
        copy_to_arena(name), {test.file, test.line}, has_suite ? suite_name.size() : program.name.size()});

    TestMetadata& metadata = catalog.metadata.emplace_back(common_metadata);
    metadata.tags.append_range(test.tags);
    metadata.parameters = test.parameters;
    if (test.is_disabled) metadata.disabled = "its entry does not run it";
    if (!test.family_name.empty()) {
      metadata.family = {test.family_suite_name, test.family_name, true};
    } else if (!has_suite) {
      metadata.family = {program.name, declaration.get_name_in_suite()};
    }
    catalog.add_rows(
        {.declaration = &declaration, .metadata = &metadata, .origin = &origin, .index_in_program = index});
  }
}

}  // namespace sooner
