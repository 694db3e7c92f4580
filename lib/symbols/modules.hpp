// The executable and the shared libraries that this process has loaded.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace sooner {

struct Module {
  /// The basename of the file. Empty for the executable.
  std::string_view name;
  const char* path;
  /// The load bias, which the loader adds to each address in the file.
  std::uintptr_t base;
  /// The raw GNU build id. Empty if the module has none.
  std::string_view build_id;
  /// A string that changes when the module's file changes.
  std::string identity;
};

/// Returns the executable, followed by the libraries in symbol lookup order.
std::vector<Module> list_loaded_modules();

/// Returns whether the library at `path` belongs to the operating system or the compiler.
bool is_system_library_path(std::string_view path);

extern "C" {
// The linker defines these bounds of sooner's code. They are null unless the library is sealed.
[[gnu::weak, gnu::visibility("hidden")]] extern const char __start_sooner_text[];
[[gnu::weak, gnu::visibility("hidden")]] extern const char __stop_sooner_text[];
}

inline bool is_sooner_code(const void* code) {
  return code >= &__start_sooner_text[0] && code < &__stop_sooner_text[0];
}

/// Returns a hash that is equal for copies of the file at `path` and differs between builds: that of its
/// build id, or of its content if it has none.
std::uint64_t hash_build(const std::string& path);

/// Returns 16 hexadecimal digits that change when the executable or any loaded library changes.
std::string compute_program_identity();

}  // namespace sooner
