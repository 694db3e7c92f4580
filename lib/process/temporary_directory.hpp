#pragma once

#include <string>

namespace sooner {

/// Owns a new directory in TMPDIR, and removes it with its content.
class TemporaryDirectory {
 public:
  /// Throws std::system_error if the directory cannot be created.
  TemporaryDirectory();
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory();

  /// Returns an absolute path with no symbolic link.
  [[nodiscard]] const std::string& get_path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace sooner
