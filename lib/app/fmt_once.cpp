// Debian has no static fmt, and its header-only mode is slow to compile. So the other files see only the
// declaration of the function behind fmt::format, and this one makes the compiler emit it.
#define FMT_HEADER_ONLY
#include <fmt/format.h>

namespace sooner {

[[gnu::used]] std::string (*const emitted_vformat)(fmt::string_view, fmt::format_args) = &fmt::vformat;

}  // namespace sooner
