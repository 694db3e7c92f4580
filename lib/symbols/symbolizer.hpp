// Maps the addresses of one module to function names and source locations.
#pragma once

#include "lib/symbols/debug_info.hpp"

namespace sooner {

class Symbolizer {
 public:
  /// Reads the module at `path` and its separate debug file, if it has one. `build_id` may be empty. A file
  /// that cannot be read contributes no names.
  Symbolizer(const std::string& path, std::string_view build_id);

  /// Returns at least one frame for the code or variable at `address`, innermost first. Unknown fields of a
  /// frame are empty.
  const std::vector<Frame>& find_frames(Address address);

 private:
  /// Returns null if `path` is not a readable ELF file.
  const ElfFile* add_file(const std::string& path);
  [[nodiscard]] std::string_view find_symbol(Address address) const;

  std::vector<std::unique_ptr<ElfFile>> files_;
  /// Sorted by address.
  std::vector<ElfFile::Symbol> symbols_;
  std::unique_ptr<DebugInfo> debug_info_;
  std::map<Address, std::vector<Frame>> cache_;
};

}  // namespace sooner
