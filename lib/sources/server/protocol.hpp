// What `sooner run` and a test server send each other, in the format of codec.hpp. A test server is a process
// of a test program that lists its tests, or runs those that it is sent on one worker of its own.
//
// The runner sends a ServerConfig, and then ServerRequests. The server sends a Handshake, and then one
// Listing or any number of ServerResponses.
#pragma once

#include "lib/common/codec.hpp"
#include "lib/runner/test_catalog.hpp"
#include "lib/runner/worker.hpp"

/// A binary that speaks this protocol has a section of this name. Change it with any encoded type.
#define SOONER_PROTOCOL_SECTION "sooner_protocol_2"

namespace sooner {

struct ServerConfig {
  bool requests_listing = false;
  /// The history in which the server stores its impact analysis. Empty for no analysis.
  std::string impact_history = {};
  /// Whether it may write to that history.
  bool may_record = false;
  /// The analysis is for --changed-first, so it must not change which process runs a test.
  bool is_for_order_only = false;
  WorkerSettings settings = {};
  // These two are the arguments of apply_overrides.
  std::vector<Override> overrides = {};
  std::string name_prefix = {};
  auto tie_fields() {
    return std::tie(requests_listing, impact_history, may_record, is_for_order_only, settings, overrides,
                    name_prefix);
  }
};

struct Handshake {
  /// From hash_test_names.
  std::uint64_t tree_hash = 0;
  std::string build_identity = {};
  auto tie_fields() { return std::tie(tree_hash, build_identity); }
};

struct ServerRequest {
  /// Each is the member of Worker with that name.
  enum class Kind { start, cancel_pending_tests, request_shutdown, kill_process };

  Kind kind = Kind::start;
  /// For `start`: the TestInfo::index_in_program of each test.
  std::vector<std::uint32_t> batch = {};
  BatchOptions options = {};
  auto tie_fields() { return std::tie(kind, batch, options); }
};

struct ServerResponse {
  std::vector<WorkerEvent> events;
  /// The worker has done all that it will of its batch.
  bool is_idle = false;
  auto tie_fields() { return std::tie(events, is_idle); }
};

struct Listing {
  /// One declaration, which stands for all its rows.
  struct Entry {
    TestDeclaration declaration;
    std::uint32_t metadata_index = 0;
    std::uint32_t index_in_program = 0;
    /// Empty if it has no one-time hooks.
    std::string_view fixture_name;
    /// Tells apart two fixtures of one name.
    std::uint32_t fixture_index = 0;
    bool is_external = false;
    auto tie_fields() {
      return std::tie(declaration, metadata_index, index_in_program, fixture_name, fixture_index,
                      is_external);
    }
  };

  std::vector<Entry> entries;
  std::vector<TestMetadata> metadata;
  // These two are as in ProgramInfo.
  bool is_serial_by_default = false;
  std::vector<std::string> change_reasons;
  std::vector<std::string> startup_failures;
  auto tie_fields() {
    return std::tie(entries, metadata, is_serial_by_default, change_reasons, startup_failures);
  }
};

/// Describes the tests of `catalog`, which are of one program, other than those that are filtered out.
Listing make_listing(const TestCatalog& catalog);

/// Adds the tests of `listing` to `catalog`, with the prefix of the program of `origin` before their names.
/// They refer to `listing`. Throws std::out_of_range if it is inconsistent.
void add_listed_tests(const Listing& listing, const TestOrigin& origin, TestCatalog& catalog);

/// As `decode`, but throws std::runtime_error if `bytes` is not a Message.
template <class Message>
Message decode_message(std::string_view bytes) {
  std::optional<Message> message = decode<Message>(bytes);
  if (!message) throw std::runtime_error("sent an invalid message");
  return std::move(*message);
}

}  // namespace sooner
