#include "lib/app/config_file.hpp"

#include <set>

#include "lib/app/override_settings.hpp"
#include "lib/app/reports.hpp"
#include "lib/app/toml_file.hpp"
#include "lib/common/policy_choice.hpp"
#include "lib/runner/text_file.hpp"

namespace sooner {
namespace {

CLI::Option& find_option(CLI::App& app, const std::string& key) {
  CLI::Option* option = app.get_option_no_throw("--" + key);
  if (option == nullptr) throw UsageError(describe_unknown_flag(app, "--" + key));
  if (!option->get_configurable()) throw UsageError(fmt::format("--{} belongs on the command line.", key));
  return *option;
}

void check_type(const Setting& setting, const CLI::Option& option) {
  const bool is_switch = option.get_items_expected_max() == 0;
  const bool is_list = option.get_multi_option_policy() == CLI::MultiOptionPolicy::TakeAll;
  if (setting.type == Setting::Type::scalar) return;
  if (setting.type == Setting::Type::boolean && is_switch) return;
  if (setting.type == Setting::Type::array && is_list) return;
  if (is_switch) throw UsageError(fmt::format("{} takes true or false.", setting.key));
  throw UsageError(fmt::format("{} takes a string or a number{}.", setting.key,
                               is_list ? ", or a flat array of them" : ""));
}

/// Throws UsageError if `setting` has an invalid policy or report. These are otherwise checked on use, when
/// the line number is no longer known.
void check_values(const Setting& setting) {
  for (const std::string& value : setting.values) {
    if (setting.key == "policy") find_policy(value);
    if (setting.key == "report") check_report_request(value);
  }
}

}  // namespace

std::vector<Override> apply_config(CLI::App& app, const std::string& path) {
  std::set<const CLI::Option*> configured_options;
  std::vector<Override> overrides;
  for (const Setting& setting : parse_settings(read_text_file(path, "config file"), path)) {
    if (setting.key == "override") {
      overrides.append_range(parse_overrides(setting, path));
      continue;
    }
    try {
      CLI::Option& option = find_option(app, setting.key);
      check_type(setting, option);
      if (!configured_options.insert(&option).second)
        throw UsageError(fmt::format("{} is set twice. Write each key once.", setting.key));
      if (option.count() > 0 || setting.values.empty()) continue;
      check_values(setting);
      option.add_result(setting.values)->run_callback();
    } catch (const std::runtime_error& error) {
      throw UsageError(fmt::format("{}:{}: {}", path, setting.line, error.what()));
    }
  }
  return overrides;
}

}  // namespace sooner
