#include "lib/app/run_selection.hpp"

#include <fmt/format.h>

#include "lib/report/parsed_report.hpp"
#include "lib/runner/entries/fixtures.hpp"
#include "lib/runner/errors.hpp"
#include "lib/runner/name_filter.hpp"
#include "lib/runner/shards.hpp"
#include "lib/symbols/modules.hpp"
#include "lib/weave/token.hpp"

namespace sooner {
namespace {

/// Returns a hash of the files that the tests come from. It does not depend on their order.
std::uint64_t hash_origins(const TestCatalog& catalog) {
  std::uint64_t sum = 0;
  std::map<std::string_view, std::uint64_t> hashes;
  for (const TestOrigin& origin : catalog.origins) {
    const auto [hash, is_new] = hashes.try_emplace(origin.path);
    if (is_new) hash->second = hash_build(origin.path);
    sum += hash->second;
  }
  return sum;
}

void filter_by_weave_token(const std::string& text, Selection& tests) {
  const std::optional<weave::Token> token = weave::Token::parse(text);
  if (!token)
    throw UsageError(
        fmt::format("--weave-replay: '{}' is not a token. Copy all of it from the failure.", text));
  std::erase_if(tests, [&](const TestInfo* test) {
    return weave::Token::compute_test_tag(test->get_local_name()) != token->test_tag;
  });
  if (tests.empty()) throw UsageError("--weave-replay: the token is for none of the selected tests.");
}

}  // namespace

RunSelection select_for_run(const Plan& plan, LoadedSource& loaded) {
  RunSelection selection{select_tests(loaded.catalog, plan.filter), plan.shard};
  Selection& tests = selection.tests;
  loaded.source->filter_tests(tests);
  if (!plan.gtest_filter.empty()) {
    const NameFilter filter(plan.gtest_filter, loaded.catalog);
    std::erase_if(tests, [&](const TestInfo* test) { return !filter.matches(test->name); });
  }
  tests = add_fixture_tests(std::move(tests), loaded.catalog);
  if (plan.shard) {
    std::optional<DurationsByName> durations;
    if (!plan.options.timings.empty()) durations = read_durations(plan.options.timings);
    selection.shard = filter_by_shard(tests, *plan.shard, durations, hash_origins(loaded.catalog));
  }
  if (plan.options.weave_replay) filter_by_weave_token(*plan.options.weave_replay, tests);
  return selection;
}

}  // namespace sooner
