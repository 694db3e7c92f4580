// Reads the arguments that the macros pass to the library.
#pragma once

#include <sooner/sooner.hpp>

#include "lib/runtime/source_location.hpp"

namespace sooner {

inline std::string_view to_view(detail::StringRef text) { return {text.data, text.size}; }

/// Returns the text that SOONER_SITE_ was given.
inline std::string_view get_site_text(detail::CheckSite site) { return site + 1; }

inline SourceLocation get_site_location(detail::CheckSite site) {
  return parse_location(site + 1 + get_site_text(site).size() + 1);
}

}  // namespace sooner
