// Finds the files of CHECK_SNAPSHOT that no test uses any more.
#pragma once

#include <set>

#include "lib/runner/events.hpp"

namespace sooner {

class UnusedSnapshots final : public Listener {
 public:
  /// `tests` must be all tests of their binaries, and must outlive this object.
  explicit UnusedSnapshots(const Selection& tests) : tests_(tests) {}

  void on(const TestFinished& result) override;

  /// Returns a note that names the unused files, if there are any. A test that has not passed may use any of
  /// its own, and another binary may use those of another source file.
  [[nodiscard]] std::optional<std::string> format_note() const;

 private:
  const Selection& tests_;
  std::set<std::string> used_paths_;
  Selection unfinished_tests_;
};

}  // namespace sooner
