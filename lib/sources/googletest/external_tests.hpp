// What another framework has added through <sooner/source.hpp>.
#pragma once

#include <atomic>
#include <deque>
#include <sooner/source.hpp>

#include "lib/runtime/test_tree.hpp"

namespace sooner {

struct ExternalRegistry {
  std::deque<source::Fixture> fixtures;
  std::deque<source::Test> tests;
  /// In the order of their execution, which precedes WORKER_SET_UP.
  Hooks worker_hooks;
  /// From source::set_main.
  int (*host_main)(int, char**) = nullptr;
  /// The other framework owns `main`.
  bool is_hosted = false;
  /// Whether source::fail has been called, which shows that the framework's failures reach sooner.
  std::atomic<bool> has_reported_failure = false;
};

ExternalRegistry& get_external_registry();

/// Appends the hooks, fixtures and tests of `registry` to `tree`. Each test becomes one work item.
void append_external_tests(const ExternalRegistry& registry, TestTree& tree);

}  // namespace sooner
