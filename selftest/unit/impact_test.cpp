// Direct tests of the parts of impact analysis that need no traced process.
// The xxHash inside libsooner.a is not exported, and serialization.hpp calls it inline.
#define XXH_INLINE_ALL

#include <sooner/sooner.hpp>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <memory>
#include <random>
#include <set>

#include "lib/impact/adjacent_duplicates.hpp"
#include "lib/impact/library_calls.hpp"
#include "lib/impact/literal_index.hpp"
#include "lib/impact/patches.hpp"
#include "lib/impact/sanitizer_settings.hpp"
#include "lib/impact/serialization.hpp"
#include "lib/impact/symbol_names.hpp"
#include "lib/impact/test_dependencies.hpp"

namespace {

namespace fs = std::filesystem;
namespace impact = sooner::impact;
using namespace std::literals;
using impact::Access;
using impact::InputTracker;
using impact::RegistrationRole;
using impact::SymbolId;
using impact::SymbolSet;
using impact::TestDependencies;
using Kind = Access::Kind;
using Strings = std::vector<std::string>;
using SymbolIds = std::vector<SymbolId>;

std::string get_temp_path(std::string_view name) { return fs::path(sooner::temp_dir()) / name; }

std::string write_temp_file(std::string_view name, std::string_view content) {
  std::string path = get_temp_path(name);
  fs::create_directories(fs::path(path).parent_path());
  std::ofstream(path) << content;
  return path;
}

impact::Input capture_input(Kind kind, const std::string& name) {
  return InputTracker("").capture_input(kind, name);
}

/// Checks `input` as a later run would, with nothing cached.
std::string find_change(const impact::Input& input) {
  return InputTracker("").find_change({&input, 1}).value_or("unchanged");
}

Access make_read_access(const std::string& path) {
  return {Kind::opened, path, impact::get_file_stamp(path.c_str(), true)};
}

impact::ObservedInputs resolve_accesses(const std::vector<Access>& accesses,
                                        std::string_view worker_directory = "") {
  return InputTracker("").resolve_accesses(accesses, worker_directory);
}

Strings get_input_names(const impact::ObservedInputs& observed) {
  Strings names;
  for (const impact::Input& input : observed.inputs) names.push_back(input.name);
  return names;
}

TestDependencies make_dependencies() {
  return {.epoch = 1,
          .pending_run_reason = "changed: f",
          .untracked_reason = "a\0b"s,
          .annotations_hash = 2,
          .entry_points = UINT64_MAX,
          .is_concurrent = true,
          .inputs = {{Kind::opened, "/data", 3, 4}, {Kind::working_directory, "", 5, 0}}};
}

TEST(ImpactSerialization, round_trips_nested_fields) {
  TestDependencies original = make_dependencies();
  const auto copy = impact::deserialize<TestDependencies>(impact::serialize(original));
  REQUIRE(copy.has_value());
  CHECK_EQ(copy->epoch, 1U);
  CHECK_EQ(copy->pending_run_reason, "changed: f");
  CHECK_EQ(copy->untracked_reason, "a\0b"s);
  CHECK_EQ(copy->annotations_hash, 2U);
  CHECK_EQ(copy->entry_points, UINT64_MAX);
  CHECK(copy->is_concurrent);
  REQUIRE_EQ(copy->inputs.size(), 2U);
  CHECK(copy->inputs[0].identity() == original.inputs[0].identity());
  CHECK_EQ(copy->inputs[0].stamp, 4U);
  CHECK(copy->inputs[1].identity() == original.inputs[1].identity());
}

TEST(ImpactSerialization, writes_the_stored_layout_of_an_input) {
  impact::Input input{Kind::removed, "ab", 3, 4};
  const std::string bytes = impact::serialize(input);
  const std::string_view expected =
      "\x0a"
      "\2\0\0\0\0\0\0\0"
      "ab"
      "\3\0\0\0\0\0\0\0"
      "\4\0\0\0\0\0\0\0"sv;
  REQUIRE_EQ(bytes.size(), expected.size() + 8);
  CHECK_EQ(bytes.substr(0, expected.size()), expected);
  CHECK_EQ(impact::deserialize<impact::Input>(bytes).value().name, "ab");
}

TEST(ImpactSerialization, rejects_every_truncation) {
  TestDependencies original = make_dependencies();
  const std::string bytes = impact::serialize(original);
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    INFO(size);
    CHECK(!impact::deserialize<TestDependencies>(bytes.substr(0, size)).has_value());
  }
}

