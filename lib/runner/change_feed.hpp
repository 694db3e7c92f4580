#pragma once

#include <sooner/policy.hpp>

namespace sooner {

/// An analysis, concurrent with the run, of which tests execute changed code.
class ChangeFeed {
 public:
  virtual ~ChangeFeed() = default;

  /// Starts or continues the analysis without blocking. At most one call returns impacts, which are valid for
  /// the rest of the run.
  virtual std::span<const ChangeImpact> poll_impacts() = 0;
  /// Returns whether the next test should wait for the impacts, after `started_count` tests have started. For
  /// a given `started_count`, only `poll_impacts` changes the result.
  [[nodiscard]] virtual bool should_wait(std::size_t started_count) const = 0;
};

}  // namespace sooner
