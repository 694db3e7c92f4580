// Keeps what a program prints before its run out of a listing or report on stdout.
//
// Static initializers run before the flags can be parsed. So before any of them, the loader calls a function
// that scans the command line, and diverts stdout if a listing or a report for another program may need it.
#pragma once

namespace sooner {

/// Restores stdout, and writes the output diverted so far to stderr. If the process exits
/// without this call, the flags were the program's own, and that output goes to stdout at exit.
void restore_stdout();

}  // namespace sooner