TEST(ImpactSerialization, rejects_every_single_bit_flip) {
  TestDependencies original = make_dependencies();
  const std::string bytes = impact::serialize(original);
  for (std::size_t bit = 0; bit < 8 * bytes.size(); ++bit) {
    std::string damaged = bytes;
    damaged[bit / 8] ^= 1 << bit % 8;
    INFO(bit);
    CHECK(!impact::deserialize<TestDependencies>(damaged).has_value());
  }
}

TEST(ImpactSymbolSet, matches_std_set_under_insertions_and_unions) {
  std::minstd_rand random(1);
  for (int round = 0; round < 200; ++round) {
    const SymbolId id_limit = round % 2 == 0 ? 100 : impact::max_symbol_count;
    std::array<SymbolSet, 2> sets;
    std::set<SymbolId> expected;
    for (int count = 0; count < round; ++count) {
      const SymbolId id = random() % id_limit;
      sets[random() % 2].add(id);
      expected.insert(id);
    }
    sets[0].add(sets[1]);
    INFO(round);
    REQUIRE_EQ(sets[0].get_ids(), SymbolIds(expected.begin(), expected.end()));
  }
}

TEST(ImpactSymbolSet, reads_flags_across_empty_and_partial_blocks) {
  std::vector<std::uint8_t> flags(100);
  CHECK(SymbolSet::from_flags(flags).get_ids().empty());
  const SymbolIds expected{0, 31, 64, 99};
  for (const SymbolId id : expected) flags[id] = 1 + id % 2;
  CHECK_EQ(SymbolSet::from_flags(flags).get_ids(), expected);
}

TEST(ImpactDuplicates, are_erased_only_if_adjacent) {
  using Pairs = std::vector<std::pair<int, int>>;
  Pairs items{{1, 10}, {1, 11}, {2, 12}, {1, 13}};
  impact::erase_adjacent_duplicates(items, &Pairs::value_type::first);
  CHECK_EQ(items, Pairs{{1, 10}, {2, 12}, {1, 13}});
}

TEST(ImpactSymbolNames, identify_initialisers_but_not_their_cold_blocks) {
  CHECK(impact::is_initialiser("_GLOBAL__sub_I_main"));
  CHECK(impact::is_initialiser("__cxx_global_var_init.3"));
  CHECK(!impact::is_initialiser("_GLOBAL__sub_I_main.cold"));
  CHECK(!impact::is_initialiser("main"));
  CHECK(!impact::is_initialiser(""));
}

TEST(ImpactSymbolNames, determine_the_registration_role) {
  CHECK(impact::get_registration_role("_Z5parsev") == RegistrationRole::user_code);
  CHECK(impact::get_registration_role("") == RegistrationRole::user_code);
  CHECK(impact::get_registration_role("_Znwm") == RegistrationRole::shared);
  CHECK(impact::get_registration_role("_ZdlPvm") == RegistrationRole::cleanup);
  CHECK(impact::get_registration_role("_ZN8A_b_Test10test_info_E") == RegistrationRole::registers);
}

TEST(ImpactSymbolNames, treat_only_clones_of_framework_functions_as_fragments) {
  CHECK(impact::is_fragment("_ZN7testing8internal12CodeLocationC2Ev.isra.0"));
  CHECK(!impact::is_fragment("_ZN7testing8internal12CodeLocationC2Ev"));
  CHECK(!impact::is_fragment("_Z5parsev.isra.0"));
}

TEST(ImpactSymbolNames, locate_line_number_arguments) {
  // __assert_fail(expression, file, line, function) and AssertHelper(this, type, file, line, message).
  CHECK(impact::find_line_argument("__assert_fail") == 2);
  const std::string constructor = "_ZN7testing8internal12AssertHelperC1ENS_14TestPartResult4TypeEPKciS5_";
  CHECK(impact::find_line_argument(constructor) == 3);
  CHECK(!impact::find_line_argument(constructor + ".constprop.0").has_value());
  CHECK(!impact::find_line_argument("printf").has_value());
}

