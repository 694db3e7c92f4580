// Compares the neighbour search and the jaccard policy with brute-force implementations, on seeded random
// suites.
#include <algorithm>
#include <set>

#include "scheduler/neighbour_index.hpp"
#include "scheduler/signature_builder.hpp"
#include "selftest/unit/fake_suite.hpp"

using namespace sooner;

namespace {

std::vector<TestId> find_nearest_by_brute_force(const Signatures& signatures, TestId query,
                                                const std::set<TestId>& pending, std::size_t count) {
  std::vector<std::pair<double, TestId>> ranked;
  const auto query_items = signatures.of(query);
  for (const TestId test : pending) {
    const auto other = signatures.of(test);
    std::vector<ItemId> intersection;
    std::vector<ItemId> union_items;
    std::set_intersection(query_items.begin(), query_items.end(), other.begin(), other.end(),
                          std::back_inserter(intersection));
    std::set_union(query_items.begin(), query_items.end(), other.begin(), other.end(),
                   std::back_inserter(union_items));
    if (!intersection.empty())
      ranked.emplace_back(-static_cast<double>(intersection.size()) / static_cast<double>(union_items.size()),
                          test);
  }
  std::sort(ranked.begin(), ranked.end());
  std::vector<TestId> nearest;
  for (std::size_t i = 0; i < std::min(count, ranked.size()); ++i) nearest.push_back(ranked[i].second);
  return nearest;
}

Signatures make_random_signatures(std::mt19937& random, std::size_t test_count) {
  const std::size_t items = 2 + random() % 400;
  const std::size_t max_size = 1 + random() % 20;
  Signatures signatures;
  while (signatures.size() < test_count) {
    std::vector<ItemId> signature(random() % (max_size + 1));
    for (ItemId& item : signature) item = random() % (1 + random() % items);
    signatures.add(signature);
  }
  return signatures;
}

std::set<TestId> make_test_set(std::size_t test_count) {
  std::set<TestId> all;
  while (all.size() < test_count) all.insert(all.size());
  return all;
}

}  // namespace

TEST_MATRIX(Neighbours, match_brute_force, (test_count, 30, 3000), (seed, 1, 2, 3, 4)) {
  std::mt19937 random(seed);
  const Signatures signatures = make_random_signatures(random, test_count);
  NeighbourIndex index(signatures);
  std::set<TestId> pending = make_test_set(test_count);
  for (int iteration = 0; iteration < 100; ++iteration) {
    for (int changes = 0; changes < test_count / 30; ++changes) {
      const TestId changed = random() % test_count;
      const bool was_pending = pending.erase(changed) > 0;
      if (!was_pending) pending.insert(changed);
      index.set_pending(changed, !was_pending);
    }
    const TestId query = random() % test_count;
    const std::size_t count = 1 + random() % 40;
    std::vector<TestId> found;
    for (const Neighbour& neighbour : index.find_nearest(query, count)) {
      found.push_back(neighbour.test);
      REQUIRE_EQ(neighbour.get_similarity(), signatures.similarity(query, neighbour.test));
    }
    REQUIRE_EQ(found, find_nearest_by_brute_force(signatures, query, pending, count));
  }
}

TEST(Jaccard, matches_reference_implementation) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    INFO("seed ", seed);
    std::mt19937 random(seed);
    FakeSuite suite(1 + random() % 80);
    suite.all_signatures = make_random_signatures(random, suite.tests.size());
    std::vector<int> points;
    for (Candidate& test : suite.tests) {
      test.priority = static_cast<int>(random() % 3);
      test.boost = random() % 10 == 0 ? 2 : 0;
      points.push_back(test.priority + test.boost);
    }
    const auto policy = suite.make("jaccard");
    std::set<TestId> pending = make_test_set(points.size());
    std::set<TestId> raised;
    while (!pending.empty()) {
      const TestId best = *std::max_element(pending.begin(), pending.end(),
                                            [&](TestId a, TestId b) { return points[a] < points[b]; });
      REQUIRE_EQ(policy->next(0), best);
      pending.erase(best);
      const auto verdict = static_cast<Verdict>(random() % 7 % 4);
      policy->observe(best, verdict, {});
      for (const TestId neighbour : find_nearest_by_brute_force(suite.all_signatures, best, pending,
                                                                verdict == Verdict::error ? 10 : 1)) {
        if (verdict == Verdict::failed) raised.insert(neighbour);
        if (verdict == Verdict::failed) points[neighbour] += 100;
        if (verdict == Verdict::error || (verdict == Verdict::passed && !raised.contains(neighbour)))
          --points[neighbour];
      }
    }
  }
}

TEST(Signatures, contain_words_and_tags_only_without_parameters) {
  SignatureBuilder builder;
  const std::vector<std::string_view> tags{"fast"};
  const std::vector low{builder.intern_parameter("volts", "1")};
  const std::vector high{builder.intern_parameter("volts", "5")};
  builder.add_test({"Stack", "pops_last", false, {}, tags});
  builder.add_test({"Stack", "PopsFirst", false, {}, tags});
  builder.add_test({"Stack", "pops_last", true, low, tags});
  builder.add_test({"Stack", "pops_last", true, high, tags});
  const Signatures signatures = builder.take_signatures();
  CHECK_EQ(signatures.similarity(0, 1), 3.0 / 5);
  CHECK_EQ(signatures.similarity(2, 3), 2.0 / 4);
  CHECK_EQ(signatures.similarity(0, 2), 1.0 / 6);
}
