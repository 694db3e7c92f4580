#pragma once

namespace sooner {

/// Implements sooner::run for the command line in `argc` and `argv`, and returns the exit code.
int run_program(int argc, char** argv);

}  // namespace sooner
