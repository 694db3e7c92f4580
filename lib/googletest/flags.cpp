// Translates GoogleTest's flags that apply to a whole run into sooner's flags.
#include <strings.h>
#include <unistd.h>
#include <sooner/detail/googletest_host.hpp>

#include <algorithm>
#include <memory>

namespace sooner::googletest {
namespace {

/// Returns the value of --color for the value of --gtest_color.
std::string translate_color(const std::string& value) {
  for (const char* true_value : {"yes", "true", "t", "1"}) {
    if (strcasecmp(value.c_str(), true_value) == 0) return "always";
  }
  return strcasecmp(value.c_str(), "auto") == 0 ? "auto" : "never";
}

/// Returns the value of --report for `output`, the value of --gtest_output: xml or json, optionally followed
/// by a colon and a file or a directory. In a directory, the file is named after `program`. A relative
/// path starts at `directory`.
std::string translate_output_flag(const std::string& output, const std::string& program,
                                  const char* directory) {
  const std::size_t colon = output.find(':');
  const std::string format = output.substr(0, colon);
  std::string path = colon == std::string::npos ? "test_detail." + format : output.substr(colon + 1);
  if (path.empty() || path.front() != '/') path = std::string(directory) + "/" + path;
  if (path.back() == '/') {
    const std::string stem = path + program.substr(program.rfind('/') + 1);
    path = stem + "." + format;
    for (int n = 1; access(path.c_str(), F_OK) == 0; ++n)
      path = stem + "_" + std::to_string(n).append(".").append(format);
  }
  return (format == "xml" ? "junit" : format == "json" ? "gtest-json" : format) + ":" + path;
}

}  // namespace

bool has_argument(const std::vector<std::string>& arguments, const char* argument) {
  return std::ranges::contains(arguments, argument);
}

bool has_argument_with_prefix(const std::vector<std::string>& arguments, const char* prefix) {
  return std::ranges::any_of(arguments,
                             [&](const std::string& argument) { return argument.starts_with(prefix); });
}

source::Host translate_flags(const std::vector<std::string>& arguments, const RunFlags& flags) {
  source::Host host;
  host.arguments = arguments;
  const auto add_if = [&](bool condition, const std::string& flag) {
    if (condition) host.defaults.push_back(flag);
  };
  const std::string color = translate_color(flags.color);
  const std::string& output = flags.output;
  host.round_count = flags.repeat < 0 ? 1000000000U : static_cast<unsigned>(flags.repeat);
  host.prints_durations = flags.prints_time;
  host.requires_test = flags.fails_if_no_test_is_selected && flags.repeat != 0;
  add_if(flags.stops_at_failure, "--fail-fast");
  add_if(flags.is_brief, "--quiet");
  add_if(flags.shuffles, "--policy=random");
  add_if(flags.random_seed > 0, "--seed=" + std::to_string(flags.random_seed));
  add_if(color != "auto", "--color=" + color);
  add_if(!output.empty(), "--full-values");
  add_if(!output.empty(),
         "--report=" + translate_output_flag(output, arguments.front(), flags.working_directory));
  host.is_driven_by_tool = has_argument(arguments, "--gtest_color=no") ||
                           (has_argument_with_prefix(arguments, "--gtest_") && isatty(STDOUT_FILENO) == 0);

  // GoogleTest has already rejected invalid shard numbers.
  const int shard_count = std::max(1, flags.shard_count);
  const int shard_index = std::max(0, flags.shard_index);
  const auto test_count = std::make_shared<int>(0);
  host.wants = [=](const std::string& /*name*/) { return (*test_count)++ % shard_count == shard_index; };
  host.filter = flags.filter;
  if (host.filter != "*") host.preamble = "Note: Google Test filter = " + host.filter + "\n";
  if (shard_count > 1) {
    host.preamble += "Note: This is test shard " + std::to_string(shard_index + 1) + " of " +
                     std::to_string(shard_count) + ".\n";
  }
  return host;
}

}  // namespace sooner::googletest
