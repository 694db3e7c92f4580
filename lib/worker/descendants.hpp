// The processes that a worker's tests start. Those whose parents have exited are children of the fork server,
// which reaps them as init would.
#pragma once

#include <sys/types.h>

#include <span>
#include <string>
#include <vector>

#include "lib/process/unique_fd.hpp"

namespace sooner {

class Descendants {
 public:
  Descendants();

  /// Returns the children of this process, and the orphans that the fork server has adopted.
  [[nodiscard]] std::vector<pid_t> list() const;

  /// Kills the descendants that are not in `excluded`, and returns the names of the ones that were still
  /// running. A fork of this program that is still running first gets a grace period, since it may be about
  /// to fail a check.
  [[nodiscard]] std::vector<std::string> kill_all_except(std::span<const pid_t> excluded) const;

 private:
  UniqueFd fork_server_children_;
};

}  // namespace sooner
