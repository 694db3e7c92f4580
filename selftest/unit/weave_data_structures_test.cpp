#include <sooner/sooner.hpp>

#include <algorithm>
#include <iterator>
#include <map>
#include <random>
#include <set>

#include "lib/weave/address_map.hpp"
#include "lib/weave/enabled_threads.hpp"
#include "lib/weave/model.hpp"

namespace {

namespace weave = sooner::weave;
using weave::ThreadId;
using weave::ThreadSet;
using IdList = std::vector<ThreadId>;

ThreadSet make_set(const IdList& ids) {
  ThreadSet set;
  for (const ThreadId id : ids) set.add(id);
  return set;
}

IdList list_ids(const ThreadSet& set) {
  IdList ids;
  set.for_each([&](ThreadId id) { ids.push_back(id); });
  return ids;
}

IdList generate_sorted_ids(std::mt19937& random) {
  std::set<ThreadId> ids;
  const unsigned id_limit = 1 + random() % weave::max_threads;
  for (int i = 0; i < 30; ++i) ids.insert(static_cast<ThreadId>(random() % id_limit));
  return {ids.begin(), ids.end()};
}

TEST(WeaveThreadSet, a_singleton_holds_exactly_its_id) {
  for (ThreadId id = 0; id < weave::max_threads; ++id) {
    ThreadSet set(id);
    REQUIRE_EQ(list_ids(set), IdList{id});
    CHECK(set.has(id));
    CHECK(!set.empty());
    set.remove(id);
    CHECK(!set.has(id));
    CHECK(set.empty());
  }
}

TEST(WeaveThreadSet, operations_match_the_standard_set_algorithms) {
  std::mt19937 random(1);
  for (int iteration = 0; iteration < 200; ++iteration) {
    const IdList left = generate_sorted_ids(random);
    const IdList right = generate_sorted_ids(random);
    IdList expected_union;
    IdList expected_intersection;
    IdList expected_difference;
    std::ranges::set_union(left, right, std::back_inserter(expected_union));
    std::ranges::set_intersection(left, right, std::back_inserter(expected_intersection));
    std::ranges::set_difference(left, right, std::back_inserter(expected_difference));
    REQUIRE_EQ(list_ids(make_set(left) | make_set(right)), expected_union);
    REQUIRE_EQ(list_ids(make_set(left) & make_set(right)), expected_intersection);
    REQUIRE_EQ(list_ids(make_set(left) - make_set(right)), expected_difference);
    REQUIRE_EQ(make_set(left).get_first(), left.front());
    REQUIRE_EQ(make_set(left).get_last(), left.back());
  }
}

TEST(WeaveThreadSet, filter_selects_matching_ids_in_every_word) {
  const ThreadSet set = make_set({0, 1, 63, 64, 129, 254, 255});
  CHECK_EQ(list_ids(set.filter([](ThreadId id) { return id % 2 == 1; })), (IdList{1, 63, 129, 255}));
}

TEST(WeaveThreadSet, a_visitor_may_remove_the_current_id) {
  const IdList ids{0, 5, 64, 200};
  ThreadSet set = make_set(ids);
  IdList visited;
  set.for_each([&](ThreadId id) {
    visited.push_back(id);
    set.remove(id);
  });
  CHECK_EQ(visited, ids);
  CHECK(set.empty());
}

TEST(WeaveVectorClock, tick_join_and_clear_match_an_array) {
  constexpr ThreadId thread_count = 9;
  std::mt19937 random(1);
  std::array<weave::VectorClock, 3> clocks;
  std::array<std::array<std::uint32_t, thread_count>, 3> expected{};
  for (int iteration = 0; iteration < 2000; ++iteration) {
    const std::size_t target = random() % clocks.size();
    const std::size_t operation = random() % 10;
    if (operation == 0) {
      clocks[target].clear();
      expected[target] = {};
    } else if (operation < 3) {
      const std::size_t source = random() % clocks.size();
      clocks[target].join(clocks[source]);
      for (ThreadId id = 0; id < thread_count; ++id)
        expected[target][id] = std::max(expected[target][id], expected[source][id]);
    } else {
      const auto id = static_cast<ThreadId>(random() % thread_count);
      clocks[target].tick(id);
      ++expected[target][id];
    }
    for (ThreadId id = 0; id < thread_count; ++id) REQUIRE_EQ(clocks[target][id], expected[target][id]);
  }
}

TEST(WeaveAddressMap, clear_removes_entries_and_resets_their_values) {
  weave::AddressMap map;
  map[0] = 7;
  REQUIRE(map.find(0) != nullptr);
  map.clear();
  CHECK(map.find(0) == nullptr);
  CHECK_EQ(map[0], 0U);
}

TEST(WeaveAddressMap, matches_std_map_across_growth_and_clearing) {
  constexpr std::uintptr_t address_limit = 8192;
  std::mt19937 random(1);
  weave::AddressMap map;
  for (const int write_count : {100, 3000, 10}) {
    std::map<std::uintptr_t, std::uint32_t> expected;
    for (int i = 0; i < write_count; ++i) {
      const std::uintptr_t address = random() % address_limit;
      ++map[address];
      ++expected[address];
    }
    std::map<std::uintptr_t, std::uint32_t> actual;
    for (std::uintptr_t address = 0; address < address_limit; ++address) {
      if (const std::uint32_t* value = map.find(address)) actual[address] = *value;
    }
    CHECK_EQ(actual, expected);
    map.clear();
  }
}

TEST(WeaveOperation, conflicts_only_on_the_same_object_with_a_write) {
  using weave::Action;
  weave::Object object;
  weave::Object other_object;
  const weave::Operation load{Action::load, &object};
  const weave::Operation store{Action::store, &object};
  const weave::Operation sleep{Action::sleep};
  CHECK(load.conflicts_with(store));
  CHECK(store.conflicts_with(load));
  CHECK(!load.conflicts_with(load));
  CHECK(!store.conflicts_with({Action::store, &other_object}));
  CHECK(!sleep.conflicts_with(sleep));
}

TEST(WeaveEnabledThreads, the_default_is_the_last_thread_only_if_it_is_preferred) {
  const ThreadSet all = make_set({0, 1, 2});
  const ThreadSet preferred = make_set({1, 2});
  CHECK_EQ((weave::EnabledThreads{all, preferred, all, 2}.get_default_thread()), 2);
  CHECK_EQ((weave::EnabledThreads{all, preferred, all, 0}.get_default_thread()), 1);
}

}  // namespace
