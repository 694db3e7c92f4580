#include "scheduler/failure_model.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "scheduler/id_table.hpp"

namespace sooner {
namespace {

constexpr double max_probability = 0.999;

std::vector<float> compute_prior_probabilities(const Suite& suite) {
  const double recent_decay = suite.knobs.at("recent_decay");
  const double rate_decay = suite.knobs.at("rate_decay");
  const double recent_weight = suite.knobs.at("recent_weight");
  const double prior = suite.knobs.at("prior");
  const double new_test_probability = suite.knobs.at("new_chance");

  // The index is the age of a result, in runs.
  std::array<double, 64> recent_weights{1 - recent_decay};
  std::array<double, 64> rate_weights{1};
  std::array<double, 65> rate_weight_sums{};
  for (std::size_t age = 0; age < rate_weights.size(); ++age) {
    if (age > 0) recent_weights[age] = recent_weights[age - 1] * recent_decay;
    if (age > 0) rate_weights[age] = rate_weights[age - 1] * rate_decay;
    rate_weight_sums[age + 1] = rate_weight_sums[age] + rate_weights[age];
  }

  std::vector<float> probabilities;
  probabilities.reserve(suite.tests.size());
  for (const Candidate& test : suite.tests) {
    double recent = 0;
    double failures = prior;
    for (std::uint64_t remaining_bits = test.past.failures; remaining_bits != 0;
         remaining_bits &= remaining_bits - 1) {
      recent += recent_weights[std::countr_zero(remaining_bits)];
      failures += rate_weights[std::countr_zero(remaining_bits)];
    }
    // A flaky run had a failed attempt and a passed one, so it counts as half a failure.
    for (std::uint64_t remaining_bits = test.past.flaky_runs; remaining_bits != 0;
         remaining_bits &= remaining_bits - 1) {
      recent += recent_weights[std::countr_zero(remaining_bits)] / 2;
      failures += rate_weights[std::countr_zero(remaining_bits)] / 2;
    }
    const double rate = failures / (rate_weight_sums[test.past.runs] + 1);
    const double probability =
        test.past.is_new() ? new_test_probability : recent_weight * recent + (1 - recent_weight) * rate;
    probabilities.push_back(static_cast<float>(std::min(probability, max_probability)));
  }
  return probabilities;
}

}  // namespace

std::vector<Knob> FailureModel::get_knobs() {
  return {
      {"recent_decay", 0.5, "The factor by which a test's recent failure rate decays in each run", 0, 1},
      {"rate_decay", 0.95, "The same factor for its long-term failure rate", 0, 1},
      {"recent_weight", 0.7, "The weight of the recent rate in its failure probability", 0, 1},
      {"prior", 0.05, "The prior failure count of every test", 0, 1},
      {"new_chance", 0.08, "The failure probability of a new test", 0, 1},
      {"neighbours", 64, "The number of similar tests whose probability a failure increases", 0, 1e6, true},
      {"raise", 0.3,
       "The fraction of the distance to 1 that an unexpected failure adds to an identical test's probability",
       0, 1},
      {"sharpness", 4, "The exponent of the similarity that scales that increase", 0, 100},
      {"item_weight", 0.2, "The weight of verdicts for tests that share a signature item", 0, 10},
      {"place_weight", 0.8, "The same weight for tests in one block of the declared order", 0, 10},
      {"place_size", 8, "The number of tests in such a block", 1, 1e9, true},
      {"cohort_weight", 0.7, "The same weight for tests that last ran in the same run, with the same verdict",
       0, 10},
      {"together_weight", 0.4, "The same weight for tests that recently failed in the same run", 0, 10},
      {"trust", 0.7, "The strength of a group's prior against this run's verdicts, in failures", 0.01},
      {"error_weight", 2, "The weight of errors for tests that share a signature item", 0, 10},
  };
}

FailureModel::FailureModel(const Suite& suite)
    : suite_(suite),
      prior_strength_(suite.knobs.at("trust")),
      error_weight_(suite.knobs.at("error_weight")),
      prior_probabilities_(compute_prior_probabilities(suite)),
      adjusted_probabilities_(prior_probabilities_),
      is_pending_(suite.tests.size(), true) {}

double FailureModel::get_failure_probability(TestId test) const {
  if (signatures_ == nullptr) return adjusted_probabilities_[test];
  // Items are correlated, so many items are no stronger evidence than a few.
  constexpr float max_counted_items = 4;
  const auto items = signatures_->of(test);
  const float item_scale = max_counted_items / std::max(max_counted_items, static_cast<float>(items.size()));
  float odds_shift = 0;
  float error_shift = 0;
  for (const ItemId item : items) {
    odds_shift += item_scale * item_groups_[item].odds_shift;
    error_shift += item_scale * item_groups_[item].error_shift;
  }
  for (const std::uint32_t group_id : context_group_ids_[test])
    odds_shift += context_groups_[group_id].odds_shift;
  if (is_pooled(test)) odds_shift = compute_pooled_shift(test, item_scale);
  const double scaled = adjusted_probabilities_[test] * std::exp(std::min(odds_shift, 50.0F));
  return scaled / (scaled + 1 - adjusted_probabilities_[test]) *
         (error_shift == 0 ? 1 : std::exp(error_shift));
}

float FailureModel::compute_pooled_shift(TestId test, float item_scale) const {
  float odds_shift = 0;
  for (const ItemId item : signatures_->of(test))
    odds_shift += item_scale * std::max(0.0F, item_groups_[item].odds_shift);
  for (std::size_t index = 0; index < context_group_ids_[test].size(); ++index) {
    const float shift = context_groups_[context_group_ids_[test][index]].odds_shift;
    odds_shift += index == cohort_index ? shift : std::max(0.0F, shift);
  }
  return odds_shift;
}

void FailureModel::pool_row(TestId test, double probability, TestId representative) {
  if (representatives_.empty()) representatives_.resize(suite_.tests.size(), no_test);
  representatives_[test] = representative;
  adjusted_probabilities_[test] = static_cast<float>(probability);
}

void FailureModel::set_pending(TestId test, bool pending) {
  is_pending_[test] = pending;
  if (index_) index_->set_pending(test, pending);
}

void FailureModel::observe(TestId test, Verdict verdict) {
  if (verdict == Verdict::skipped || verdict == Verdict::not_run) return;
  pending_observations_.emplace_back(test, verdict);
  prediction_error_ += verdict == Verdict::passed   ? prior_probabilities_[test]
                       : verdict == Verdict::failed ? 1 - prior_probabilities_[test]
                                                    : 1;
}

std::span<const Neighbour> FailureModel::raise_neighbour_probabilities(TestId test) {
  if (!index_) {
    index_.emplace(suite_.signatures());
    for (TestId other = 0; other < is_pending_.size(); ++other)
      index_->set_pending(other, is_pending_[other]);
  }
  const double max_increase = suite_.knobs.at("raise") * (1 - prior_probabilities_[test]);
  const double sharpness = suite_.knobs.at("sharpness");
  const auto nearest = index_->find_nearest(test, static_cast<std::size_t>(suite_.knobs.at("neighbours")));
  for (const Neighbour& neighbour : nearest) {
    float& probability = adjusted_probabilities_[neighbour.test];
    probability = static_cast<float>(std::min(
        max_probability,
        probability + (1 - probability) * max_increase * std::pow(neighbour.get_similarity(), sharpness)));
  }
  return nearest;
}

void FailureModel::build_groups() {
  signatures_ = &suite_.signatures();
  const Group initial_item_group{.weight = static_cast<float>(suite_.knobs.at("item_weight"))};
  const auto locality_size = static_cast<TestId>(suite_.knobs.at("place_size"));
  enum GroupKind : std::uint8_t { locality, cohort, co_failure };
  const std::array weights{suite_.knobs.at("place_weight"), suite_.knobs.at("cohort_weight"),
                           suite_.knobs.at("together_weight")};

  IdTable group_ids;
  std::vector<std::uint64_t> group_keys;
  context_groups_.emplace_back();
  const auto intern_group = [&](GroupKind kind, std::uint64_t value) {
    const std::uint64_t key = value << 2 | kind;
    const std::uint32_t id =
        group_ids.find_or_add(key, [&](std::uint32_t other) { return group_keys[other] == key; });
    if (id == group_keys.size()) {
      group_keys.push_back(key);
      context_groups_.push_back({.weight = static_cast<float>(weights[kind])});
    }
    return id + 1;
  };
  context_group_ids_.reserve(suite_.tests.size());
  for (TestId test = 0; test < suite_.tests.size(); ++test) {
    const auto items = signatures_->of(test);
    if (!items.empty() && items.back() >= item_groups_.size())
      item_groups_.resize(items.back() + 1, initial_item_group);
    for (const ItemId item_id : items) ++item_groups_[item_id].member_count;
    const Past& past = suite_.tests[test].past;
    const Past& cohort_past = is_pooled(test) ? suite_.tests[representatives_[test]].past : past;
    const auto intern_co_failure_group = [&](std::uint32_t run) {
      return run == 0 ? 0 : intern_group(co_failure, run);
    };
    context_group_ids_.push_back(
        {intern_group(locality, test / locality_size),
         intern_group(cohort, std::uint64_t{cohort_past.last_run} << 1 | (cohort_past.failures & 1)),
         intern_co_failure_group(past.failed_in[0]), intern_co_failure_group(past.failed_in[1])});
  }
}

void FailureModel::update_group(Group& group, TestId test, Verdict verdict) const {
  ++group.result_count;
  if (verdict == Verdict::error) {
    ++group.error_count;
    group.last_error = test;
  } else {
    group.failures += verdict == Verdict::failed ? 1 : 0;
    group.expected_failures += prior_probabilities_[test];
    group.odds_shift =
        static_cast<float>(group.weight * std::log((group.failures + prior_strength_) /
                                                   (group.expected_failures + prior_strength_)));
  }
  if (group.error_count > 0)
    group.error_shift =
        static_cast<float>(error_weight_ * std::log1p(-(group.error_count / (group.result_count + 1.0))));
}

void FailureModel::apply_observations() {
  if (pending_observations_.empty()) return;
  if (signatures_ == nullptr) build_groups();
  for (const auto& [test, verdict] : pending_observations_) {
    for (const ItemId item : signatures_->of(test)) update_group(item_groups_[item], test, verdict);
    for (const std::uint32_t group_id : context_group_ids_[test])
      update_group(context_groups_[group_id], test, verdict);
  }

  pending_observations_.clear();
  prediction_error_ = 0;
}

std::optional<TestId> FailureModel::find_similar_error(TestId test) const {
  if (signatures_ == nullptr) return std::nullopt;
  for (const ItemId item : signatures_->of(test)) {
    const Group& group = item_groups_[item];
    if (group.error_count * 2 > group.result_count && group.member_count * 2 <= suite_.tests.size())
      return group.last_error;
  }
  return std::nullopt;
}

}  // namespace sooner
