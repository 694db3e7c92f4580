#pragma once

#include <string>

namespace sooner {

/// Returns the C++ name that `symbol` encodes, or `symbol` itself if it is not a mangled name or type.
std::string demangle_symbol(const char* symbol);

}  // namespace sooner
