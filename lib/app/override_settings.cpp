#include "lib/app/override_settings.hpp"

#include <absl/strings/numbers.h>
#include <absl/time/time.h>
#include <fmt/format.h>

#include "lib/runner/errors.hpp"

namespace sooner {
namespace {

using Type = Setting::Type;

const std::string& get_scalar(const Setting& setting) {
  if (setting.type != Type::scalar) throw UsageError(setting.key + " takes one string or number.");
  return setting.values.front();
}

const std::vector<std::string>& get_list(const Setting& setting) {
  if (setting.type != Type::scalar && setting.type != Type::array)
    throw UsageError(setting.key + " takes a string, or a flat array of them.");
  return setting.values;
}

int get_integer(const Setting& setting, int min_value, int max_value) {
  int value = 0;
  if (!absl::SimpleAtoi(get_scalar(setting), &value) || value < min_value || value > max_value)
    throw UsageError(fmt::format("{} takes an integer from {} to {}.", setting.key, min_value, max_value));
  return value;
}

Duration get_duration(const Setting& setting) {
  absl::Duration duration;
  if (!absl::ParseDuration(get_scalar(setting), &duration) || duration < absl::ZeroDuration())
    throw UsageError(R"(timeout takes a duration, such as "500ms", "2s" or "10m".)");
  return absl::ToChronoNanoseconds(std::min(duration, absl::Hours(1'000'000)));
}

void apply_setting(const Setting& setting, Override& override) {
  if (setting.key == "tests") {
    override.pattern = get_scalar(setting);
  } else if (setting.key == "exclusive") {
    override.resources = get_list(setting);
  } else if (setting.key == "tags") {
    override.tags = get_list(setting);
  } else if (setting.key == "inputs") {
    override.inputs = get_list(setting);
  } else if (setting.key == "timeout") {
    override.timeout = get_duration(setting);
  } else if (setting.key == "retries") {
    override.retries = get_integer(setting, 0, 1000);
  } else if (setting.key == "priority") {
    override.priority = get_integer(setting, -1'000'000, 1'000'000);
  } else if (setting.key == "fresh-process") {
    if (setting.type != Type::boolean) throw UsageError("fresh-process takes true or false.");
    override.needs_fresh_process = setting.values.front() == "true";
  } else {
    throw UsageError(fmt::format(
        "an override has no key '{}'. Its keys are tests, exclusive, timeout, retries, tags, priority, "
        "inputs and fresh-process. Other settings go before the first [[override]].",
        setting.key));
  }
}

}  // namespace

std::vector<Override> parse_overrides(const Setting& setting, const std::string& path) {
  if (setting.type != Type::table_array)
    throw UsageError(
        fmt::format("{}:{}: start each override with the line [[override]].", path, setting.line));
  std::vector<Override> overrides;
  for (const Setting& table : setting.children) {
    Override& override = overrides.emplace_back();
    override.location = concat(path, ':', table.line);
    for (const Setting& child : table.children) {
      try {
        apply_setting(child, override);
      } catch (const UsageError& error) {
        throw UsageError(fmt::format("{}:{}: {}", path, child.line, error.what()));
      }
    }
    if (override.pattern.empty())
      throw UsageError(override.location + R"(: an override needs tests = "GLOB".)");
  }
  return overrides;
}

}  // namespace sooner