TEST(ImpactLiterals, lose_trailing_padding_but_not_embedded_nuls) {
  CHECK_EQ(impact::normalize_literal("a\0b\0\0\0"sv), "a\0b"sv);
  CHECK_EQ(impact::normalize_literal("\0\0"sv), ""sv);
  CHECK_EQ(impact::normalize_literal(""), ""sv);
}

TEST(ImpactLiterals, lose_the_location_of_a_check_site) {
  CHECK_EQ(impact::normalize_literal("\037x == 1\0a.cpp:12\0"sv), "\037x == 1"sv);
}

TEST(ImpactLiterals, lose_unreferenced_check_sites_that_follow_them) {
  CHECK_EQ(impact::normalize_literal("text\0\0\037x\0a.cpp:1\0\037y\0a.cpp:2\0"sv), "text"sv);
}

TEST(ImpactLiterals, retain_text_that_only_resembles_a_check_site) {
  for (const std::string_view literal : {"\037x\0a.cpp:"sv, "\037x\0a.cpp"sv, "\037x"sv, "a\0\037x\0b12"sv})
    CHECK_EQ(impact::normalize_literal(literal), literal);
}

TEST(ImpactPatches, fit_within_one_aligned_word) {
  // endbr64; push %rbp; mov %rsp, %rbp; five nops
  constexpr std::string_view code = "\xf3\x0f\x1e\xfa\x55\x48\x89\xe5\x90\x90\x90\x90\x90";
  CHECK(impact::find_patch_offset(0x1003, code) == 0);
  CHECK(impact::find_patch_offset(0x1004, code) == 4);
  CHECK(impact::find_patch_offset(0x1007, code.substr(4)) == 1);
}

