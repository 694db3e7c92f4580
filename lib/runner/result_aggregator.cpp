#include "lib/runner/result_aggregator.hpp"

#include <cstdio>

#include "lib/runner/errors.hpp"

namespace sooner {

void ResultAggregator::count(const TestFinished& event) {
  verdicts_[event.id] = event.verdict;
  ++totals_.verdict_counts[std::to_underlying(event.verdict)];
  if (event.is_flaky) ++totals_.flaky_count;
  has_unreliable_pass_ |= is_unreliable(event);
}

bool ResultAggregator::has_failures() const {
  return totals_.get_count(Verdict::failed) + totals_.get_count(Verdict::error) + totals_.run_failure_count >
         0;
}

void ResultAggregator::flush() {
  std::vector<std::string> fatal_errors;
  std::vector<std::string> non_fatal_errors;
  std::erase_if(listeners_, [&](Listener* listener) {
    try {
      listener->flush();
      return false;
    } catch (const NonFatalError& error) {
      non_fatal_errors.emplace_back(error.what());
    } catch (const std::exception& error) {
      fatal_errors.emplace_back(error.what());
    }
    return true;
  });
  for (const std::string& message : non_fatal_errors) {
    // No event may follow the summary of a report.
    if (has_finished_) {
      std::fprintf(stderr, "sooner: %s\n", message.c_str());
    } else {
      emit(NoteEmitted{message});
    }
  }
  for (const std::string& message : fatal_errors) {
    std::fprintf(stderr, "sooner: %s\n", message.c_str());
    emit(RunFailed{"in a report", message});
  }
}

int ResultAggregator::compute_exit_code(const RunEnding& ending) const {
  const std::size_t accepted_count = totals_.get_count(Verdict::passed) +
                                     totals_.get_count(Verdict::skipped) +
                                     (ending.allows_unrun_tests ? totals_.get_count(Verdict::not_run) : 0);
  if (ending.signal != 0) return get_exit_code_for_signal(ending.signal);
  if (ending.has_failed || has_failures() || accepted_count != verdicts_.size()) return 1;
  if (ending.fails_on_flaky && has_unreliable_pass_) return 1;
  return totals_.get_count(Verdict::passed) == 0 ? ending.skip_exit_code : 0;
}

int ResultAggregator::finish(const RunEnding& ending) {
  flush();
  totals_.elapsed = ending.elapsed;
  totals_.stopped_by = ending.stopped_by;
  totals_.exit_code = compute_exit_code(ending);
  totals_.is_failed_by_flakiness = totals_.exit_code == 1 && has_unreliable_pass_ && !has_failures() &&
                                   (ending.stopped_by.empty() || ending.fails_on_flaky);
  emit(totals_);
  has_finished_ = true;
  // A report that cannot be written fails the run, so the exit code is computed again.
  flush();
  return compute_exit_code(ending);
}

}  // namespace sooner
