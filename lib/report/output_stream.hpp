// The destination of a report: stdout or a file.
#pragma once

#include <cstdio>
#include <memory>
#include <string>

namespace sooner {

class OutputStream {
 public:
  /// Returns stdout, shared with all other output of this process.
  static OutputStream share_stdout();
  /// Returns stdout for exclusive use. All other output to stdout is redirected to stderr from now on.
  static OutputStream take_stdout();
  /// Creates or truncates `path`, and creates its directory. Throws UsageError with the path and the reason
  /// if it cannot be opened.
  static OutputStream open_file(const std::string& path);
  /// As open_file, but a regular file does not exist at `path` until `publish`, so that no consumer reads a
  /// partial or stale report.
  static OutputStream open_atomic_file(const std::string& path);

  /// Buffers `text`. An error is thrown by the next `flush`.
  void write(std::string_view text);
  /// Writes out the buffer, and renames an atomic file to its path unless output was lost. An error is thrown
  /// by the next `flush`.
  void publish();
  /// Writes out the buffer. Throws std::runtime_error if any output so far has been lost.
  void flush();

  [[nodiscard]] bool is_terminal() const;

 private:
  OutputStream(std::FILE* stream, std::string name);

  std::unique_ptr<std::FILE, void (*)(std::FILE*)> stream_;
  std::string name_;
  /// The path of an atomic file before `publish`. It is empty for any other stream.
  std::string temporary_path_;
  /// The errno value of the first failed operation, or 0.
  int error_ = 0;
};

}  // namespace sooner
