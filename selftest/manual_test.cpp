// Checks the README and the manual against the product.
#include <algorithm>
#include <filesystem>
#include <fstream>
#include <regex>
#include <set>
#include <sstream>

#include "selftest/harness.hpp"

namespace {

namespace fs = std::filesystem;

const fs::path root = SOURCE_DIRECTORY;

std::string read_source_file(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(root / path).rdbuf();
  return text.str();
}

std::set<std::string> list_pages() {
  std::set<std::string> paths{"README.md"};
  for (const auto& entry : fs::directory_iterator(root / "docs")) {
    if (entry.path().extension() == ".md") paths.insert("docs" / entry.path().filename());
  }
  return paths;
}

/// Returns the first capture group of each match of `pattern` in `text`.
Lines find_all(const std::string& pattern, const std::string& text) {
  const std::regex expression(pattern, std::regex::multiline);
  return {std::sregex_token_iterator(text.begin(), text.end(), expression, 1), {}};
}

struct CodeBlock {
  std::string language;
  std::string text;
};

std::vector<CodeBlock> parse_code_blocks(const std::string& page) {
  std::vector<CodeBlock> blocks;
  bool is_inside = false;
  for (const std::string& line : split_lines(read_source_file(page))) {
    if (line.starts_with("```")) {
      is_inside = !is_inside;
      if (is_inside) blocks.push_back({line.substr(3), ""});
    } else if (is_inside) {
      blocks.back().text += line + '\n';
    }
  }
  return blocks;
}

Lines extract_code_blocks(const std::string& page, const std::string& language) {
  Lines texts;
  for (const CodeBlock& block : parse_code_blocks(page)) {
    if (block.language == language) texts.push_back(block.text);
  }
  return texts;
}

/// Replaces the durations in console output, and the durations and timestamps in a JUnit report.
std::string mask_times(const std::string& text) {
  static const std::regex time(R"( +[0-9.]+m?s\b| time(stamp)?="[^"]*")");
  return std::regex_replace(text, time, " TIME");
}

/// Runs each line of `transcript` that starts with "$ ", and checks that the other lines are the output.
void check_transcript(const std::string& transcript) {
  std::string actual;
  for (const std::string& command : find_all(R"(^\$ (.*)$)", transcript))
    actual += "$ " + command + '\n' + run_shell(command).output;
  CHECK_EQ(mask_times(actual), mask_times(transcript));
}

/// A page whose first console block shows the output of `program`.
struct OpeningExample {
  std::string name;
  /// The source of cart_test is in the tutorial. That of another program is the page's first cpp block.
  std::string program;
};

std::vector<OpeningExample> list_opening_examples() {
  return {{"checks", "text_test"},  {"history", "cart_test"},       {"isolation", "process_test"},
          {"reports", "cart_test"}, {"running", "cart_test"},       {"scheduling", "cart_test"},
          {"shards", "cart_test"},  {"writing-tests", "queue_test"}};
}

std::string concatenate_cpp_blocks(const std::string& page) {
  std::string source;
  for (const std::string& code : extract_code_blocks(page, "cpp")) source += code;
  return source;
}

struct Example {
  std::string name;
  std::string code;
};

std::vector<Example> list_examples() {
  std::vector<Example> all_examples;
  for (const std::string& page : list_pages()) {
    // The blocks of each of these pages form one file, which another test compiles.
    if (page == "docs/failures.md" || page == "docs/tutorial.md") continue;
    int number = 0;
    for (const std::string& code : extract_code_blocks(page, "cpp"))
      all_examples.push_back({page + ':' + std::to_string(++number), code});
  }
  return all_examples;
}

}  // namespace

TEST_CASES(Manual, examples_compile, list_examples(), sooner::tag("compiles")) {
  if (row.code.find("@test") != std::string::npos) {
    write_file("TEST.ROOT", "flags = -I" + (root / "samples/suite/lib").string());
    write_file("example.cpp", row.code);
    CHECK_THAT(run_shell("sooner run example.cpp"), ExitsWith{0, "1 passed"});
    return;
  }
  write_file("example.cpp", row.code);
  CHECK_THAT(run_shell("g++ -std=c++20 -Wall -Werror -fsyntax-only $(pkg-config --cflags sooner) -include "
                       "\"$SOURCES\"/selftest/programs/manual.hpp example.cpp" +
                       std::string(row.code.find("MockLock") != std::string::npos ? " -DMOCKS" : "")),
             ExitsWith{0});
}

TEST(Manual, shows_the_real_message_of_each_failure, sooner::tag("compiles")) {
  write_file("shop_test.cpp", concatenate_cpp_blocks("docs/failures.md"));
  run_checked(
      "g++ -std=c++20 -g -fdebug-prefix-map=$PWD=. shop_test.cpp $(pkg-config --cflags --libs sooner) -o "
      "shop_test");
  const std::string output =
      std::regex_replace(run_checked("./shop_test -j1", 1).output, std::regex("\n      "), "\n");
  const Lines messages = extract_code_blocks("docs/failures.md", "text");
  CHECK_GT(messages.size(), 5);
  for (const std::string& message : messages) CHECK_THAT(output, ContainsInOrder{message});
}

TEST(Manual, shows_what_the_first_example_prints, sooner::tag("compiles")) {
  write_file("stack_test.cpp", extract_code_blocks("README.md", "cpp").at(0));
  run_checked("g++ -std=c++20 stack_test.cpp $(pkg-config --cflags --libs sooner) -o stack_test");
  const std::string documented = extract_code_blocks("README.md", "console").at(0);
  const std::string command = documented.substr(2, documented.find('\n') - 2);
  CHECK_EQ(mask_times("$ " + command + '\n' + run_checked(command, 1).output), mask_times(documented));
}

TEST(Manual, shows_the_real_output_of_each_tutorial_step, sooner::tag("compiles")) {
  std::string source;
  int transcript_count = 0;
  for (const CodeBlock& block : parse_code_blocks("docs/tutorial.md")) {
    if (block.language == "cpp") {
      source += block.text;
      write_file("cart_test.cpp", source);
    } else if (block.language == "console") {
      check_transcript(block.text);
      ++transcript_count;
    }
  }
  CHECK_GT(transcript_count, 5);
}

TEST_CASES(Manual, shows_the_real_output_of_an_opening_example, list_opening_examples(),
           sooner::tag("compiles")) {
  const std::string page = "docs/" + row.name + ".md";
  write_file(row.program + ".cpp", row.program == "cart_test" ? concatenate_cpp_blocks("docs/tutorial.md")
                                                              : extract_code_blocks(page, "cpp").at(0));
  run_checked("g++ -std=c++20 -g -fdebug-prefix-map=$PWD=/src " + row.program +
              ".cpp $(pkg-config --cflags --libs sooner) -o " + row.program);
  check_transcript(extract_code_blocks(page, "console").at(0));
}

TEST_MATRIX(Manual, has_the_help_verbatim,
            (command, "scripted", "sooner merge", "sooner replay", "sooner stats")) {
  std::string help = run_checked("set -o pipefail; (exec -a " +
                                 std::string(command == "scripted" ? "./unit_test " : "sooner ") + command +
                                 " --help) | sed 's/ *$//'")
                         .output;
  help.erase(help.find_last_not_of('\n') + 2);
  const Lines documented = extract_code_blocks("docs/flags.md", "text");
  INFO("docs/flags.md should have:\n", help);
  CHECK_EQ(std::count(documented.begin(), documented.end(), help), 1);
}

TEST(Manual, names_only_flags_that_exist) {
  const Lines known_flags = find_all("(--[a-z-]+)", read_source_file("docs/flags.md"));
  const std::set<std::string> external_flags{"--cflags", "--libs", "--coverage", "--as-needed", "--reporter"};
  std::size_t flag_count = 0;
  for (const std::string& page : list_pages()) {
    for (const std::string& flag : find_all("`(--[a-z-]+)[ `=]", read_source_file(page))) {
      INFO(page, ": ", flag);
      CHECK(external_flags.contains(flag) || std::ranges::contains(known_flags, flag));
      ++flag_count;
    }
  }
  CHECK_GT(flag_count, 0);
}

TEST(Manual, has_no_broken_link) {
  std::size_t anchor_count = 0;
  for (const fs::path page : list_pages()) {
    INFO(page.string());
    const std::string text = read_source_file(page);
    CHECK(!text.empty());
    for (const std::string& link : find_all(R"(\]\(([^):]+)\))", text)) {
      INFO(link);
      const std::size_t hash_index = link.find('#');
      const fs::path target = hash_index == 0 ? page : page.parent_path() / link.substr(0, hash_index);
      CHECK(fs::exists(root / target));
      if (hash_index == std::string::npos) continue;
      const std::regex heading(
          "^#+ " + std::regex_replace(link.substr(hash_index + 1), std::regex("-"), "[ ,-]+") + '$',
          std::regex::icase | std::regex::multiline);
      CHECK(std::regex_search(std::regex_replace(read_source_file(target), std::regex("'"), ""), heading));
      ++anchor_count;
    }
  }
  CHECK_GT(anchor_count, 0);
}
