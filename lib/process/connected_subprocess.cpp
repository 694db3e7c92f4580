#include "lib/process/connected_subprocess.hpp"

#include <cstdio>

#include "lib/process/signals.hpp"

namespace sooner {

ConnectedSubprocess::ConnectedSubprocess(const std::function<void(MessageSocket)>& function,
                                         bool captures_output) {
  auto [parent_end, child_end] = create_socket_pair();
  const auto run_child = [&] {
    parent_end = UniqueFd();
    InterruptGuard::restore_handlers();
    redirect_stdin_to_null();
    if (captures_output) capture_.redirect_output();
    try {
      function(MessageSocket(std::move(child_end)));
    } catch (const std::exception& error) {
      std::fprintf(stderr, "It %s.\n", error.what());
    }
    _exit(1);
  };
  child_ = ChildProcess::start(run_child, {.allows_core_dump = true});
  socket_ = MessageSocket(std::move(parent_end));
}

std::optional<int> ConnectedSubprocess::poll() {
  capture_.get_drain().drain();
  return child_.poll();
}

}  // namespace sooner
