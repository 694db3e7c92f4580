#include "lib/weave/trace_format.hpp"

#include <fmt/format.h>

#include <map>
#include <ranges>

#include "lib/runtime/test_context.hpp"
#include "lib/runtime/text.hpp"
#include "lib/weave/breakpoints.hpp"
#include "lib/weave/symbolization.hpp"

namespace sooner::weave {
namespace {

std::string format_thread_name(ThreadId thread) {
  return thread == 0 ? "main" : fmt::format("thread {}", thread);
}

bool is_lock(Action action) { return action >= Action::lock && action <= Action::unlock; }

class TraceFormatter {
 public:
  explicit TraceFormatter(const Execution& schedule) : schedule_(schedule) {}

  std::string format_trace() {
    // Format the steps first, so that objects are numbered in order of first use.
    const std::string table = format_step_table();
    return (schedule_.failure ? format_failure(*schedule_.failure) : "") + table + format_deviations();
  }

 private:
  struct Row {
    ThreadId thread;
    std::string location;
    std::string description;
    std::size_t repeat_count = 1;
  };

  /// Returns the variable name of `object`, or a numbered name derived from `action`. Addresses are not
  /// printed, because they would differ in a replay.
  std::string get_object_name(const Object* object, Action action) {
    const auto [entry, is_new] = names_.try_emplace(object);
    if (is_new) {
      const char* kind = is_lock(action)                                      ? "mutex"
                         : action <= Action::update                           ? "atomic"
                         : action >= Action::wait && action <= Action::notify ? "condition"
                                                                              : "object";
      const std::string variable = find_variable_name(object->address);
      const bool is_plain = !variable.empty() && !variable.starts_with("std::") && ++counts_[variable] == 1;
      entry->second = is_plain ? variable : fmt::format("{} {}", kind, ++counts_[kind]);
    }
    return entry->second;
  }

  static std::string format_atomic_value(std::int64_t value) {
    return looks_like_pointer(value) ? fmt::format("0x..{:03x}", value & 0xfff) : std::to_string(value);
  }

  /// Returns the description of `step`, or an empty string if the table omits the step.
  std::string format_operation(const Step& step) {
    const auto get_name = [&] { return get_object_name(step.object, step.action); };
    const char* failure = step.has_failed ? " fails" : "";
    switch (step.action) {
      case Action::load: return fmt::format("load {}: {}", get_name(), format_atomic_value(step.before));
      case Action::store: return fmt::format("store {}: {}", get_name(), format_atomic_value(step.after));
      case Action::update:
        return step.has_failed
                   ? fmt::format("compare {} fails: {}", get_name(), format_atomic_value(step.before))
                   : fmt::format("update {}: {} -> {}", get_name(), format_atomic_value(step.before),
                                 format_atomic_value(step.after));
      case Action::lock:
      case Action::try_lock: return fmt::format("lock {}{}", get_name(), failure);
      case Action::lock_shared: return fmt::format("share {}{}", get_name(), failure);
      case Action::unlock: return "unlock " + get_name();
      case Action::wait:
        return fmt::format("wait on {}{}", get_name(), step.has_failed ? ", wake spuriously" : "");
      case Action::wake: return step.has_failed ? "time out" : "wake up";
      case Action::notify:
        return fmt::format("notify {}: {}", get_name(),
                           step.after == 0 ? "no waiters" : fmt::format("wakes {}", step.after));
      case Action::join: return "join " + format_thread_name(static_cast<ThreadId>(step.after));
      case Action::sleep: return "sleep";
      case Action::take: return fmt::format("take {}{}", get_name(), failure);
      case Action::post: return "release " + get_name();
      case Action::initialise: return step.writes ? "initialise " + get_name() : "";
      case Action::arrive: return "arrive at " + get_name();
      case Action::stop: return step.has_failed ? "" : "stop at the breakpoint";
      case Action::resume: return "resume";
      default: return "";
    }
  }

  static std::string_view get_deviation_mark(Deviation deviation) {
    switch (deviation) {
      case Deviation::stale_read: return " (stale)";
      case Deviation::reordered_store: return " (reordered)";
      case Deviation::spurious_failure: return " (spurious)";
      default: return "";
    }
  }

  [[nodiscard]] std::span<const Step> get_steps_to_failure() const {
    return std::span(schedule_.steps).first(schedule_.steps_to_failure.value_or(schedule_.steps.size()));
  }

