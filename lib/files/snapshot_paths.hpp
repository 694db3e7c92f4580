// Where the files of CHECK_SNAPSHOT are.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace sooner {

/// Returns the directory `snapshots` beside `source_file`, which need not exist. `source_file` is as __FILE__
/// gives it. If it is relative, it is searched from the directory of `executable` and from each above that,
/// and then from `working_directory`. Returns nothing if neither it nor its snapshots are found.
std::optional<std::filesystem::path> find_snapshot_directory(std::string_view source_file,
                                                             const std::filesystem::path& executable,
                                                             const std::filesystem::path& working_directory);

/// Returns what the names of all snapshots of `source_file` start with.
std::string format_snapshot_prefix(std::string_view source_file);
/// Returns what the names of the snapshots of the test `test_name` start with. It is valid on any file
/// system, and differs for any two tests.
std::string format_snapshot_stem(std::string_view source_file, std::string_view test_name);
/// Returns the file name for the snapshot of a test with `number`, which counts from 1.
std::string format_snapshot_name(std::string_view stem, std::size_t number);
/// Returns the stem in a result of format_snapshot_name, or nothing if `file_name` is no such result.
std::optional<std::string_view> parse_snapshot_stem(std::string_view file_name);

}  // namespace sooner
