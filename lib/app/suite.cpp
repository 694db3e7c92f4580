#include "lib/app/suite.hpp"

#include <algorithm>
#include <random>
#include <ranges>

#include "lib/common/policy_choice.hpp"
#include "lib/runner/errors.hpp"
#include "scheduler/signature_builder.hpp"

namespace sooner {
namespace {

using RecordedItems = std::map<TestId, std::string>;

Signatures build_signatures(const Selection& tests, const RecordedItems& recorded_items) {
  SignatureBuilder builder;
  std::vector<ItemId> parameters;
  // The rows of a matrix share their values, so each value is looked up once.
  std::vector<std::vector<ItemId>> axis_items;
  const TestMetadata* previous_metadata = nullptr;
  for (TestId id = 0; id < tests.size(); ++id) {
    const TestInfo* test = tests[id];
    const TestMetadata& metadata = *test->metadata;
    if (previous_metadata != &metadata) {
      previous_metadata = &metadata;
      axis_items.clear();
      for (const Axis& axis : metadata.axes) {
        auto& items = axis_items.emplace_back();
        for (const std::string& label : axis.labels)
          items.push_back(builder.intern_parameter(axis.id, label));
      }
    }
    parameters.clear();
    for (std::size_t axis = 0; metadata.has_rows() && axis < axis_items.size(); ++axis) {
      parameters.push_back(axis_items[axis][metadata.get_value_index(test->row, axis)]);
    }
    for (const RowField& field : metadata.row_fields) {
      if (metadata.has_rows() && field.label_indexes[test->row] != 0)
        parameters.push_back(
            builder.intern_parameter(field.id, field.labels[field.label_indexes[test->row]]));
    }
    const auto add_parameters = [&](std::span<const Parameter> items) {
      for (const Parameter& item : items) parameters.push_back(builder.intern_parameter(item.id, item.value));
    };
    add_parameters(metadata.parameters);
    if (const auto items = recorded_items.find(id); items != recorded_items.end())
      add_parameters(parse_recorded_items(items->second));
    const TestFamily family = test->get_family();
    builder.add_test({family.suite_name, family.name, family.has_variants, parameters, metadata.tags});
  }
  return builder.take_signatures();
}

void set_signature_provider(const Selection& tests, RecordedItems recorded_items, Suite& suite) {
  suite.may_have_matrices =
      !recorded_items.empty() ||
      std::ranges::any_of(tests, &TestMetadata::has_several_parameters, &TestInfo::metadata);
  suite.signatures = [&tests, recorded_items = std::move(recorded_items),
                      cached_signatures = std::optional<Signatures>()]() mutable -> const Signatures& {
    if (!cached_signatures) cached_signatures = build_signatures(tests, recorded_items);
    return *cached_signatures;
  };
}

/// Returns the entry of `suite` for `test`, or null if `test` is not in `tests`.
Candidate* find_candidate(const TestInfo* test, const Selection& tests, Suite& suite) {
  const std::optional<TestId> id = find_test_id(tests, *test);
  return id ? &suite.tests[*id] : nullptr;
}

void assign_pattern_indexes(NameIndex& names, const Selection& tests, std::span<const std::string> patterns,
                            Suite& suite) {
  // In reverse, so that the first pattern that matches a test takes precedence.
  for (const std::size_t index : std::views::iota(0UZ, patterns.size()) | std::views::reverse) {
    for (const TestInfo* test : names.find_tests(patterns[index])) {
      if (Candidate* candidate = find_candidate(test, tests, suite))
        candidate->pattern = static_cast<std::uint32_t>(index);
    }
  }
}

void apply_boosts(NameIndex& names, const Selection& tests, std::span<const std::string> boosts,
                  Suite& suite) {
  for (const std::string& boost : boosts) {
    const auto [pattern, points] = parse_boost(boost);
    for (const TestInfo* test : names.require_tests(pattern)) {
      if (Candidate* candidate = find_candidate(test, tests, suite)) candidate->boost += points;
    }
  }
}

/// Does nothing if impact analysis has marked tests more precisely, or if every test has been rebuilt.
void mark_rebuilt_tests(std::span<const TestId> rebuilt_tests, const Selection& tests, Suite& suite) {
  if (rebuilt_tests.empty() ||
      std::ranges::any_of(suite.tests, [](const Candidate& test) { return !test.change.empty(); }))
    return;
  const auto enabled_count =
      std::ranges::count_if(tests, [](const TestInfo* test) { return !test->metadata->disabled; });
  if (std::ssize(rebuilt_tests) == enabled_count) return;
  for (const TestId test : rebuilt_tests) suite.tests[test].change = "its binary has been rebuilt";
}

}  // namespace

Suite make_suite(const TestCatalog& catalog, const Selection& tests, const PolicyKind& policy,
                 const Plan& plan) {
  Suite suite;
  suite.knobs = compute_knob_values(policy, plan.options.tunings);
  if (plan.seed) {
    suite.seed = *plan.seed;
  } else if (policy.seeded) {
    suite.seed = std::random_device()();
  }
  suite.tests.reserve(tests.size());
  std::map<const SharedFixture*, std::uint32_t> set_up_ids{{nullptr, 0}};
  for (const TestInfo* test : tests) {
    const auto set_up_id = set_up_ids.try_emplace(test->shared_fixture, set_up_ids.size()).first->second;
    suite.tests.push_back(
        {.name = test->name, .priority = test->metadata->priority, .shared_set_up = set_up_id});
  }
  NameIndex names(catalog);
  apply_boosts(names, tests, plan.options.boosts, suite);
  if (plan.filter.patterns.size() > 1) assign_pattern_indexes(names, tests, plan.filter.patterns, suite);
  set_signature_provider(tests, {}, suite);
  return suite;
}

void add_history_to_suite(HistorySnapshot snapshot, const Selection& tests, Suite& suite) {
  for (TestId test = 0; test < snapshot.pasts.size(); ++test) {
    Candidate& candidate = suite.tests[test];
    candidate.past = snapshot.pasts[test];
    if (candidate.shared_set_up == 0 || candidate.shared_set_up < suite.set_up_durations.size()) continue;
    const auto stored_duration = snapshot.set_up_durations.find(tests[test]->shared_fixture->name);
    suite.set_up_durations.resize(candidate.shared_set_up + 1);
    if (stored_duration != snapshot.set_up_durations.end())
      suite.set_up_durations.back() = stored_duration->second;
  }
  mark_rebuilt_tests(snapshot.rebuilt_tests, tests, suite);
  set_signature_provider(tests, std::move(snapshot.recorded_items), suite);
}

}  // namespace sooner
