#include "lib/runtime/tree_checks.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "lib/runtime/check_site.hpp"
#include "lib/runtime/printer.hpp"
#include "lib/runtime/test_context.hpp"
#include "lib/runtime/usage_error.hpp"

namespace sooner {
namespace {

bool is_digit(char character) { return character >= '0' && character <= '9'; }
bool is_lower_case(char character) { return character >= 'a' && character <= 'z'; }

/// Whether `name` differs from `fixture` only in case, or in one inner lower-case letter. Names that differ
/// at an end, in a capital or in a digit are usually meant to: Lock and Clock, Parser and Parsers, TestA and
/// TestB.
bool is_misspelling(std::string_view name, std::string_view fixture) {
  constexpr std::size_t min_fixture_size = 5;
  const std::size_t distance = compute_edit_distance(name, fixture);
  if (distance != 1 || fixture.size() < min_fixture_size) return distance == 0;
  if (std::ranges::is_permutation(name, fixture)) return std::ranges::none_of(name, is_digit);
  const auto [in_name, in_fixture] = std::ranges::mismatch(name, fixture);
  if (in_name == name.begin() || in_name == name.end() || in_fixture == fixture.end()) return false;
  return name.back() == fixture.back() && (name.size() < fixture.size() || is_lower_case(*in_name)) &&
         (fixture.size() < name.size() || is_lower_case(*in_fixture));
}

void check_fixture_spelling(const TestTree& tree) {
  std::multimap<std::string_view, const Fixture*> fixtures_by_file;
  for (const Fixture& fixture : tree.fixtures) fixtures_by_file.emplace(fixture.location.file, &fixture);
  std::string_view suite_name;
  for (const WorkItem& item : tree.work_items) {
    const TestCase& test = *item.test_case;
    if (fixtures_by_file.empty() || item.fixture != nullptr || test.get_suite_name() == suite_name) continue;
    suite_name = test.get_suite_name();
    for (auto [entry, end] = fixtures_by_file.equal_range(test.location.file); entry != end; ++entry) {
      const Fixture& fixture = *entry->second;
      if (!is_misspelling(suite_name, fixture.name)) continue;
      throw_usage_error(concat(format_location(test.location), ": ", item.format_name(),
                               " has no fixture. Did you mean ", fixture.name, ", at ",
                               format_location(fixture.location), "? If not, put `TEST_FIXTURE(", suite_name,
                               ") {};` above it."));
    }
  }
}

void check_fixtures_have_tests(const TestTree& tree) {
  std::set<Fixture::Identity> used;
  const Fixture* previous = nullptr;
  for (const WorkItem& item : tree.work_items) {
    if (item.fixture != nullptr && item.fixture != previous) used.insert(item.fixture->get_identity());
    previous = item.fixture;
  }
  for (const Fixture& fixture : tree.fixtures) {
    if (used.contains(fixture.get_identity())) continue;
    throw_usage_error(concat(format_location(fixture.location), ": the fixture ", fixture.name,
                             " has no test. Check the spelling of its name in its tests."));
  }
}

bool is_fixture(const HookOwner& owner) {
  const std::string name = parse_type_name(owner.type_signature);
  return name.ends_with("::type") && name.find("sooner_fixture_") != name.npos;
}

/// Returns the name of the class without its scope and its template arguments.
std::string get_unqualified_name(const HookOwner& owner) {
  std::string name = parse_type_name(owner.type_signature);
  if (name.ends_with('>')) name.resize(name.find('<'));
  return name.substr(name.rfind(':') + 1);
}

std::string describe_uncalled_hook(const HookOwner& owner, std::string_view reason) {
  const std::string class_name = parse_type_name(owner.type_signature);
  return concat("nothing would call the ", get_site_text(owner.site), " of ", class_name, ", because ",
                reason, ". Only TEST_FIXTURE makes a fixture: write `TEST_FIXTURE(Name) : ", class_name,
                " {};` above its tests.");
}

/// A plain class may have hooks, to serve as the base of a fixture. This finds one that does not.
class HookOwnerCheck {
 public:
  HookOwnerCheck(const Registry& registry, const TestTree& tree) {
    for (const WorkItem& item : tree.work_items) {
      if (item.row > 0) continue;
      files_with_tests_.insert(item.test_case->location.file);
      if (item.fixture == nullptr)
        tests_without_fixture_[item.test_case->get_suite_name()].push_back(item.test_case);
    }
    std::unordered_set<const void*> fixture_keys;
    for (const RegisteredFixture& fixture : registry.fixtures) {
      fixture_keys.insert(fixture.key);
      files_with_fixtures_.insert(get_site_location(fixture.site).file);
    }
    for (const RegisteredHook& hook : registry.fixture_hooks) {
      if (fixture_keys.contains(hook.fixture_key)) called_one_time_owners_.insert(*hook.owner);
    }
  }

  /// Returns why nothing would call the hook of `owner`, or nothing if something may.
  [[nodiscard]] std::optional<std::string> find_reason(const HookOwner& owner) const {
    const std::string_view file = get_site_location(owner.site).file;
    // A file without tests is assumed to be a header. Any test may include it, and its classes may be unused.
    const bool is_header = !files_with_tests_.contains(file);
    if (const auto found = tests_without_fixture_.find(get_unqualified_name(owner));
        found != tests_without_fixture_.end()) {
      for (const TestCase* const test : found->second) {
        if (is_header || test->location.file.empty() || test->location.file == file)
          return concat(test->name, " has no fixture");
      }
    }
    const bool is_one_time = get_site_text(owner.site).starts_with("FIXTURE_");
    if (is_header ||
        (is_one_time ? called_one_time_owners_.contains(owner.key) : files_with_fixtures_.contains(file)))
      return std::nullopt;
    return "no fixture derives from that class";
  }

 private:
  std::unordered_set<std::string_view> files_with_tests_;
  std::unordered_set<std::string_view> files_with_fixtures_;
  std::unordered_set<const void*> called_one_time_owners_;
  /// By suite name.
  std::unordered_map<std::string_view, std::vector<const TestCase*>> tests_without_fixture_;
};

void check_hooks_are_called(const Registry& registry, const TestTree& tree) {
  if (std::ranges::all_of(registry.hook_owners, is_fixture)) return;
  const HookOwnerCheck check(registry, tree);
  for (const HookOwner& owner : registry.hook_owners) {
    if (is_fixture(owner)) continue;
    if (const std::optional<std::string> reason = check.find_reason(owner))
      throw_usage_error(concat(format_location(get_site_location(owner.site)), ": ",
                               describe_uncalled_hook(owner, *reason)));
  }
}

}  // namespace

void check_tree(const Registry& registry, const TestTree& tree) {
  check_fixture_spelling(tree);
  check_fixtures_have_tests(tree);
  check_hooks_are_called(registry, tree);
}

void report_uncalled_hook(const void* owner, detail::HookKind kind) {
  const std::string_view macro = kind == detail::HookKind::set_up ? "SET_UP" : "TEAR_DOWN";
  constexpr std::string_view reason = "this object is not part of the test's fixture";
  for (const HookOwner& registered : get_registry().hook_owners) {
    if (registered.key != owner || get_site_text(registered.site) != macro) continue;
    record_event(ProblemFound{ProblemKind::error, describe_uncalled_hook(registered, reason),
                              get_site_location(registered.site)});
    return;
  }
  // A global object may be constructed before its class is registered.
  record_event(
      ProblemFound{ProblemKind::error, concat("Nothing would call a ", macro, ", because ", reason, '.')});
}

}  // namespace sooner
