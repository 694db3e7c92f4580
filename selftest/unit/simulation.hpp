// A run on fake workers and a fake clock, through the real dispatcher and policies.
#pragma once

#include <deque>

#include "lib/runner/dispatcher.hpp"
#include "selftest/unit/fake_suite.hpp"

struct Simulation {
  struct Script {
    sooner::Duration duration{};
    sooner::Verdict verdict = sooner::Verdict::passed;
    sooner::TestMetadata metadata;
    // The test fails unless the first has run in its process, and if the second has.
    std::optional<sooner::TestId> prerequisite;
    std::optional<sooner::TestId> polluter;
  };

  struct Execution {
    sooner::TestId test;
    sooner::Duration start;
    sooner::Duration end;
  };

  explicit Simulation(std::size_t tests) : suite(tests), scripts(tests) {}

  /// Returns the exit code.
  int run(std::string_view policy);
  /// Makes the last run part of the tests' past.
  void store_results();
  [[nodiscard]] std::vector<sooner::TestId> get_order() const;

  FakeSuite suite;
  std::vector<Script> scripts;
  sooner::RunRules rules;
  /// Whether all failures need confirmation in declared order.
  bool confirms_failures = false;
  /// What such runs have found. Later runs keep to it.
  std::map<sooner::TestId, sooner::OrderDependence> dependences;
  std::size_t early_failure_count = 0;
  /// What a worker pays to enter a fixture with a shared set-up.
  sooner::Duration set_up_duration{};

  /// In starting order.
  std::vector<Execution> executions;
  /// In finishing order.
  std::vector<std::pair<sooner::TestId, sooner::Verdict>> results;
  sooner::Duration now{};
  std::uint32_t stored_run_count = 0;
};
