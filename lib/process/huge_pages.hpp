#pragma once

namespace sooner {

/// Asks the kernel to back this process's private, anonymous memory with huge pages, which it may refuse. A
/// fork copies an entry for each page, so it then takes a small fraction of the time. The memory is no longer
/// shared with the parent.
void collapse_to_huge_pages();

}  // namespace sooner
