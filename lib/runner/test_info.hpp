// All that the runner knows of a test. It is plain data, and the same for every source.
#pragma once

#include "lib/runner/entry_info.hpp"
#include "lib/runtime/metadata.hpp"

namespace sooner {

/// A set of tests that can run in one process, and share its WORKER_SET_UP.
struct ProgramInfo {
  std::string name = {};
  /// What the names of its tests start with, such as "unit:". It may be empty.
  std::string name_prefix = {};
  /// Its tests were not written to run in parallel, so the run has one worker unless --jobs is given.
  bool is_serial_by_default = false;
  /// Whether it has analyzed its own changes, and records its tests.
  bool analyzes_changes = false;
  /// If so, by TestInfo::index_in_program: why a change affects the test, or an empty string.
  std::vector<std::string> change_reasons = {};
  /// Set if the program is an entry of a project, and runs whole.
  const EntryInfo* entry = nullptr;
};

/// A file that tests come from.
struct TestOrigin {
  const ProgramInfo* program = nullptr;
  /// The history stores `path` under this name, and distrusts results from before the path last changed.
  /// Empty if the history belongs to this file alone.
  std::string name = {};
  std::string path = {};
  /// The arguments of `sooner run` that select the file, quoted for a shell. Empty outside `sooner run`.
  std::string rerun_arguments = {};
  /// Whether the file lists all its tests in every run, so that one that is missing has been removed.
  bool has_complete_listing = false;
  // A CombinedSource sorts tests by these two numbers.
  std::size_t rank = 0;
  std::size_t rank_in_path = 0;
  /// If not empty, it changes whenever `path` is rebuilt, and the tests that have not run since go first.
  std::string version = {};
};

/// A one-time set-up or teardown that several tests share.
struct SharedFixture {
  std::string_view name;
};

struct TestInfo {
  /// Unique in a run, and NUL-terminated.
  std::string_view name = {};
  // The rows of a matrix or a table share these two.
  const TestDeclaration* declaration = nullptr;
  const TestMetadata* metadata = nullptr;
  const TestOrigin* origin = nullptr;
  /// Null if it has none.
  const SharedFixture* shared_fixture = nullptr;
  std::uint32_t row = 0;
  /// Its index in the TestCatalog, which is the same in every shard.
  std::uint32_t number = 0;
  /// The index by which the workers of its program know it.
  std::uint32_t index_in_program = 0;
  /// It was written for another framework, which runs tests in declared order in one process.
  bool is_external = false;
  /// That framework's own filter excludes it.
  bool is_filtered_out = false;
  /// It stands for a binary that could not list its tests, which would be named `name` + ':' + any name.
  bool is_placeholder = false;

  [[nodiscard]] const ProgramInfo* get_program() const { return origin->program; }
  [[nodiscard]] const EntryInfo* get_entry() const { return get_program()->entry; }
  /// Returns `name` without the program's prefix.
  [[nodiscard]] std::string_view get_local_name() const {
    return name.substr(get_program()->name_prefix.size());
  }
  [[nodiscard]] TestFamily get_family() const;
  [[nodiscard]] std::vector<Parameter> list_parameters() const { return metadata->list_parameters(row); }
};

/// Tests in ascending order of TestInfo::number. A TestId is an index into the Selection of a run.
using Selection = std::vector<const TestInfo*>;

/// Returns the index of `test` in `tests`, or nothing if it is not selected.
std::optional<TestId> find_test_id(const Selection& tests, const TestInfo& test);

}  // namespace sooner
