// Readers that load past runs for `sooner replay`.
#pragma once

#include "scheduler/replay.hpp"

namespace sooner {

/// Reads the runs in the history at `path`. Signatures exclude recorded items, because the history stores
/// only their latest values. Throws HistoryError if the history cannot be read.
ReplayDataset read_history_recording(const std::string& path);

/// Reads the runs in the CSV file at `path`, which may be gzipped. Throws UsageError if the file cannot be
/// read, or with the line number of a malformed row.
ReplayDataset read_csv_recording(const std::string& path);

}  // namespace sooner
