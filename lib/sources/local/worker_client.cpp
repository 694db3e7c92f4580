#include "lib/sources/local/worker_client.hpp"

#include "lib/common/codec.hpp"
#include "lib/runtime/test_resources.hpp"
#include "lib/worker/crash_report.hpp"

namespace sooner {
namespace {

/// Returns `record`, or its symbolized form if it is a raw backtrace. Only a process of the same program can
/// symbolize one.
std::string symbolize_if_backtrace(std::string record) {
  const std::optional<EventRecord> decoded = decode<EventRecord>(record);
  const auto* const backtrace = decoded ? std::get_if<BacktraceCaptured>(&decoded->event) : nullptr;
  if (backtrace == nullptr) return record;
  return encode(EventRecord{decoded->phase,
                            BacktraceSymbolized{format_backtrace(*backtrace),
                                                backtrace->cause == BacktraceCaptured::Cause::failed_check}});
}

}  // namespace

WorkerClient::WorkerClient(const PoolOptions& options, const OutputCapture* capture, bool needs_descriptor)
    : options_(options), capture_(capture), shared_(needs_descriptor) {
  shared_->settings = options.settings;
}

void WorkerClient::post_batch(std::span<const TestInfo* const> batch, BatchOptions options) {
  WorkerSharedState& shared = *shared_;
  if (log_offset_ > 0 && shared.log.clear(log_offset_)) log_offset_ = 0;
  if (output_offset_ > 0) capture_->clear();
  output_offset_ = 0;

  builder_.begin_batch(batch);
  for (std::size_t index = 0; index < batch.size(); ++index) {
    const TestInfo& test = *batch[index];
    shared.batch[index] = {test.index_in_program, should_trace(test)};
    if (const TestMetadata& metadata = *test.metadata; metadata.is_overridden)
      shared.batch[index].overridden = {metadata.timeout, metadata.needs_fresh_process,
                                        !metadata.resources.empty()};
  }
  shared.completed_count = 0;
  for (std::size_t index = 0; index < batch.size(); ++index) {
    BatchEntry& entry = shared.batch[index];
    entry.may_share_trace = entry.is_traced && options_.tracer->may_share_trace(*batch[index]);
  }
  shared.output_begin = 0;
  shared.needs_new_process = options.needs_new_process;
  shared.keeps_process = options.keeps_process;
  shared.expects_failures = options.expects_failures;
  // The watchdog must not see a busy worker with the start time of its previous step.
  shared.restart_step_timer();
  shared.is_idle = false;
  shared.cursor = {0, static_cast<std::uint16_t>(batch.size())};
}

void WorkerClient::clear_batch() {
  builder_.begin_batch({});
  shared_->cursor = {0, 0};
}

std::size_t WorkerClient::cancel_pending_tests() {
  BatchCursor cursor = shared_->cursor;
  while (!shared_->cursor.compare_exchange_weak(cursor, {cursor.started_count, cursor.started_count})) {
  }
  return std::min<std::size_t>(cursor.started_count, builder_.get_batch().size());
}

const TestInfo* WorkerClient::get_running_test() const {
  const std::vector<const TestInfo*>& batch = builder_.get_batch();
  const std::size_t started_count = std::min<std::size_t>(shared_->cursor.load().started_count, batch.size());
  return started_count > builder_.get_ended_count() ? batch[started_count - 1] : nullptr;
}

bool WorkerClient::mark_first_test_started() {
  const BatchCursor cursor = shared_->cursor;
  if (cursor.started_count != 0 || cursor.size == 0) return false;
  shared_->cursor = {1, 1};
  return true;
}

void WorkerClient::emit(WorkerEvent&& event, WorkerResults& results) {
  if (options_.on_event) options_.on_event(event);
  const bool ends_test = std::holds_alternative<TestEnded>(event);
  builder_.add(std::move(event), results);
  if (!ends_test) return;
  const Attempt& attempt = results.attempts.back();
  if (!attempt.temp_directory.empty() && !is_failure_or_error(attempt.verdict))
    remove_temp_directory(attempt.temp_directory);
}

void WorkerClient::read_log(std::uint32_t end, RecordLog::Unfinished unfinished, WorkerResults& results) {
  if (log_offset_ >= end) return;
  for (std::string& record : shared_->log.read(log_offset_, end, unfinished))
    emit(EventLogged{symbolize_if_backtrace(std::move(record))}, results);
}

std::string WorkerClient::read_output(std::uint64_t begin, std::uint64_t end) const {
  return capture_ != nullptr && begin != end ? capture_->read(begin, end) : "";
}

void WorkerClient::collect_completed(WorkerResults& results) {
  // The size is read first, so no record before it can belong to a test after the one that is running.
  const std::uint32_t log_size = shared_->log.size();
  const std::size_t completed_count =
      std::min<std::size_t>(shared_->completed_count, builder_.get_batch().size());
  for (std::size_t index = builder_.get_ended_count(); index < completed_count; ++index) {
    const TestCompletion completion = shared_->completions[index];
    const TestInfo* const test = builder_.get_batch()[index];
    if (should_trace(*test)) traced_tests_.push_back(test);
    read_log(completion.log_end, RecordLog::Unfinished::wait, results);
    emit(TestEnded{TestEnded::Cause::returned, completion.duration, completion.set_up_duration,
                   completion.failed_check_count, process_number_,
                   read_output(completion.output_begin, completion.output_end),
                   builder_.has_pending_events() ? read_output(output_offset_, completion.output_begin) : ""},
         results);
    output_offset_ = completion.output_end;
  }
  read_log(log_size, RecordLog::Unfinished::stop, results);
}

void WorkerClient::collect_rest(Duration now, TestEnded::Cause cause,
                                std::span<const EventRecord> last_events, WorkerResults& results) {
  const bool was_running_test = get_running_test() != nullptr;
  read_log(shared_->log.size(), RecordLog::Unfinished::wait, results);
  for (const EventRecord& record : last_events) emit(EventLogged{encode(record)}, results);
  if (!was_running_test && !builder_.has_pending_events()) return;

  const std::uint64_t output_end = capture_ != nullptr ? capture_->size() : 0;
  std::string output = read_output(output_offset_, output_end);
  output_offset_ = output_end;
  if (!was_running_test) {
    emit(WorkerStopped{std::move(output)}, results);
    return;
  }
  TestProgress& progress = shared_->progress;
  emit(TestEnded{.cause = cause,
                 .duration = std::max(Duration(), now - Duration(progress.step_start_time)),
                 .failed_check_count = progress.failed_check_count.exchange(0),
                 .process = process_number_,
                 .output = read_output(shared_->output_begin, output_end),
                 .output_outside_test = std::move(output)},
       results);
  clear_batch();
}

void WorkerClient::trim_output() const {
  if (capture_ == nullptr) return;
  // If no test starts or ends between these reads, both offsets are those of one test.
  const std::uint32_t completed_count = shared_->completed_count;
  const std::uint64_t begin = shared_->output_begin;
  const std::uint64_t end = capture_->size();
  if (completed_count == shared_->completed_count && begin == shared_->output_begin)
    capture_->discard_middle(begin, end);
}

}  // namespace sooner
