// Removes the reports of an earlier run, so that none is read as the result of a run that is rejected.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace sooner {

/// Whether a file that starts with `prefix` is a report that sooner has written, in any format.
bool is_sooner_report(std::string_view prefix);

/// Whether both paths are non-empty and name one file, which need not exist.
bool is_same_file(const std::string& first, const std::string& second);

/// Removes the file at `path` if it is a report that sooner has written. A report behind a symbolic link, or
/// in a read-only directory, is truncated instead.
void remove_sooner_report(const std::string& path);

/// If an exception leaves its scope, removes the reports that the command would have written. It finds them
/// without the flag parser, which stops at the first error.
class StaleReportGuard {
 public:
  enum class Sources { arguments, arguments_and_environment };

  StaleReportGuard(std::span<const std::string> arguments, Sources sources);
  StaleReportGuard(const StaleReportGuard&) = delete;
  ~StaleReportGuard();

 private:
  void remove_reports() const;

  std::vector<std::string> arguments_;
  int exception_count_;
  // These variables are read at construction, because prepare_environment unsets them.
  std::string report_variable_;
  std::string config_variable_;
  std::string timings_variable_;
  std::string bazel_report_path_;
};

}  // namespace sooner
