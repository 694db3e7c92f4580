#pragma once

namespace sooner {

/// Flushes every C stream, the standard C++ streams and every std::filebuf, so that no fork of this process
/// writes their buffers again. It skips the file buffers if the process has other threads.
void flush_all_streams();

}  // namespace sooner
