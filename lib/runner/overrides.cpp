#include "lib/runner/overrides.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>

namespace sooner {
namespace {

void add_missing(const std::vector<std::string>& values, std::vector<std::string_view>& list) {
  for (const std::string& value : values) {
    if (!std::ranges::contains(list, value)) list.emplace_back(value);
  }
}

TestMetadata apply_override(const Override& override, TestMetadata metadata) {
  add_missing(override.resources, metadata.resources);
  add_missing(override.tags, metadata.tags);
  add_missing(override.inputs, metadata.inputs);
  if (override.timeout) metadata.timeout = override.timeout;
  if (override.retries) metadata.retries = override.retries;
  metadata.priority = override.priority.value_or(metadata.priority);
  metadata.needs_fresh_process = override.needs_fresh_process.value_or(metadata.needs_fresh_process);
  metadata.is_overridden = true;
  return metadata;
}

/// The name of an entry stands for all its tests.
bool matches(const std::string& pattern, const std::string& name, const TestInfo& test) {
  return name == pattern || fnmatch(pattern.c_str(), name.c_str(), 0) == 0 ||
         (test.get_entry() != nullptr && test.get_entry()->name == pattern);
}

}  // namespace

std::vector<std::string> apply_overrides(std::span<const Override> overrides, TestCatalog& catalog,
                                         std::string_view name_prefix) {
  std::vector<std::string> warnings;
  for (const Override& override : overrides) {
    // The rows of a matrix go on sharing their metadata.
    std::map<const TestMetadata*, const TestMetadata*> replacements;
    bool has_test_inside_entry = false;
    for (TestInfo& test : catalog.tests) {
      if (!matches(override.pattern, concat(name_prefix, test.name), test)) continue;
      const TestMetadata*& replacement = replacements[test.metadata];
      if (replacement == nullptr)
        replacement = &catalog.metadata.emplace_back(apply_override(override, *test.metadata));
      test.metadata = replacement;
      has_test_inside_entry |= test.get_entry() != nullptr && !test.get_program()->name_prefix.empty();
    }
    if (replacements.empty())
      warnings.push_back(
          fmt::format("{}: the override for '{}' matches no test.", override.location, override.pattern));
    if (has_test_inside_entry && override.needs_fresh_process == true) {
      warnings.push_back(
          fmt::format("{}: fresh-process has no effect on the tests inside an entry, which runs whole.",
                      override.location));
    }
  }
  return warnings;
}

void enable_disabled_tests(TestCatalog& catalog) {
  std::map<const TestMetadata*, TestMetadata*> replacements;
  for (TestInfo& test : catalog.tests) {
    if (!test.metadata->disabled || test.is_external || test.get_entry() != nullptr) continue;
    TestMetadata*& replacement = replacements[test.metadata];
    if (replacement == nullptr) replacement = &catalog.metadata.emplace_back(*test.metadata);
    replacement->disabled.reset();
    test.metadata = replacement;
  }
}

}  // namespace sooner
