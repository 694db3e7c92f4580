#include "lib/lite/options.hpp"

#include <algorithm>

#include "lib/lite/messages.hpp"
#include "lib/runtime/usage_error.hpp"

namespace sooner::lite {
namespace {

/// Returns the number of bytes of `glob` that match the character at the start of `name`, or 0.
std::size_t match_character(std::string_view glob, std::string_view name) {
  if (glob.front() == '?') return 1;
  if (glob.front() == '\\') return glob.size() > 1 && glob[1] == name.front() ? 2 : 0;
  const bool is_negated = glob.starts_with("[!") || glob.starts_with("[^");
  const std::size_t end = glob.front() == '[' ? glob.find(']', is_negated ? 3 : 2) : glob.npos;
  if (end == glob.npos) return glob.front() == name.front() ? 1 : 0;
  bool is_listed = false;
  for (std::size_t first = is_negated ? 2 : 1; first < end;) {
    const std::size_t last = first + 2 < end && glob[first + 1] == '-' ? first + 2 : first;
    is_listed |= name.front() >= glob[first] && name.front() <= glob[last];
    first = last + 1;
  }
  return is_listed != is_negated ? end + 1 : 0;
}

std::vector<std::string>* find_list(Options& options, std::string_view flag) {
  if (flag == "--exclude") return &options.excluded_patterns;
  if (flag == "--tag") return &options.tags;
  if (flag == "--exclude-tag") return &options.excluded_tags;
  if (flag == "--tune") return &options.tunings;
  return flag == "--boost" ? &options.boosts : nullptr;
}

/// Returns false unless `flag` is one that takes no value.
bool apply_switch(Options& options, std::string_view flag) {
  using Action = Options::Action;
  for (const auto& [name, target] : {std::pair<std::string_view, bool*>{"--fail-fast", &options.fail_fast},
                                     {"-q", &options.quiet},
                                     {"--quiet", &options.quiet},
                                     {"--full-values", &options.settings.shows_full_values},
                                     {"--update-snapshots", &options.settings.updates_snapshots},
                                     {"--break", &options.settings.traps_on_failure}}) {
    if (flag != name) continue;
    *target = true;
    return true;
  }
  for (const auto& [name, action] : {std::pair<std::string_view, Action>{"--list", Action::list},
                                     {"-h", Action::print_help},
                                     {"--help", Action::print_help},
                                     {list_flag, Action::send_listing},
                                     {serve_flag, Action::serve}}) {
    if (flag != name) continue;
    options.action = action;
    return true;
  }
  return false;
}

}  // namespace

const char* const help_text = R"(Runs this binary's tests in its own process. It is built with sooner-lite.
Usage: PROGRAM [OPTIONS] [PATTERN...]

  PATTERN              The name of a test, a fixture or a matrix, or a glob such as 'Stack.p*'
  --exclude GLOB       Exclude the tests that match
  --tag T              Only tests with one of these tags
  --exclude-tag T      Exclude the tests with this tag
  --list               Print the names, in starting order
  --policy NAME        What decides the order. Default: adaptive
  --tune KEY=VALUE     Set a knob of the policy
  --boost GLOB=POINTS  Add to the priority of the tests that match
  --seed N             The seed of a random order. Default: a new one
  --fail-fast          Start no test after the first failure or error
  --update-snapshots   Write the files of CHECK_SNAPSHOT that are missing or differ
  --break              Trap at a failed check, for a debugger
  --full-values        Do not truncate long values, and show more failed checks
  -q,--quiet           Show only the tests that need attention

For a history, timeouts, recovery from crashes and reports, start it with `sooner run`.
Exit code: 0 for success, 1 if a test failed, errored or did not run, 2 for a usage error.
)";

Options parse_options(std::span<char* const> arguments) {
  Options options;
  bool are_flags_over = false;
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const std::string_view argument = arguments[index];
    if (are_flags_over || !argument.starts_with('-')) {
      options.patterns.emplace_back(argument);
      continue;
    }
    are_flags_over = argument == "--";
    if (are_flags_over || apply_switch(options, argument)) continue;

    const std::string_view flag = argument.substr(0, argument.find('='));
    std::vector<std::string>* const list = find_list(options, flag);
    if (list == nullptr && flag != "--policy" && flag != "--seed")
      throw_usage_error(
          concat("a lite binary has no flag ", argument, ". See --help, or start it with `sooner run`."));
    if (flag == argument) ++index;
    if (index == arguments.size()) throw_usage_error(concat(flag, " needs a value."));
    const std::string_view value = flag == argument ? arguments[index] : argument.substr(flag.size() + 1);
    if (list != nullptr) {
      list->emplace_back(value);
    } else if (flag == "--policy") {
      options.policy = value;
    } else if (!parse_number(value, options.seed.emplace())) {
      throw_usage_error(concat("--seed ", value, ": write an integer that is not negative."));
    }
  }
  return options;
}

bool match_glob(std::string_view glob, std::string_view name) {
  // After a mismatch, the last * takes one more character.
  std::optional<std::pair<std::string_view, std::string_view>> retry;
  while (!name.empty() || !glob.empty()) {
    if (glob.starts_with('*')) {
      glob.remove_prefix(1);
      retry.emplace(glob, name);
    } else if (const std::size_t size = glob.empty() || name.empty() ? 0 : match_character(glob, name);
               size > 0) {
      glob.remove_prefix(size);
      name.remove_prefix(1);
    } else if (retry && !retry->second.empty()) {
      retry->second.remove_prefix(1);
      std::tie(glob, name) = *retry;
    } else {
      return false;
    }
  }
  return true;
}

std::vector<std::size_t> find_tests(const std::vector<std::string>& names, std::string_view pattern) {
  std::vector<std::size_t> matches;
  std::vector<std::size_t> group;
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (names[index] == pattern) return {index};
    if (match_glob(pattern, names[index])) matches.push_back(index);
    if (is_in_group(names[index], pattern)) group.push_back(index);
  }
  return matches.empty() ? std::move(group) : std::move(matches);
}

}  // namespace sooner::lite
