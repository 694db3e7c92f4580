#include "selftest/harness.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

namespace {

std::string get_temp_path(const std::string& name) { return sooner::temp_dir() + ("/" + name); }

pid_t spawn_shell(const std::string& command, const std::string& output_file) {
  // The file must exist even if the shell is killed before it redirects its output.
  write_file(output_file, "");
  std::string script = std::string("cd '") + sooner::temp_dir() + "' && exec >" + output_file + " 2>&1\n" +
                       "export TMPDIR=$PWD SOURCES='" SOURCE_DIRECTORY "' BUILD='" BUILD_DIRECTORY
                       "'\n"
                       "export PATH=$BUILD/selftest:$BUILD/samples:$BUILD/lib:$PATH\n"
                       "unset MESON_TEST_ITERATION CTEST_INTERACTIVE_DEBUG_MODE\n"
                       "export PKG_CONFIG_PATH=$BUILD/installed/lib/pkgconfig:$PKG_CONFIG_PATH "
                       "SOONER_HISTORY=$PWD/history.db\n" +
                       command;
  std::string bash = "bash";
  std::string flag = "-c";
  const std::array<char*, 4> arguments{bash.data(), flag.data(), script.data(), nullptr};
  pid_t pid = 0;
  REQUIRE_EQ(posix_spawnp(&pid, "bash", nullptr, nullptr, arguments.data(), environ), 0);
  return pid;
}

CommandResult wait_for_command(pid_t pid, const std::string& output_file) {
  int status = 0;
  REQUIRE_EQ(waitpid(pid, &status, 0), pid);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status), read_file(output_file), {}};
}

void read_report(CommandResult& result) {
  INFO(result);
  for (const std::string& line : split_lines(read_file("report.jsonl"))) {
    Record& record = result.records.emplace_back();
    const auto object = nlohmann::json::parse(line);
    for (const auto& item : object.items()) {
      record[item.key()] = item.value().is_string() ? item.value().get<std::string>() : item.value().dump();
    }
  }
  REQUIRE(!result.records.empty());
  Record summary = result.records.back();
  REQUIRE_EQ(summary["event"], "summary");
  CHECK_EQ(summary["exit_code"], std::to_string(result.exit_code));
  for (const char* verdict : {"passed", "failed", "error", "skipped", "not_run"}) {
    CHECK_EQ(summary[verdict], std::to_string(result.get_names(verdict).size()));
  }
  const Lines names = result.get_names();
  CHECK_EQ(std::set(names.begin(), names.end()).size(), names.size());
  CHECK_EQ(result.records.front()["tests"], std::to_string(names.size()));
}

constexpr const char* report_flag = " --report jsonl:report.jsonl";

}  // namespace

Lines CommandResult::get_lines() const { return split_lines(output); }

std::vector<Record> CommandResult::get_events(const std::string& kind) const {
  std::vector<Record> matches;
  std::copy_if(records.begin(), records.end(), std::back_inserter(matches),
               [&](const Record& record) { return record.at("event") == kind; });
  return matches;
}

Lines CommandResult::get_names(const std::string& verdict) const {
  Lines matches;
  for (const Record& record : records) {
    if (record.at("event") == "test" && (verdict.empty() || record.at("verdict") == verdict))
      matches.push_back(record.at("name"));
  }
  return matches;
}

Record CommandResult::get_test(const std::string& name) const {
  for (const Record& record : get_events("test")) {
    if (record.at("name") == name) return record;
  }
  FAIL("the report has no test named ", name);
}

CommandResult run_shell(const std::string& command) {
  return wait_for_command(spawn_shell(command, "command_output"), "command_output");
}

CommandResult run_checked(const std::string& command, int expected_exit_code) {
  INFO(command);
  CommandResult result = run_shell(command);
  REQUIRE_THAT(result, ExitsWith{expected_exit_code});
  return result;
}

CommandResult run_with_report(const std::string& command) {
  CommandResult result = run_shell("rm -f report.jsonl; " + command + report_flag);
  read_report(result);
  return result;
}

CommandResult compile_test_program(const std::string& source, const std::string& flags,
                                   const std::string& compiler) {
  const bool is_file = source.ends_with(".cpp");
  if (!is_file) write_file("t.cpp", "#include <sooner/sooner.hpp>\n" + source);
  return run_shell(compiler + " -std=c++20 -o t " +
                   (is_file ? "\"$SOURCES\"/selftest/programs/" + source : "t.cpp") +
                   " $(pkg-config --cflags --libs sooner) " + flags);
}

void build_test_program(const std::string& source, const std::string& flags, const std::string& compiler) {
  REQUIRE_THAT(compile_test_program(source, flags, compiler), ExitsWith{0});
}

BackgroundProcess::BackgroundProcess(const std::string& command)
    : pid_(spawn_shell("exec " + command + report_flag, "background")) {}

void BackgroundProcess::send_signal(int signal_number) const { REQUIRE_EQ(kill(pid_, signal_number), 0); }

CommandResult BackgroundProcess::wait_for_exit() {
  CommandResult result = wait_for_command(pid_, "background");
  if (result.exit_code != -SIGKILL) read_report(result);
  return result;
}

void write_file(const std::string& name, const std::string& text) {
  INFO("writing ", name);
  std::ofstream file(get_temp_path(name));
  file << text << std::flush;
  REQUIRE(file.good());
}

std::string read_file(const std::string& name) {
  INFO("reading ", name);
  const std::ifstream file(get_temp_path(name));
  REQUIRE(file.is_open());
  std::ostringstream text;
  text << file.rdbuf();
  return text.str();
}

Lines split_lines(const std::string& text) {
  Lines lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

void wait_until(const std::string& condition) {
  INFO("waiting for ", condition);
  run_checked("until " + condition + "; do ((SECONDS < 20)) || exit 1; sleep 0.01; done");
}

void wait_for_children_to_exit() {
  // Each descendant has inherited the current test's temporary directory as its TMPDIR.
  wait_until("export -n TMPDIR; ! grep -qszxF \"TMPDIR=$PWD\" /proc/[0-9]*/environ");
}

bool ContainsInOrder::matches(const std::string& text) const {
  const std::string separator = " … ";
  for (std::size_t start = 0, position = 0; start <= expected_substrings.size();) {
    const std::size_t end = std::min(expected_substrings.find(separator, start), expected_substrings.size());
    position = text.find(expected_substrings.substr(start, end - start), position);
    if (position == std::string::npos) return false;
    position += end - start;
    start = end + separator.size();
  }
  return true;
}

void check_expectations(const CommandResult& result) {
  REQUIRE(!result.get_events("test").empty());
  for (Record test : result.get_events("test")) {
    INFO(test["name"], "\n", test["message"]);
    const std::string expected = test.contains("summary") ? test["summary"] : "passed: ";
    const std::size_t colon = expected.find(": ");
    CHECK_EQ(test["verdict"], expected.substr(0, colon));
    CHECK_THAT(test["message"] + "\n" + test["note"] + "\n" + test["output"],
               ContainsInOrder{expected.substr(colon + 2)});
  }
}
