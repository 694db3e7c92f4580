// Reads the settings of a TOML file, through toml++.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace sooner {

struct Setting {
  enum class Type { scalar, boolean, array, table_array, unsupported };

  /// The key in lower case, with '-' for '_'.
  std::string key;
  std::size_t line = 0;
  Type type = Type::scalar;
  /// The scalar, or each element of the array, as it would be written on a command line.
  std::vector<std::string> values;
  /// For a top-level array of tables: one for each table, whose own children are its settings.
  std::vector<Setting> children = {};
};

/// Returns the top-level keys of `text` in line order. Throws UsageError with `path` and the line if `text`
/// is not valid TOML or exceeds the nesting limit.
std::vector<Setting> parse_settings(const std::string& text, const std::string& path);

/// Returns the settings that can be recognized in `text`, which may have syntax errors.
std::vector<Setting> recover_settings(const std::string& text);

}  // namespace sooner
