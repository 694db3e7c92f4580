#include "lib/runner/test_catalog.hpp"

#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include "lib/runner/errors.hpp"

namespace sooner {
namespace {

std::string describe_origin(const TestInfo& test) {
  const SourceLocation location = test.declaration->location;
  if (!location.file.empty()) return format_location(location);
  return test.get_program()->name_prefix.empty() && !test.origin->name.empty() ? test.origin->path
                                                                               : "a call of add_test";
}

}  // namespace

void TestCatalog::add_rows(TestInfo first_row) {
  const TestDeclaration& declaration = *first_row.declaration;
  const TestMetadata& shared = *first_row.metadata;
  const std::uint32_t row_count = count_rows(declaration, shared, tests.size());
  for (std::uint32_t row = 0; row < row_count; ++row) {
    TestInfo& test = tests.emplace_back(first_row);
    test.name =
        shared.has_rows() ? copy_to_arena(format_row_name(declaration, shared, row)) : declaration.name;
    test.row = row;
    test.number = static_cast<std::uint32_t>(tests.size() - 1);
    test.index_in_program += row;
  }
}

void TestCatalog::check_unique_names() const {
  const auto hash_name = [](const TestInfo* test) { return absl::Hash<std::string_view>()(test->name); };
  const auto have_same_name = [](const TestInfo* a, const TestInfo* b) { return a->name == b->name; };
  absl::flat_hash_set<const TestInfo*, decltype(hash_name), decltype(have_same_name)> seen;
  seen.reserve(tests.size());
  for (const TestInfo& test : tests) {
    if (const auto [first, is_new] = seen.insert(&test); !is_new) {
      if (const SourceLocation location = test.declaration->location;
          !location.file.empty() && location == (*first)->declaration->location &&
          test.origin == (*first)->origin) {
        throw UsageError(
            fmt::format("{}: {} is compiled twice, as a test in a header is when two files include it. Move "
                        "it to one source file.",
                        format_location(location), test.name));
      }
      throw UsageError(fmt::format("two tests are named {}: one from {} and one from {}. Rename one.",
                                   test.name, describe_origin(**first), describe_origin(test)));
    }
  }
}

Selection TestCatalog::select_all() const {
  Selection selection;
  selection.reserve(tests.size());
  for (const TestInfo& test : tests) selection.push_back(&test);
  return selection;
}

}  // namespace sooner
