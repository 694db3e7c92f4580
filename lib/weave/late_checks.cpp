#include "lib/weave/late_checks.hpp"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include "lib/runtime/check_site.hpp"
#include "lib/runtime/checks.hpp"
#include "lib/runtime/test_context.hpp"
#include "lib/symbols/backtrace.hpp"
#include "lib/weave/code_index.hpp"
#include "lib/weave/symbolization.hpp"
#include "lib/weave/verdict_calls.hpp"

namespace sooner::weave {
namespace {

struct GuardedWord {
  std::uint64_t mask = 0;
  /// The value after the scenario. Another one means that uninstrumented code has reused the memory.
  std::uint64_t value = 0;
};

struct GuardedRead {
  std::uintptr_t address;
  /// Empty if the read was part of a check.
  std::string backtrace;
};

struct Guard {
  /// The start time of the attempt that ran the scenario.
  std::int64_t attempt = 0;
  absl::flat_hash_map<std::uintptr_t, GuardedWord> words;
  /// The first read by each instruction since the last check.
  absl::flat_hash_map<const void*, GuardedRead> reads;
};

/// Returns the guard, which is emptied once its attempt has ended.
Guard& get_guard() {
  static Guard& guard = *new Guard;
  const TestContext& context = get_test_context();
  const std::int64_t attempt = context.sink != nullptr ? context.progress->step_start_time.load() : 0;
  if (guard.attempt != attempt) guard = {attempt, {}, {}};
  has_guarded_variables = !guard.words.empty();
  return guard;
}

bool is_destructor(const Frame& frame) { return simplify_symbol_name(frame.function).contains('~'); }

void refuse_guarded_reads() {
  for (const auto& [code, read] : std::exchange(get_guard().reads, {})) {
    if (std::ranges::any_of(symbolize_backtrace(read.backtrace, is_destructor), is_destructor)) continue;
    const std::string name = find_variable_name(reinterpret_cast<const void*>(read.address));
    const std::string message = fmt::format(
        "This check is after a weave scenario and depends on {}, which may have another value after each "
        "schedule. Move the check into the scenario.",
        name.empty() ? "a variable" : name);
    const detail::CheckSite site = get_open_check();
    record_event(ProblemFound{ProblemKind::error, message,
                              site != nullptr ? get_site_location(site) : SourceLocation()});
    return;
  }
}

void record_guarded_read(Guard& guard, std::uintptr_t address, const void* caller) {
  const auto [entry, is_new] = guard.reads.try_emplace(caller, address);
  std::array<char, 8192> buffer{};
  if (get_open_check() != nullptr) {
    entry->second.backtrace.clear();
  } else if (is_new) {
    entry->second.backtrace = capture_backtrace(buffer, false);
  }
  // Code that calls FAIL or throws only under a condition may never reach a check.
  if (is_new && get_open_check() == nullptr && find_verdict_calls(caller).has_failure) {
    refuse_guarded_reads();
  } else {
    call_on_next_check(refuse_guarded_reads);
  }
}

}  // namespace

constinit thread_local bool has_guarded_variables = false;

void guard_variables(std::span<const WordPart> parts) {
  if (parts.empty()) return;
  Guard& guard = get_guard();
  for (const WordPart& part : parts) {
    if (!part.is_mapped()) continue;
    GuardedWord& word = guard.words[part.address];
    word = {word.mask | part.mask, part.load()};
  }
  has_guarded_variables = true;
}

void guard_live_blocks(const Heap& heap) {
  std::vector<WordPart> parts;
  for (const Heap::Block& block : heap.get_blocks()) {
    if (!block.is_freed)
      WordPart::for_each(block.start, block.size, [&](WordPart part) { parts.push_back(part); });
  }
  guard_variables(parts);
}

void forget_guarded_reads() {
  if (has_guarded_variables) get_guard().reads.clear();
}

void check_guarded_access(std::uintptr_t address, std::size_t size, bool writes, const void* caller) {
  Guard& guard = get_guard();
  WordPart::for_each(address, size, [&](WordPart part) {
    const auto entry = guard.words.find(part.address);
    if (entry == guard.words.end() || (entry->second.mask & part.mask) == 0) return;
    GuardedWord& word = entry->second;
    const bool is_unchanged = ((part.load() ^ word.value) & part.mask) == 0;
    if (is_unchanged && (!writes || may_read_before_write(caller)))
      record_guarded_read(guard, address, caller);
    if (writes || !is_unchanged) word.mask &= ~part.mask;
  });
}

}  // namespace sooner::weave
