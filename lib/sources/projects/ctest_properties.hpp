#pragma once

#include <filesystem>
#include <nlohmann/json_fwd.hpp>

#include "lib/sources/projects/entry.hpp"

namespace sooner {

/// The properties of a CTest entry that have a meaning only in relation to other entries.
struct EntryLinks {
  std::vector<std::string> dependencies;
  std::vector<std::string> required_fixtures;
  std::vector<std::string> set_up_fixtures;
  std::vector<std::string> clean_up_fixtures;
  double cost = 0;
};

/// Sets the members of `entry` from `properties`, an array in CTest's listing of the absolute `directory`. An
/// invalid or unsupported property becomes Entry::error.
EntryLinks apply_ctest_properties(const nlohmann::json& properties, const std::filesystem::path& directory,
                                  Entry& entry);

}  // namespace sooner