  /// Describes the store of the step `id`, or the initial value if `id` is `no_step`.
  [[nodiscard]] std::string format_store(StepId id) const {
    if (id == no_step) return "the initial value";
    const Step& step = schedule_.steps[id];
    return fmt::format("the store of {} by {} at {}", format_atomic_value(step.after),
                       format_thread_name(step.thread), format_location(schedule_, step.location, false));
  }

  /// Returns a line for each choice of the schedule that sequential consistency or a fresh heap would
  /// exclude.
  [[nodiscard]] std::string format_deviations() const {
    std::string text;
    for (const Step& step : get_steps_to_failure()) {
      if (step.deviation == Deviation::none) continue;
      text += fmt::format("{}: in {}, ", format_location(schedule_, step.location, true),
                          format_thread_name(step.thread));
      if (step.deviation == Deviation::stale_read) {
        text += fmt::format("the stale load read {}, and missed {}.\n", format_store(step.source),
                            format_store(step.missed));
      } else if (step.deviation == Deviation::reordered_store) {
        text += fmt::format("the reordered store took effect after {}, and before {}.\n",
                            format_store(step.source), format_store(step.missed));
      } else {
        text += "compare_exchange_weak failed spuriously.\n";
      }
    }
    if (const auto& block = schedule_.reused_block)
      text +=
          fmt::format("{}: {} freed a block, and a later allocation reused its address.\n",
                      format_location(schedule_, block->location, true), format_thread_name(block->thread));
    return text;
  }

  std::vector<Row> build_rows() {
    constexpr std::size_t max_steps = 20'000;
    std::vector<Row> rows;
    const std::span steps = get_steps_to_failure();
    for (const Step& step : steps.last(std::min(steps.size(), max_steps))) {
      Row row{step.thread, format_location(schedule_, step.location, false), format_operation(step)};
      if (row.description.empty()) continue;
      row.description += get_deviation_mark(step.deviation);
      const bool repeats =
          !rows.empty() && std::tie(rows.back().thread, rows.back().location, rows.back().description) ==
                               std::tie(row.thread, row.location, row.description);
      if (repeats) {
        ++rows.back().repeat_count;
      } else {
        rows.push_back(std::move(row));
      }
    }
    // A join shows nothing unless its thread goes on to another step.
    ThreadSet continuing_threads;
    for (Row& row : rows | std::views::reverse) {
      if (!row.description.starts_with("join")) continuing_threads.add(row.thread);
      if (!continuing_threads.has(row.thread)) row.repeat_count = 0;
    }
    std::erase_if(rows, [](const Row& row) { return row.repeat_count == 0; });
    return rows;
  }

  std::string format_step_table() {
    constexpr std::size_t max_rows = 40;
    constexpr std::size_t max_columns = 5;
    const std::vector<Row> all_rows = build_rows();
    const auto rows = std::span(all_rows).last(
        get_context_settings().shows_full_values ? all_rows.size() : std::min(all_rows.size(), max_rows));
    const auto format_row = [](const Row& row) {
      return fmt::format("{} {}{}", row.location, row.description,
                         row.repeat_count > 1 ? fmt::format(" ({} times)", row.repeat_count) : "");
    };
    std::map<ThreadId, std::size_t> widths;
    for (const Row& row : rows)
      widths[row.thread] =
          std::max({widths[row.thread], format_row(row).size(), format_thread_name(row.thread).size()});
    const bool has_columns = widths.size() <= max_columns;

    std::string text;
    const auto add_line = [&](const auto& format_cell) {
      std::string line = " ";
      for (const auto& [thread, width] : widths) line += fmt::format(" {:{}} |", format_cell(thread), width);
      text += line.substr(0, line.find_last_not_of(" |") + 1) + '\n';
    };
    if (has_columns && !rows.empty()) add_line(format_thread_name);
    if (rows.size() < all_rows.size())
      text += fmt::format("  ({} earlier; --full-values shows them)\n",
                          format_count(all_rows.size() - rows.size(), "step"));
    for (const Row& row : rows) {
      if (has_columns) {
        add_line([&](ThreadId thread) { return thread == row.thread ? format_row(row) : ""; });
      } else {
        text += fmt::format("  {:10} {}\n", format_thread_name(row.thread), format_row(row));
      }
    }
    return text;
  }

