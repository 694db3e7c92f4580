// Whether recording in a reused worker is safe in this process, and what the analysis costs.
#pragma once

#include <optional>
#include <string>

#include "lib/runtime/metadata.hpp"

namespace sooner::impact {

/// Returns why no function of this process can be patched, or nullopt. The analysis may find other reasons.
std::optional<std::string> find_recording_obstacle();

/// Returns whether the program is linked with a sanitizer's runtime, or with weave.
bool is_instrumented();

/// Returns roughly how long one core takes to fingerprint this program, from the size of its code.
Duration estimate_analysis_time();

}  // namespace sooner::impact
