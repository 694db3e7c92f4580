// Config files: TOML syntax, the types of values, and the errors.
#include "lib/app/toml_file.hpp"
#include "lib/runner/errors.hpp"
#include "selftest/harness.hpp"

namespace {

struct ValidConfig {
  std::string name;
  std::string text;
  Lines values;
};

struct InvalidConfig {
  std::string name;
  std::string text;
  std::string message;
};

std::string repeat_text(const std::string& text, int count) {
  std::string result;
  for (int index = 0; index < count; ++index) result += text;
  return result;
}

std::string get_parse_error(const std::string& text) {
  try {
    sooner::parse_settings(text, "c.toml");
  } catch (const sooner::UsageError& error) {
    return error.what();
  }
  return "";
}

}  // namespace

TEST_CASES(ConfigFile, parses_toml_values,
           std::vector<ValidConfig>{
               {"hash_in_string", R"(key = ["A.b/v=#2", 'x # y'] # comment)", {"A.b/v=#2", "x # y"}},
               {"multiline_array", "key = [\n  'A.*', # first\n  'B.*',\n]", {"A.*", "B.*"}},
               {"empty_array", "key = []", {}},
               {"digit_separator", "key = 20_000", {"20000"}},
               {"unicode_escape", R"(key = "A.\u0062")", {"A.b"}},
               {"dots_in_string", "key = '" + std::string(100, '.') + "'", {std::string(100, '.')}},
               {"upper_case_key", "KEY = true", {"true"}}}) {
  const std::vector<sooner::Setting> settings = sooner::parse_settings(row.text, "c.toml");
  REQUIRE_EQ(settings.size(), 1);
  CHECK_EQ(settings.front().key, "key");
  CHECK_EQ(settings.front().values, row.values);
}

TEST_CASES(ConfigFile, names_the_line_and_the_correction,
           std::vector<InvalidConfig>{
               {"unquoted_word", "policy = random", R"(Write policy = "random")"},
               {"unquoted_duration", "timeout = 5s # short", R"(Write timeout = "5s")"},
               {"unquoted_non_ascii", "tag = été", R"(Write tag = "été")"},
               {"unquoted_element", "exclude = [Slow.*]", "each string in quotes"},
               {"capitalized_boolean", "quiet = True", "Write quiet = true"},
               {"unclosed_string", "exclude = \"A.b", "invalid TOML"},
               {"backslash", R"(exclude = "A.\*")", "single quotes"},
               {"repeated_key", "jobs = 2", "each key once"},
               {"colon", "seed: 2", "KEY = VALUE"},
               {"malformed_table", "[.a]", "invalid TOML"},
               {"malformed_array", "tag = [}", "invalid TOML"},
               {"deep_array", "tag = " + std::string(100'000, '['), "64"},
               {"deep_key", repeat_text("a.", 100'000) + "a = 1", "at most 64 deep"}}) {
  CHECK_THAT(get_parse_error("jobs = 1\n" + row.text), ContainsInOrder{"c.toml:2: … " + row.message});
}

TEST_CASES(ConfigFile, names_the_line_of_an_invalid_value,
           std::vector<InvalidConfig>{{"array_for_scalar", "jobs = [1, 2]", "a string or a number"},
                                      {"boolean_for_path", "history = false", "a string or a number"},
                                      {"table", "[tune]\nraise = 1", "flat array"},
                                      {"unknown_policy", "policy = 'fast'", "no policy 'fast'"},
                                      {"unknown_format", "report = 'xml'", "no report format"},
                                      {"two_spellings", "Fail_Fast = false", "set twice"}}) {
  write_file("c.toml", "fail-fast = true\n" + row.text);
  CHECK_THAT(run_shell("scripted --list --config c.toml"), ExitsWith{2, "c.toml:2: … " + row.message});
}

TEST(ConfigFile, excludes_no_more_than_a_pattern_with_a_hash) {
  write_file("c.toml", "exclude = [\n  \"Plain.*=#1\",\n  \"Plain.passes*\",\n]\ntag = []\nquiet = false\n");
  const CommandResult result = run_with_report("scripted Plain.fails 'Plain.passes*' --config c.toml");
  CHECK_EQ(result.get_names(), Lines{"Plain.fails"});
}
