// The tests of the running program.
#pragma once

#include <sooner/source.hpp>

#include "lib/app/plan.hpp"
#include "lib/runner/source.hpp"
#include "lib/runtime/test_tree.hpp"

namespace sooner {

/// A source, with its tests listed.
struct LoadedSource {
  /// Throws UsageError if the tests are invalid.
  LoadedSource(std::unique_ptr<Source> listed, const TestTree* tree);

  std::unique_ptr<Source> source;
  TestCatalog catalog;
  /// Set if the tests are in this process, so that impact analysis can examine their code.
  const TestTree* local_tree;
};

/// Closes the registry, and builds the tree on the first call. Throws UsageError.
const TestTree& get_or_build_tree();

/// Returns the source of that tree. `host` may be null. The result is never destroyed.
LoadedSource& load_this_binary(const source::Host* host);

/// Returns the facts of this process, for the program `program_name`.
Invocation describe_invocation(const std::string& program_name, CommandKind kind);

/// If a runner has started this process in a ChildMode, does that job and exits.
void dispatch_child_mode();

}  // namespace sooner
