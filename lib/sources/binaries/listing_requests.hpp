// Asks test binaries for their listings.
#pragma once

#include <expected>

#include "lib/sources/server/served_program.hpp"

namespace sooner {

struct ListingReply {
  Handshake handshake;
  /// An encoded Listing.
  std::string listing;
};

/// Returns the reply of each of `programs`, or a message that says why it gave none. At most `job_count` run
/// at a time. Each is sent `config`, with its own impact_history.
std::vector<std::expected<ListingReply, std::string>> request_listings(
    std::span<const ServedProgram* const> programs, const ServerConfig& config, std::size_t job_count);

}  // namespace sooner
