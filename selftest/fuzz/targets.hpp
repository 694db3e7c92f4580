// The fuzz targets. Each takes any bytes, and asserts what must hold for them.
#pragma once

#include <string>
#include <vector>

namespace sooner::fuzz {

// The input that users write.
void match_patterns(const std::string& input);
void parse_test_descriptions(const std::string& input);
void parse_problem_list(const std::string& input);
void parse_token(const std::string& input);

// The output of other programs.
void parse_framework_listing(const std::string& input);
void parse_framework_report(const std::string& input);
void parse_meson_protocols(const std::string& input);
void search_regex(const std::string& input);
void read_lite_frames(const std::string& input);
/// Returns valid inputs for these five, which a fuzzer would take long to find.
std::vector<std::string> list_output_seeds();

}  // namespace sooner::fuzz
