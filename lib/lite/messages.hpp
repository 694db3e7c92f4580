// What a lite binary tells `sooner run`. Messages are frames in stdout, between the output of the tests,
// since that is the one channel that every emulator passes on. Each line of stdin is the index of a test to
// run.
#pragma once

#include "lib/runtime/metadata.hpp"
#include "lib/runtime/test_events.hpp"

namespace sooner::lite {

/// A frame is this marker, a Message in hexadecimal digits, and a newline. `sooner run` also recognizes the
/// file of a lite binary by the marker.
constexpr std::string_view frame_marker = "\036sooner-lite-1:";

constexpr std::string_view list_flag = "--sooner-list";
constexpr std::string_view serve_flag = "--sooner-serve";

struct TestDeclared {
  TestDeclaration declaration;
  TestMetadata metadata;
  /// The index of the test's fixture plus 1 if it has one-time hooks, and otherwise 0.
  std::size_t shared_fixture = 0;
  auto tie_fields() { return std::tie(declaration, metadata, shared_fixture); }
};

/// It follows the declarations of a listing, and is the first message of a process that runs tests.
struct ProgramStarted {
  /// A hash of the names of all tests.
  std::uint64_t tree_hash = 0;
  std::vector<std::string> startup_failures = {};
  auto tie_fields() { return std::tie(tree_hash, startup_failures); }
};

/// The one-time hooks before a test are over.
struct TestStarted {
  /// The test's index, which the runner compares with its request.
  std::size_t index = 0;
  auto tie_fields() { return std::tie(index); }
};

struct TestCompleted {
  Duration duration{};
  Duration set_up_duration{};
  std::uint32_t failed_check_count = 0;
  /// A test may redirect stdout, and so hide the events that this summarizes.
  bool has_problem = false;
  auto tie_fields() { return std::tie(duration, set_up_duration, failed_check_count, has_problem); }
};

using Message = std::variant<TestDeclared, ProgramStarted, TestStarted, TestCompleted, EventRecord>;

}  // namespace sooner::lite
