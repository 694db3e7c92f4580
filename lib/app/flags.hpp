// The CLI11 helpers that all commands share.
#pragma once

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/time/time.h>
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <expected>
#include <optional>
#include <sstream>

#include "lib/runner/errors.hpp"
#include "lib/runner/text.hpp"

namespace sooner {

/// Adds the repeatable option `name` to `app`. Each occurrence appends one value to `values`.
inline CLI::Option* add_list_option(CLI::App& app, const std::string& name, std::vector<std::string>& values,
                                    const std::string& value_name, const std::string& help) {
  return app.add_option(name, values, help)->allow_extra_args(false)->take_all()->option_text(value_name);
}

/// Adds the option `name` to `app`, which stores a non-negative duration in `target`.
template <class Target>
CLI::Option* add_duration_option(CLI::App& app, const std::string& name, Target& target,
                                 const std::string& help) {
  const auto store_value = [&target, name](const std::string& text) {
    absl::Duration duration;
    if (!absl::ParseDuration(text, &duration) || duration < absl::ZeroDuration()) {
      throw CLI::ValidationError(
          name, fmt::format("'{}' is not a duration. Write one like 500ms, 2s, 10m or 1h.", text));
    }
    target = absl::ToChronoNanoseconds(std::min(duration, absl::Hours(1'000'000)));
  };
  return app.add_option_function<std::string>(name, store_value, help)->option_text("D");
}

/// Adds the option `name` to `app`, which stores an integer from `min_value` to `max_value` in `target`.
template <class Target>
CLI::Option* add_number_option(CLI::App& app, const std::string& name, Target& target,
                               std::uint64_t min_value, std::uint64_t max_value, const std::string& help) {
  const auto store_value = [&target, name, min_value, max_value](const std::string& text) {
    std::uint64_t number = 0;
    if (!absl::SimpleAtoi(text, &number) || number < min_value || number > max_value) {
      throw CLI::ValidationError(
          name, fmt::format("'{}' is not an integer from {} to {}.", text, min_value, max_value));
    }
    target = number;
  };
  return app.add_option_function<std::string>(name, store_value, help)->option_text("N");
}

inline CLI::Option* add_choice_option(CLI::App& app, const std::string& name, std::string& target,
                                      const std::vector<std::string>& choices, const std::string& help) {
  return app.add_option(name, target, help)
      ->check(CLI::IsMember(choices))
      ->option_text(absl::StrJoin(choices, "|"));
}

inline std::string describe_unknown_flag(const CLI::App& app, const std::string& argument) {
  std::vector<std::string> flags;
  for (const CLI::Option* option : app.get_options()) {
    if (option->nonpositional()) flags.push_back(option->get_name());
  }
  const std::vector<std::string_view> choices(flags.begin(), flags.end());
  return fmt::format("there is no flag {}. The nearest is {}. The flags are: {}.", argument,
                     find_closest_match(argument.substr(0, argument.find('=')), choices),
                     absl::StrJoin(flags, " "));
}

/// The text to print for --help or --version.
struct HelpRequest {
  std::string text;
};

/// Parses `arguments`, the first of which is the name of the command, and returns those that no option took.
/// Throws UsageError. A list option of CLI11 cannot collect them, because it splits a bracketed argument at
/// its commas.
inline std::expected<std::vector<std::string>, HelpRequest> parse_flags(
    CLI::App& app, std::span<const std::string> arguments) {
  try {
    app.allow_extras()->parse(std::vector<std::string>(arguments.rbegin(), arguments.rend() - 1));
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    app.exit(request, text);
    return std::unexpected(HelpRequest{text.str()});
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }
  std::vector<std::string> remaining_arguments = app.remaining();
  const auto end_of_flags = std::find(remaining_arguments.begin(), remaining_arguments.end(), "--");
  for (auto argument = remaining_arguments.begin(); argument != end_of_flags; ++argument) {
    if (argument->starts_with('-')) throw UsageError(describe_unknown_flag(app, *argument));
  }
  if (end_of_flags != remaining_arguments.end()) remaining_arguments.erase(end_of_flags);
  return remaining_arguments;
}

}  // namespace sooner
