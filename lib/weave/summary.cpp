#include "lib/weave/summary.hpp"

#include <fmt/format.h>

#include "lib/runtime/text.hpp"

namespace sooner::weave {
namespace {

std::string format_coverage(const Search& search, detail::Mode mode) {
  const std::string count = format_count(search.schedules, "schedule");
  if (search.has_enumerated && !search.has_loop(LoopRecord::Kind::unbounded))
    return "exhausted all orders in " + count;
  if (search.has_enumerated) return "did not exhaust the orders: it ran " + count;
  if (mode != detail::Mode::sweep)
    return fmt::format("did not exhaust the orders: it ran {}, and sampled {} of them", count,
                       search.sampled_count);
  return search.has_swept ? fmt::format("swept each step in {}, which does not exhaust the orders", count)
                          : fmt::format("reached its budget after {}, before the end of the sweep", count);
}

}  // namespace

std::string format_summary(const Search& search, detail::Mode mode, const Options& options,
                           bool is_isolated) {
  std::string text = "weave " + format_coverage(search, mode);
  text += options.stale_reads == 0 ? ", under sequential consistency, with no stale reads"
                                   : ", under the C++ memory model, with at most " +
                                         format_count(options.stale_reads, "stale read");
  if (search.has_loop(LoopRecord::Kind::unbounded))
    text += fmt::format(
        ". A waiting loop neither ended nor repeated a state in {} steps, so {}", options.steps,
        search.has_enumerated ? "only the orders in which it runs longer remain" : "it was cut short");
  if (search.has_loop(LoopRecord::Kind::lengthy))
    text += fmt::format(". A loop of over {} iterations was preempted only near its start and at its end",
                        SpinDetector::raised_limit);
  if (search.has_diverged)
    text += ". The scenario is nondeterministic: the same choices led to different steps";
  if (is_isolated)
    text +=
        ". The scenario modifies and depends on persistent variables, so schedules ran in separate processes";
  return text + '.';
}

}  // namespace sooner::weave
