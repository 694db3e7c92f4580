#include "lib/app/shared_arguments.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "lib/runner/selection.hpp"
#include "lib/runner/text.hpp"

namespace sooner {
namespace {

/// Returns the flags that the program declares as its own.
std::set<std::string> get_program_flags() {
  return absl::StrSplit(get_environment_variable("SOONER_PROGRAM_FLAGS"), absl::ByAnyChar(" ,"));
}

bool is_misspelled_flag(const std::string& flag, const std::map<std::string, bool>& flags) {
  // Short flags are too often at edit distance 1 by chance: --speed, --test.
  constexpr std::size_t min_flag_length = 8;
  return flag.size() >= min_flag_length &&
         std::any_of(flags.begin(), flags.end(), [&](const auto& known_flag) {
           return compute_edit_distance(flag, known_flag.first) == 1;
         });
}

bool looks_like_pattern(const std::string& argument) {
  std::error_code ignored;
  const bool starts_like_name =
      absl::ascii_isalpha(argument.front()) || argument.front() == '*' || argument.front() == '_';
  return starts_like_name && argument.find_first_of(".*?") != std::string::npos &&
         argument.find("://") == std::string::npos && !std::filesystem::exists(argument, ignored);
}

}  // namespace

std::vector<bool> find_sooner_flags(std::span<const std::string> arguments,
                                    const std::map<std::string, bool>& flags) {
  const std::set<std::string> program_flags = get_program_flags();
  std::vector<bool> is_sooner_flag(arguments.size());
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const std::string& argument = arguments[index];
    const std::string flag = argument.substr(0, argument.find('='));
    const auto known_flag = program_flags.contains(flag) ? flags.end() : flags.find(flag);
    is_sooner_flag[index] =
        known_flag != flags.end() || (argument.starts_with("-j") && absl::ascii_isdigit(argument[2]));
    const bool takes_next_argument = known_flag != flags.end() && known_flag->second && flag == argument;
    if (takes_next_argument && index + 1 < arguments.size()) {
      ++index;
      is_sooner_flag[index] = true;
    }
  }
  return is_sooner_flag;
}

PartitionedArguments partition_arguments(std::span<const std::string> arguments,
                                         const std::map<std::string, bool>& flags,
                                         const TestCatalog& catalog) {
  PartitionedArguments partition;
  NameIndex names(catalog);
  const std::set<std::string> program_flags = get_program_flags();
  const std::vector<bool> is_sooner_flag = find_sooner_flags(arguments, flags);
  bool may_be_program_value = false;
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const std::string& argument = arguments[index];
    const std::string flag = argument.substr(0, argument.find('='));
    bool is_sooner_argument = is_sooner_flag[index];
    if (!is_sooner_argument && argument.starts_with('-')) {
      is_sooner_argument =
          argument == "--" || (!program_flags.contains(flag) && is_misspelled_flag(flag, flags));
    } else if (!is_sooner_argument && !argument.empty()) {
      is_sooner_argument =
          !may_be_program_value && (!names.find_tests(argument).empty() || looks_like_pattern(argument));
    }
    may_be_program_value = !is_sooner_argument && argument.starts_with('-') && flag == argument &&
                           !argument.starts_with("--gtest_") && !argument.starts_with("--gmock_");
    auto& destination = is_sooner_argument ? partition.sooner_arguments : partition.program_arguments;
    destination.push_back(argument);
  }
  return partition;
}

}  // namespace sooner
