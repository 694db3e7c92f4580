#include "lib/sources/server/served_program.hpp"

#include <fmt/format.h>

#include "lib/process/wait_status.hpp"

namespace sooner {

using namespace std::chrono_literals;

Duration get_startup_timeout(const WorkerSettings& settings) {
  // A timeout that suits a short test may be too short for a program to start, and the default is too long.
  return settings.timeout == 0s ? 0s
                                : settings.scale_timeout(std::clamp<Duration>(settings.timeout, 2s, 30s));
}

std::string describe_server_failure(ConnectedSubprocess& server, std::string_view cause) {
  server.kill();
  const std::string output = server.read_output();
  return fmt::format("The program {} before it completed the request.{}{}",
                     cause.empty() ? format_wait_status(*server.poll()) : cause,
                     output.empty() ? "" : " It printed:\n", output);
}

}  // namespace sooner
