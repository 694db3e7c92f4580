// Annotations that a config file gives to tests.
#pragma once

#include "lib/runner/test_catalog.hpp"

namespace sooner {

/// One [[override]]. A list is added to the test's own, and any other value replaces it.
struct Override {
  /// A test's exact name, or a glob.
  std::string pattern = {};
  /// As "FILE:LINE".
  std::string location = {};
  std::vector<std::string> resources = {};
  std::vector<std::string> tags = {};
  std::vector<std::string> inputs = {};
  std::optional<Duration> timeout = {};
  std::optional<std::uint32_t> retries = {};
  std::optional<int> priority = {};
  std::optional<bool> needs_fresh_process = {};

  auto tie_fields() {
    return std::tie(pattern, location, resources, tags, inputs, timeout, retries, priority,
                    needs_fresh_process);
  }
};

/// Applies `overrides` in order to the tests of `catalog`, whose names are matched with `name_prefix` before
/// them. The tests then refer to `overrides`. Returns a warning for each that cannot have its effect.
std::vector<std::string> apply_overrides(std::span<const Override> overrides, TestCatalog& catalog,
                                         std::string_view name_prefix = {});

/// For --run-disabled: enables the disabled tests of `catalog`. Those of another framework or of a project's
/// entry stay disabled, because only that framework can run them.
void enable_disabled_tests(TestCatalog& catalog);

}  // namespace sooner
