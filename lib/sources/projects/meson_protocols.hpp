// The verdicts that Meson reads from the stdout of a program.
#pragma once

#include "lib/sources/projects/entry_verdict.hpp"

namespace sooner {

/// For the Test Anything Protocol. Output with no test that has run is a skip, unless it is invalid.
EntryVerdict compute_tap_verdict(std::string_view output);

/// For the output of Rust's test harness.
EntryVerdict compute_rust_verdict(std::string_view output);

}  // namespace sooner