  std::string format_lock_holders(const Object& lock) {
    std::string text;
    lock.holders.for_each([&](ThreadId holder) {
      StepId lock_step = lock.last_step;
      while (lock_step != no_step &&
             (schedule_.steps[lock_step].thread != holder || !schedule_.steps[lock_step].writes))
        lock_step = schedule_.steps[lock_step].previous_on_object;
      text += fmt::format(", which {} {} since {}", format_thread_name(holder),
                          schedule_.get_thread(holder).is_finished ? "has ended with, and held" : "has held",
                          format_location(schedule_, schedule_.steps.at(lock_step).location, true));
    });
    return text;
  }

  std::string format_wait_state(const Thread& thread) {
    const Operation& next = thread.next;
    if (next.action == Action::join && thread.is_waiting)
      return "waits to join " + format_thread_name(thread.joined);
    if (next.action == Action::await) return "waits for a thread to reach a breakpoint";
    if (next.action == Action::proceed && next.object != nullptr) return "is stopped at a breakpoint";
    if (next.action == Action::sleep && thread.is_waiting) return "sleeps";
    if (next.action == Action::wake && thread.is_waiting) {
      std::string text = "waits to be notified on " + get_object_name(thread.awaited, next.action);
      for (StepId step = thread.awaited->last_step; step != no_step;
           step = schedule_.steps[step].previous_on_object) {
        const Step& earlier = schedule_.steps[step];
        if (earlier.action != Action::notify) continue;
        return text + fmt::format(". A lost wake-up? {} last notified it at {}",
                                  format_thread_name(earlier.thread),
                                  format_location(schedule_, earlier.location, true));
      }
      return text;
    }
    if (next.object == nullptr || is_satisfied(next.condition, next.object->state)) return "is still running";
    return "waits for " + get_object_name(next.object, next.action) + format_lock_holders(*next.object);
  }

  std::string format_live_threads() {
    std::string text;
    for (const auto& thread : schedule_.get_threads()) {
      if (!thread->is_finished)
        text += fmt::format("  {}: {} {}\n", format_location(schedule_, thread->location, true),
                            format_thread_name(thread->id), format_wait_state(*thread));
    }
    return text;
  }

  std::string format_headline(const Failure& failure) {
    const std::optional<std::string> unreached_error =
        schedule_.breakpoints != nullptr ? schedule_.breakpoints->format_unreached_error() : std::nullopt;
    const bool is_awaited = std::ranges::any_of(schedule_.get_threads(), [](const auto& thread) {
      return !thread->is_finished && thread->next.action == Action::await;
    });
    const std::string variable = find_variable_name(reinterpret_cast<const void*>(failure.address));
    switch (failure.kind) {
      case Failure::Kind::race:
        return fmt::format("Data race{}{}: neither access happens before the other.\n",
                           variable.empty() ? "" : " on ", variable);
      case Failure::Kind::freed_memory: return "Use of memory that has been freed.\n";
      case Failure::Kind::leak:
        return "Leak: this schedule does not free a block, and another leaks nothing.\n";
      case Failure::Kind::deadlock:
        return (is_awaited && unreached_error ? *unreached_error : "Deadlock: no thread is runnable.") +
               '\n' + format_live_threads();
      case Failure::Kind::endless:
        return fmt::format(
            "Endless schedule: it has not ended after {} steps. If it only needs more, raise "
            "Options::steps.\n{}",
            schedule_.limits.max_steps, format_live_threads());
      default: return failure.text + '\n';
    }
  }

  std::string format_failure(const Failure& failure) {
    std::string text = format_headline(failure);
    std::string library_scope;
    for (const auto& [thread, location, description] : failure.participants) {
      text += fmt::format("  {}: {} in {}\n", format_location(schedule_, location, true), description,
                          format_thread_name(thread));
      const SourceFrame* const frame = find_accessing_frame(schedule_, location);
      if (frame == nullptr || !frame->is_library_frame()) continue;
      text += fmt::format("    within {}, at {}:{}\n", frame->function, frame->file, frame->line);
      library_scope = frame->function.substr(0, frame->function.rfind(':') + 1);
    }
    if (failure.kind == Failure::Kind::race && !library_scope.empty())
      text +=
          fmt::format("If the library intends this race, pass the option {{.ignored_races = {{\"{}\"}}}}.\n",
                      library_scope);
    return text;
  }

  const Execution& schedule_;
  std::map<const Object*, std::string> names_;
  std::map<std::string, int> counts_;
};

}  // namespace

std::string format_failure_trace(const Execution& schedule) {
  return TraceFormatter(schedule).format_trace();
}

}  // namespace sooner::weave
