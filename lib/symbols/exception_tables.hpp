// Reads a function's exception table, or language-specific data area (LSDA), which lists its call sites and
// catch clauses. The table is stored apart from the code, and only .eh_frame refers to it.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "lib/symbols/elf_file.hpp"

namespace sooner {

/// Returns a map from the address of each function in `file` that has an exception table to the address of
/// that table. Throws std::runtime_error if .eh_frame is malformed.
absl::flat_hash_map<Address, Address> find_exception_tables(const ElfFile& file);

struct ExceptionTable {
  /// The call-site table and the action table. These bytes are independent of the function's address.
  std::string_view actions;
  /// For each entry of the type table: the address of a type_info or of a pointer to one, or 0 for `...`.
  std::vector<Address> types;
};

/// Parses the exception table at `address` in `file`. Throws std::runtime_error if the table is truncated or
/// has an encoding that GCC and Clang do not emit.
ExceptionTable read_exception_table(const ElfFile& file, Address address);

}  // namespace sooner
