// Turns --report flags into listeners.
#pragma once

#include "lib/report/reporters.hpp"

namespace sooner {

/// Returns the names of the report formats, separated by commas.
std::string list_report_formats();

/// Returns whether `request`, a value of --report, needs stdout for itself. It may be called before static
/// initializers run.
bool needs_exclusive_stdout(std::string_view request);

/// Returns the format of the report that gets stdout: the one in `requests` that names no file, or `console`.
std::string_view get_stdout_format(const std::vector<std::string>& requests, const std::string& console);

/// Opens the destination of `request`, which is FORMAT or FORMAT:FILE. Throws UsageError.
OutputStream open_report_stream(const std::string& request);

/// Throws UsageError unless `request` is FORMAT or FORMAT:FILE.
void check_report_request(const std::string& request);

/// Removes each file named in `request_texts` that contains an earlier report, so that a run that is then
/// rejected leaves none. Throws UsageError if a request is invalid or names one of `protected_paths`.
void remove_stale_reports(const std::vector<std::string>& request_texts,
                          const std::vector<std::string>& protected_paths);

/// Returns a listener for each of `request_texts`, which are FORMAT or FORMAT:FILE, and one for the console
/// unless a request uses stdout. Throws UsageError if a request is invalid, a file is not writable, or two
/// requests have the same destination.
std::vector<std::unique_ptr<Listener>> open_reports(const std::vector<std::string>& request_texts,
                                                    const Selection& tests, const ReportSettings& settings);

}  // namespace sooner
