#include "lib/impact/trace_session.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cstring>

#include "lib/impact/hooks.hpp"
#include "lib/impact/patches.hpp"
#include "lib/impact/sanitizer_settings.hpp"
#include "lib/impact/symbol_names.hpp"
#include "lib/process/child_mode.hpp"
#include "lib/process/children.hpp"
#include "lib/process/current_process.hpp"
#include "lib/process/output_capture.hpp"
#include "lib/process/subprocess.hpp"
#include "lib/process/wait_status.hpp"

namespace sooner::impact {
namespace {

using Entry = Snapshot::Entry;

Trace* inherited_trace = nullptr;

void install_tracing(Trace& trace, Trace::Mark mark) {
  trace.is_installed = patch_functions(trace, mark) && hook_library_calls(trace);
}

void install_inherited_trace(int /*argc*/, char** /*argv*/, char** environment) {
  const int file = take_trace_descriptor(environment);
  if (file < 0) return;
  void* const memory = mmap(nullptr, sizeof(Trace), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (memory == MAP_FAILED) return;
  close(file);
  inherited_trace = static_cast<Trace*>(memory);
  install_tracing(*inherited_trace, Trace::by_worker);
}

// The loader calls this before the static initialisers of any module.
[[gnu::used, gnu::section(".preinit_array")]] constinit auto preinit_entry = install_inherited_trace;

}  // namespace

TraceSession::TraceSession(const Snapshot& snapshot, const SymbolSet& ignored, bool is_file_backed)
    : snapshot_(snapshot), trace_(is_file_backed) {
  if (snapshot.modules.size() >= trace_->modules.size())
    throw std::runtime_error("it has too many libraries");
  std::vector<bool> is_ignored(snapshot.symbol_id_count);
  for (const SymbolId symbol_id : ignored.get_ids()) is_ignored.at(symbol_id) = true;
  for (std::size_t i = 0; i < snapshot.modules.size(); ++i)
    trace_->modules[i].module_name = hash(snapshot.modules[i]);
  auto patch = trace_->patches.begin();
  for (const Entry& entry : snapshot.entries) {
    if ((entry.flags & Entry::opaque) != 0) opaque_symbols_.push_back(entry.symbol_id);
    if ((entry.flags & Entry::traced) == 0 || is_ignored[entry.symbol_id]) continue;
    *patch = {static_cast<std::uint32_t>(entry.address + entry.patch_offset), entry.symbol_id};
    ++patch;
    ++trace_->modules[entry.module].count;
  }
}

void TraceSession::install_in_fork_server() const { install_tracing(*trace_, Trace::by_fork_server); }

std::optional<Observation> TraceSession::read_observation(InputTracker& input_tracker,
                                                          std::string_view worker_directory) const {
  if (!trace_->is_installed) return std::nullopt;
  ObservedInputs observed = input_tracker.resolve_accesses(trace_->get_accesses(), worker_directory);
  std::erase_if(observed.inputs, [](const Input& input) {
    return input.kind == Access::Kind::variable && is_googletest_setting(input.name);
  });
  if (std::ranges::any_of(opaque_symbols_,
                          [&](SymbolId symbol_id) { return trace_->executed[symbol_id] != 0; }))
    observed.untracked_reason = "bypasses the C library for system calls, files or the environment";
  return Observation{SymbolSet::from_flags(std::span(trace_->executed).first(snapshot_.symbol_id_count)),
                     {.pending_run_reason = observed.modified_input_path.empty()
                                                ? ""
                                                : observed.modified_input_path + " changed after it was read",
                      .untracked_reason = std::move(observed.untracked_reason),
                      .is_concurrent = trace_->is_concurrent,
                      .inputs = std::move(observed.inputs)}};
}

Observation probe_startup(const Snapshot& snapshot, InputTracker& input_tracker) {
  const TraceSession session(snapshot, {}, true);
  Trace& trace = session.get_trace();
  trace.is_probe = true;
  trace.executed[snapshot.startup] = Trace::by_worker;
  // The probe may block indefinitely on a resource that this process holds.
  const unsigned timeout_seconds = 10 + 5 * std::clock() / CLOCKS_PER_SEC;
  const std::vector<pid_t> existing_children = list_children();
  set_child_subreaper();
  const ProcessOutcome outcome = run_in_child([&] {
    redirect_stdin_to_null();
    const std::vector<std::string> environment = get_initial_environment();
    clearenv();
    for (const std::string& entry : environment) putenv(const_cast<char*>(entry.c_str()));
    export_child_request({.mode = ChildMode::startup_probe, .trace_descriptor = session.get_descriptor()});
    alarm(timeout_seconds);
    reexecute_program({});
    return "";
  });
  kill_children(existing_children);
  set_child_subreaper(false);

  Observation observation = session.read_observation(input_tracker, "")
                                .value_or(Observation{{}, {.untracked_reason = "cannot be patched"}});
  observation.symbol_ids.add(snapshot.startup);
  if (!trace.has_declared_tests && observation.record.untracked_reason.empty())
    observation.record.untracked_reason =
        format_wait_status((outcome ? *outcome : outcome.error().partial_result).wait_status) +
        " when it was started a second time";
  observation.record.inputs.push_back(input_tracker.capture_input(Access::Kind::arguments, ""));
  for (Input& input : list_sanitizer_inputs(input_tracker))
    observation.record.inputs.push_back(std::move(input));
  return observation;
}

bool is_probe() { return inherited_trace != nullptr && inherited_trace->is_probe; }

void end_probe() {
  inherited_trace->has_declared_tests = true;
  _exit(0);
}

}  // namespace sooner::impact
