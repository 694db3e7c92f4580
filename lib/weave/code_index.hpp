// Disassembles the functions of the loaded modules, to find what they do that no hook reports.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <deque>
#include <map>

#include "lib/symbols/debug_info.hpp"
#include "lib/symbols/decoder.hpp"
#include "lib/symbols/modules.hpp"

namespace sooner::weave {

/// The functions and imports of one loaded module.
struct Image {
  explicit Image(const Module& loaded);

  [[nodiscard]] const ElfFile::Symbol* find_symbol(Address address) const;
  /// Returns null if the module has no debug information. The first call reads it.
  DebugInfo* get_debug_info();

  Module module;
  bool is_system_library;
  ElfFile file;
  /// Sorted by address. For a system library, only those that it exports.
  std::vector<ElfFile::Symbol> functions;
  /// The names of the imported symbols, keyed by the address of their GOT entry.
  absl::flat_hash_map<Address, std::string_view> imports;
  std::optional<std::unique_ptr<DebugInfo>> debug_info;
};

struct Function {
  Image* image;
  Address address;
  /// Null for a function of a system library that has no symbol.
  const ElfFile::Symbol* symbol;
};

struct Branch {
  /// Whether execution may continue with the next instruction.
  bool may_fall_through = true;
  /// For a jump within the function, or into its cold part.
  std::optional<Address> target = {};
  /// For a call or a tail call. The name is empty if it is unknown.
  std::string_view callee_name = {};
  std::optional<Function> callee = {};
};

struct FunctionInfo {
  bool is_instrumented = false;
  /// True if the function has a memory access that would be a step, or could race, if it were instrumented.
  bool uses_memory = false;
  /// The first atomic instruction or fence. Instrumentation replaces all that the compiler knows of.
  std::optional<Address> atomic_instruction;
  /// The writes outside the stack frame for which no hook seems to be called.
  std::vector<Address> unhooked_writes;
  /// The return addresses of the write hooks that follow a read for which no hook is called.
  absl::flat_hash_set<Address> updating_hooks;
  /// Each jump, call and return, by its address.
  std::map<Address, Branch> branches;
  /// Excludes the C and C++ runtime libraries, whose synchronisation the hooks model.
  std::vector<Function> callees;
};

class CodeIndex {
 public:
  /// Returns the process's index. Throws std::runtime_error if the decoder or a module cannot be loaded.
  static CodeIndex& get();

  /// Returns the user function that contains `code`.
  std::optional<Function> find_function(const void* code);
  const FunctionInfo& inspect(Function function);
  /// Returns whether the source file of `function` was compiled with instrumentation, according to its debug
  /// information.
  bool is_in_instrumented_file(Function function);

  [[nodiscard]] bool is_stripped() const { return images_.front().functions.empty(); }

 private:
  class Inspector;

  CodeIndex();
  std::optional<Function> resolve_import(std::string_view name);

  Decoder decoder_;
  std::deque<Image> images_;
  /// The system libraries that have no image yet.
  std::vector<Module> unread_modules_;
  absl::flat_hash_map<std::string_view, std::optional<Function>> exports_;
  std::map<std::pair<const Image*, Address>, FunctionInfo> function_infos_;
};

/// Returns whether the plain write whose hook returns to `return_address` may be part of a read-modify-write.
/// Clang calls no hook for the read of one.
bool may_read_before_write(const void* return_address);

}  // namespace sooner::weave
