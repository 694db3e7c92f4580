#include "lib/weave/verdict_calls.hpp"

#include <set>

#include "lib/runtime/text.hpp"
#include "lib/weave/code_index.hpp"
#include "lib/weave/execution.hpp"

namespace sooner::weave {
namespace {

/// Records `branch` in `calls`. Returns whether its callee must be searched too.
bool record_call(const Branch& branch, VerdictCalls& calls) {
  const std::string_view name = branch.callee_name;
  calls.has_check |= name.starts_with("_ZN6sooner6detail11begin_check");
  calls.has_failure |=
      name == "abort" ||
      starts_with_any(name, {"_ZN6sooner6detail8end_test", "_ZN6sooner6detail13end_test_with",
                             "__assert_fail", "__cxa_throw", "_ZN7testing8internal12AssertHelper"});
  // The standard library throws only on errors of its own.
  return branch.callee && !branch.callee->image->is_system_library &&
         !starts_with_any(name,
                          {"_ZSt", "_ZNSt", "_ZNKSt", "_ZN9__gnu_cxx", "_ZN6sooner", "_ZNK6sooner", "__"}) &&
         !is_sooner_code(
             reinterpret_cast<const void*>(branch.callee->image->module.base + branch.callee->address));
}

VerdictCalls search_from(const char* start) {
  CodeIndex& index = CodeIndex::get();
  VerdictCalls calls;
  std::set<const Branch*> visited;
  for (std::vector pending{start}; !pending.empty();) {
    const char* const code = pending.back();
    pending.pop_back();
    const std::optional<Function> function = index.find_function(code);
    if (!function) continue;
    const auto* const base = reinterpret_cast<const char*>(function->image->module.base);
    const std::map<Address, Branch>& branches = index.inspect(*function).branches;
    for (auto entry = branches.lower_bound(code - base); entry != branches.end(); ++entry) {
      const Branch& branch = entry->second;
      if (!visited.insert(&branch).second) break;
      if (branch.target) pending.push_back(base + *branch.target);
      if (record_call(branch, calls) && branch.callee)
        pending.push_back(
            reinterpret_cast<const char*>(branch.callee->image->module.base + branch.callee->address));
      if (!branch.may_fall_through) break;
    }
  }
  return calls;
}

}  // namespace

VerdictCalls find_verdict_calls(const void* return_address) {
  static auto& cache = *new absl::flat_hash_map<const void*, VerdictCalls>;
  const auto [entry, is_new] = cache.try_emplace(return_address);
  try {
    if (is_new) entry->second = search_from(static_cast<const char*>(return_address));
  } catch (const std::runtime_error&) {
    // check_instrumentation reports the error.
    return {};
  }
  return entry->second;
}

bool may_reach_verdict(const Thread& thread) {
  const auto has_verdict_call = [](const void* return_address) {
    const VerdictCalls calls = find_verdict_calls(return_address);
    return calls.has_check || calls.has_failure;
  };
  for (std::uint32_t call = thread.location.call; call != 0; call = execution->calls[call].caller) {
    if (has_verdict_call(execution->calls[call].return_address)) return true;
  }
  return has_verdict_call(thread.caller);
}

}  // namespace sooner::weave
