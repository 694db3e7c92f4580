// Inputs that the C library or the kernel provides, and that can be queried again to detect a change.
#pragma once

#include <optional>
#include <string>

#include "lib/impact/hash.hpp"

namespace sooner::impact {

Hash hash_host_name();

/// Hashes the user database's entry for `user_id`, a decimal number, and the user IDs of this process.
Hash hash_user_entry(const std::string& user_id);

/// Hashes /proc/cpuinfo without the current clock frequencies.
Hash hash_cpu_info();

/// Hashes the result of `realpath` for `path`, which does not depend on the content of the file.
Hash hash_resolved_path(const std::string& path);

/// Hashes which module defines `symbol` for `dlsym(RTLD_DEFAULT, symbol)`, if any does.
Hash hash_symbol_lookup(const std::string& symbol);

/// Returns whether a use of the result of `dlsym(RTLD_DEFAULT, symbol)` is tracked as well as a direct use:
/// `symbol` is undefined, or is defined by the C library and needs no hook.
bool is_trackable_symbol(const std::string& symbol);

}  // namespace sooner::impact
