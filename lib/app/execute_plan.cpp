#include "lib/app/execute_plan.hpp"

#include <fmt/format.h>

#include <cstdio>

#include "lib/app/bisect.hpp"
#include "lib/app/exclusions.hpp"
#include "lib/app/run.hpp"
#include "lib/process/stream_buffers.hpp"
#include "lib/runner/problem_list.hpp"
#include "scheduler/policies.hpp"

namespace sooner {
namespace {

std::string describe_policies() {
  std::string text;
  for (const PolicyKind& kind : get_policy_kinds()) {
    text += fmt::format("{:<13} {}{}\n", kind.name, kind.summary, text.empty() ? " (default)" : "");
    for (const Knob& knob : kind.knobs)
      text += fmt::format("    {:<24} {}\n", fmt::format("{}={}", knob.name, knob.value), knob.meaning);
  }
  return text;
}

}  // namespace

int execute_plan(const Plan& plan, const std::function<LoadedSource&()>& load_source) {
  const Action action = plan.options.action;
  if (action == Action::print_help) {
    std::fputs(plan.options.help_text.c_str(), stdout);
    return 0;
  }
  if (action == Action::list_policies) {
    print_listing(describe_policies());
    return 0;
  }

  LoadedSource& loaded = load_source();
  flush_all_streams();
  loaded.catalog.notes.append_range(apply_overrides(plan.options.overrides, loaded.catalog));
  if (plan.options.run_disabled) enable_disabled_tests(loaded.catalog);
  ProblemList problems;
  for (const std::string& path : plan.options.problem_lists)
    read_problem_list(path, loaded.catalog, problems);
  std::vector<std::string> warnings = loaded.catalog.notes;
  warnings.append_range(describe_unmatched_exclusions(loaded.catalog, plan.filter));
  if (action != Action::run) {
    for (const std::string& warning : warnings)
      std::fprintf(stderr, "sooner: %s\n", escape_control_characters(warning).c_str());
  }
  if (action == Action::bisect) return bisect(plan, loaded, problems.reasons);

  Run run(plan, loaded, std::move(problems.reasons));
  if (action != Action::run) {
    run.print_order();
    return 0;
  }
  std::vector<std::string> notes = plan.notes;
  notes.append_range(problems.stale_entries);
  notes.append_range(warnings);
  return run.execute(std::move(notes));
}

}  // namespace sooner
