// Maps addresses to source locations, with the DWARF reader of elfutils.
#pragma once

#include <elfutils/libdw.h>

#include <map>
#include <memory>

#include "lib/symbols/backtrace.hpp"
#include "lib/symbols/elf_file.hpp"

namespace sooner {

class DebugInfo {
 public:
  /// Returns null if the file at `path` cannot be opened or has no DWARF sections, or if libdw is not
  /// installed.
  static std::unique_ptr<DebugInfo> open(const std::string& path);

  /// Returns the frames at `address`, innermost first, with one for each inlined call. The result is empty if
  /// no line table covers `address`.
  std::vector<Frame> find_frames(Address address);
  /// Returns the location of the innermost of those frames, which takes much less time, or an empty string.
  std::string find_location(Address address);
  /// Returns the start of each range of code of the compilation unit that contains `address`, with its end.
  [[nodiscard]] std::vector<std::pair<Address, Address>> find_unit_ranges(Address address) const;

 private:
  struct Closer {
    void operator()(Dwarf* dwarf) const;
  };

  /// The code in [begin, end) belongs to the compilation unit or function `entry`.
  struct Range {
    Address begin;
    Address end;
    Dwarf_Die entry;
  };

  /// Returns the unit whose line table covers `address`, with the location there. The unit may be null.
  std::pair<Range*, std::string> find_line(Address address);
  static void add_ranges(Dwarf_Die entry, std::vector<Range>& ranges);
  static void add_functions(Dwarf_Die parent, std::vector<Range>& functions);
  std::vector<Dwarf_Die> find_call_chain(Dwarf_Die unit, Address address);

  std::unique_ptr<Dwarf, Closer> dwarf_;
  std::vector<Range> units_;
  /// The key identifies a compilation unit. Its functions are indexed on the first lookup in it.
  std::map<const void*, std::vector<Range>> functions_;
};

}  // namespace sooner
