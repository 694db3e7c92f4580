// The entry points of libFuzzer. The variable PARSER names the target to run.
#include <cstdlib>
#include <fstream>
#include <map>

#include "selftest/fuzz/targets.hpp"

/// The first argument is the corpus directory, or an input to reproduce.
extern "C" int LLVMFuzzerInitialize(const int* argument_count, char*** arguments) {
  if (*argument_count < 2) return 0;
  int index = 0;
  for (const std::string& seed : sooner::fuzz::list_output_seeds())
    std::ofstream(std::string((*arguments)[1]) + "/output-" + std::to_string(index++)) << seed;
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace sooner::fuzz;
  static const std::map<std::string, void (*)(const std::string&)> targets{
      {"patterns", match_patterns},          {"descriptions", parse_test_descriptions},
      {"problems", parse_problem_list},      {"tokens", parse_token},
      {"listings", parse_framework_listing}, {"reports", parse_framework_report},
      {"protocols", parse_meson_protocols},  {"regexes", search_regex},
      {"frames", read_lite_frames}};
  static const auto target = targets.at(std::getenv("PARSER") != nullptr ? std::getenv("PARSER") : "");
  target({data, size});
  return 0;
}
