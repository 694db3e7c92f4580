#include "lib/app/this_binary.hpp"

#include <filesystem>

#include "lib/app/early_output.hpp"
#include "lib/app/server_mode.hpp"
#include "lib/googletest/missing_adapter.hpp"
#include "lib/impact/trace_session.hpp"
#include "lib/process/current_process.hpp"
#include "lib/runner/text.hpp"
#include "lib/sources/googletest/googletest_source.hpp"
#include "lib/worker/worker_main.hpp"

namespace sooner {

LoadedSource::LoadedSource(std::unique_ptr<Source> listed, const TestTree* tree)
    : source(std::move(listed)), local_tree(tree) {
  source->list_tests(catalog);
  catalog.check_unique_names();
}

const TestTree& get_or_build_tree() {
  // It is never destroyed, because it owns the rows of the tests.
  static TestTree& tree = *new TestTree;
  Registry& registry = get_registry();
  if (registry.is_closed) return tree;
  const ExternalRegistry& external = get_external_registry();
  if (!external.is_hosted) check_googletest_adapter();
  if (!registry.tests.empty())
    tree.after_user_code = make_googletest_failure_check(external.has_reported_failure);
  // An assertion may also have failed in a static initializer.
  if (tree.after_user_code && !external.is_hosted) tree.after_user_code();
  registry.is_closed = true;
  build_tree(registry, tree);
  append_external_tests(external, tree);
  return tree;
}

LoadedSource& load_this_binary(const source::Host* host) {
  // This pointer keeps the object reachable for a leak checker.
  static LoadedSource* loaded = nullptr;
  if (loaded != nullptr) return *loaded;
  const TestTree& tree = get_or_build_tree();
  const ExternalRegistry& external = get_external_registry();
  if (external.is_hosted || !external.tests.empty()) {
    loaded = new LoadedSource(std::make_unique<GoogleTestSource>(tree, external, host), &tree);
  } else {
    loaded = new LoadedSource(std::make_unique<TreeSource>(tree), &tree);
  }
  return *loaded;
}

Invocation describe_invocation(const std::string& program_name, CommandKind kind) {
  const bool is_run_command = kind == CommandKind::run_command;
  std::error_code ignored;
  return {.kind = kind,
          .command = is_run_command ? "sooner run" : quote_shell_argument(program_name),
          .executable_path = std::filesystem::read_symlink("/proc/self/exe", ignored),
          .is_under_debugger = !is_run_command && is_under_debugger()};
}

void dispatch_child_mode() {
  restore_stdout();
  const ChildRequest request = take_child_request();
  switch (request.mode) {
    case ChildMode::none: break;
    case ChildMode::worker: resume_worker(get_or_build_tree(), request);
    case ChildMode::test_server: run_server_mode(load_this_binary(nullptr), request.descriptors.front());
    case ChildMode::startup_probe:
      // A program that the probe has started inherits its mode, but not its trace.
      if (!impact::is_probe()) break;
      get_or_build_tree();
      impact::end_probe();
  }
}

}  // namespace sooner