TEST(ImpactPatches, are_impossible_in_short_misaligned_or_distant_functions) {
  const std::string nops(16, '\x90');
  CHECK(!impact::find_patch_offset(0x1000, nops.substr(0, 4)).has_value());
  CHECK(!impact::find_patch_offset(0x1004, nops).has_value());
  CHECK(!impact::find_patch_offset(0x8000'0000, nops).has_value());
}

TEST(ImpactTrace, logs_repeated_accesses_once_until_it_is_cleared) {
  const auto trace = std::make_unique<impact::Trace>();
  trace->record_access({Kind::opened, "/a", 7});
  trace->record_access({Kind::opened, "/a", 8});
  trace->record_access({Kind::stat, "/a"});
  const std::vector<Access> accesses = trace->get_accesses();
  REQUIRE_EQ(accesses.size(), 2U);
  CHECK_EQ(accesses[0].text, "/a"sv);
  CHECK_EQ(accesses[0].stamp, 7U);
  CHECK(accesses[1].kind == Kind::stat);
  trace->clear(0);
  trace->record_access({Kind::stat, "/a"});
  CHECK_EQ(trace->get_accesses().size(), 1U);
}

TEST(ImpactTrace, reports_an_overflow_as_untracked) {
  const auto trace = std::make_unique<impact::Trace>();
  trace->record_access({Kind::opened, std::string(trace->log.size(), 'x')});
  const std::vector<Access> accesses = trace->get_accesses();
  REQUIRE_EQ(accesses.size(), 1U);
  CHECK(accesses[0].kind == Kind::untracked);
}

TEST(ImpactInputs, change_with_file_content_and_not_with_timestamps) {
  const std::string path = write_temp_file("data", "one");
  const impact::Input input = capture_input(Kind::opened, path);
  write_temp_file("data", "one");
  CHECK_EQ(find_change(input), "unchanged");
  write_temp_file("data", "two");
  CHECK_EQ(find_change(input), path);
}

TEST(ImpactInputs, change_when_a_missing_file_is_created) {
  const impact::Input input = capture_input(Kind::stat, get_temp_path("data"));
  CHECK_EQ(find_change(input), "unchanged");
  write_temp_file("data", "");
  CHECK_EQ(find_change(input), input.name);
}

TEST(ImpactInputs, include_nested_content_only_for_a_declared_directory) {
  write_temp_file("data/nested/file", "one");
  const std::string directory = get_temp_path("data");
  const impact::Input listed = capture_input(Kind::opened, directory);
  const impact::Input declared = capture_input(Kind::declared, directory);
  write_temp_file("data/nested/file", "two");
  CHECK_EQ(find_change(listed), "unchanged");
  CHECK_EQ(find_change(declared), directory);
  write_temp_file("data/new", "");
  CHECK_EQ(find_change(listed), directory);
}

TEST(ImpactInputs, distinguish_an_empty_environment_variable_from_an_unset_one) {
  const impact::Input input = capture_input(Kind::variable, "IMPACT_TEST_VARIABLE");
  setenv("IMPACT_TEST_VARIABLE", "", 1);
  CHECK_EQ(find_change(input), "the environment variable IMPACT_TEST_VARIABLE");
  unsetenv("IMPACT_TEST_VARIABLE");
  CHECK_EQ(find_change(input), "unchanged");
}

TEST(ImpactAccesses, exclude_created_paths_and_the_worker_directory) {
  const std::string output_directory = get_temp_path("out");
  const std::string output = write_temp_file("out/file", "");
  const std::string scratch = write_temp_file("worker/file", "");
  const std::string input = write_temp_file("outer", "");
  const auto observed = resolve_accesses({{Kind::created, output_directory},
                                          make_read_access(output),
                                          make_read_access(scratch),
                                          make_read_access(input),
                                          make_read_access(input)},
                                         get_temp_path("worker/"));
  CHECK_EQ(get_input_names(observed), Strings{input});
  CHECK_EQ(observed.modified_input_path, "");
}

TEST(ImpactAccesses, report_a_file_that_was_modified_after_it_was_read) {
  const std::string path = write_temp_file("counter", "9");
  const Access access = make_read_access(path);
  write_temp_file("counter", "10");
  CHECK_EQ(resolve_accesses({access}).modified_input_path, path);
}

TEST(ImpactAccesses, report_an_exclusively_created_file_only_if_it_still_exists) {
  const std::string path = write_temp_file("lock", "");
  CHECK_EQ(resolve_accesses({{Kind::created_exclusive, path}}).modified_input_path, path);
  fs::remove(path);
  CHECK_EQ(resolve_accesses({{Kind::created_exclusive, path}}).modified_input_path, "");
}

TEST(ImpactAccesses, ignore_constant_devices_and_report_kernel_files_as_untracked) {
  const auto ignored = resolve_accesses({{Kind::opened, "/dev/null"}, {Kind::opened, "/proc/self/maps"}});
  CHECK_EQ(get_input_names(ignored), Strings());
  CHECK_EQ(ignored.untracked_reason, "");
  CHECK_EQ(resolve_accesses({{Kind::opened, "/proc/meminfo"}}).untracked_reason, "opens /proc/meminfo");
}

TEST(ImpactSanitizerOptions, list_each_file_of_an_include_cycle_once) {
  const std::string first = write_temp_file("first", "include='" + get_temp_path("second") + "'");
  const std::string second = write_temp_file("second", "include='" + first + "'\nsuppressions=/list");
  CHECK_EQ(impact::list_sanitizer_files("include='" + first + "'", "/bin/t"),
           Strings{first, second, "/list"});
}

TEST(ImpactSanitizerOptions, tolerate_malformed_text) {
  for (const std::string_view options :
       {"", "=", "suppressions", "suppressions=", "include=''", "suppressions='"}) {
    INFO(options);
    CHECK_EQ(impact::list_sanitizer_files(options, "/bin/t"), Strings());
  }
  CHECK_EQ(impact::list_sanitizer_files("suppressions=\"/a b", "/bin/t"), Strings{"/a b"});
}

TEST(ResolvedPaths, depend_on_links_and_existence_but_not_on_content) {
  const std::string link = get_temp_path("link");
  const std::string target = write_temp_file("target", "1");
  fs::create_symlink(target, link);
  const impact::Input input = capture_input(Kind::resolved, link);
  write_temp_file("target", "2");
  CHECK_EQ(find_change(input), "unchanged");
  fs::remove(target);
  CHECK_EQ(find_change(input), link);
}

}  // namespace
