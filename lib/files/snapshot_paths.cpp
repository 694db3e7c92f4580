#include "lib/files/snapshot_paths.hpp"

#include <algorithm>

#include "lib/runtime/text.hpp"

namespace sooner {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view snapshot_extension = ".snap";

/// Returns `text` with only portable characters. If that loses any information, a hash of `text` follows.
std::string make_portable_name(std::string_view text, std::size_t max_size) {
  std::string name(text.substr(0, max_size));
  for (char& byte : name) {
    const bool is_letter = (byte | ' ') >= 'a' && (byte | ' ') <= 'z';
    if (!is_letter && std::string_view("0123456789.=_").find(byte) == std::string_view::npos) byte = '_';
  }
  if (name == text) return name;
  // This is FNV-1a. The hash is part of the names of users' files, so it must never change.
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : text) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  name += '+';
  for (int shift = 56; shift >= 0; shift -= 8)
    name += format_hex_byte(static_cast<unsigned char>(hash >> shift));
  return name;
}

}  // namespace

std::optional<fs::path> find_snapshot_directory(std::string_view source_file, const fs::path& executable,
                                                const fs::path& working_directory) {
  std::vector<fs::path> candidates;
  for (fs::path base = executable; base.has_relative_path() && fs::path(source_file).is_relative();) {
    base = base.parent_path();
    candidates.push_back(base / source_file);
  }
  candidates.push_back(working_directory / source_file);
  std::error_code error;
  for (const bool needs_source : {true, false}) {
    for (const fs::path& source : candidates) {
      const fs::path directory = source.parent_path() / "snapshots";
      if (fs::exists(needs_source ? source : directory, error)) return fs::weakly_canonical(directory, error);
    }
  }
  return std::nullopt;
}

std::string format_snapshot_prefix(std::string_view source_file) {
  return make_portable_name(source_file.substr(source_file.find_last_of("/\\") + 1), 60) + '-';
}

std::string format_snapshot_stem(std::string_view source_file, std::string_view test_name) {
  return format_snapshot_prefix(source_file) + make_portable_name(test_name, 100);
}

std::string format_snapshot_name(std::string_view stem, std::size_t number) {
  return concat(stem, number > 1 ? concat('@', number) : "", snapshot_extension);
}

std::optional<std::string_view> parse_snapshot_stem(std::string_view file_name) {
  if (!file_name.ends_with(snapshot_extension) || file_name.find('-') == file_name.npos) return std::nullopt;
  return file_name.substr(0, std::min(file_name.find('@'), file_name.size() - snapshot_extension.size()));
}

}  // namespace sooner
