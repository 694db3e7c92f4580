// What the lite `main` does better where it has an operating system. platform.cpp defines it for any.
#pragma once

#include <cstdio>

#include "lib/runtime/test_events.hpp"

namespace sooner::lite {

/// Returns a stream for the file of `stream` that stays intact when a test redirects `stream`, or else
/// `stream`.
std::FILE* duplicate_stream(std::FILE* stream, const char* mode);

/// Marks this process as the one that runs tests. Returns counters that the children of a test share with it.
TestProgress& begin_test_process();

/// Makes a crash call `handler` once, even after a stack overflow.
void install_crash_handler(void (*handler)(int signal));

}  // namespace sooner::lite
