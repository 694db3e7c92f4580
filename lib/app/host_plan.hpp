// The part of a Plan that is particular to a binary whose `main` belongs to another framework.
#pragma once

#include "lib/app/plan.hpp"

namespace sooner {

/// Adjusts `plan` to what `host` asks for, and to the tool that has started the binary, if any.
/// `program_arguments` are those on the command line that are not sooner's.
void apply_host(const source::Host& host, std::span<const std::string> program_arguments, Plan& plan);

}  // namespace sooner
