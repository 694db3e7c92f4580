// Classifies symbols by the names that compilers, libraries and test frameworks give them. All names are
// mangled.
#pragma once

#include <optional>
#include <string_view>

namespace sooner::impact {

bool is_from_c_runtime(std::string_view name);
/// Returns whether the compiler has appended a suffix to `name`, as in `f.part.0` or `CSWTCH.12`.
bool is_numbered(std::string_view name);
/// Returns whether `name` is a compiler-generated function that runs a file's static initialisers.
bool is_initialiser(std::string_view name);
/// Returns whether the function `name` is not traced, because it only registers tests or its name is
/// unstable.
bool is_fragment(std::string_view name);
/// Returns whether `name` is a compiler-generated table, such as a vtable. No pointer is biased into or out
/// of one.
bool is_compiler_table(std::string_view name);
/// Returns whether the function `name` belongs to the C++ standard library or to GoogleTest.
bool is_library_function(std::string_view name);
bool is_environment_symbol(std::string_view name);
/// Returns whether the environment `variable` affects only GoogleTest's selection and reporting of tests.
bool is_googletest_setting(std::string_view variable);

/// Returns the zero-based index of the argument of `function` that is a line number used only in messages, or
/// nullopt if there is none.
std::optional<int> find_line_argument(std::string_view function);
/// Returns whether an inlined caller of `function` also stores that line number in memory.
bool has_stored_line(std::string_view function);

/// The role of a symbol in the registration of a test.
enum class RegistrationRole {
  /// Registration does not use the symbol.
  user_code,
  /// Registration uses the symbol, and user code may too.
  shared,
  /// Like `shared`, for a symbol that only releases resources or handles exceptions.
  cleanup,
  /// A use of the symbol completes a registration.
  registers,
};
RegistrationRole get_registration_role(std::string_view name);
/// Returns whether `name` is a function, other than an initialiser, whose only purpose is to register a test.
bool is_registrar(std::string_view name);

}  // namespace sooner::impact
