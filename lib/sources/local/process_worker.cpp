#include "lib/sources/local/process_worker.hpp"

#include "lib/runtime/test_resources.hpp"

namespace sooner {

using State = SupervisedProcess::State;

ProcessWorker::ProcessWorker(const PoolContext& context, std::size_t index)
    : context_(context),
      index_(index),
      temp_directory_(context.options.settings.has_own_temp_directory ? create_temp_directory().value_or("")
                                                                      : ""),
      process_(std::make_unique<SupervisedProcess>(context, index, temp_directory_)) {}

ProcessWorker::~ProcessWorker() {
  process_.reset();
  parked_.clear();
  if (!temp_directory_.empty() && !has_failed_test_) remove_temp_directory(temp_directory_);
}

void ProcessWorker::start(std::span<const TestInfo* const> batch, BatchOptions options) {
  release(false);
  if (process_->get_state() == State::busy) {
    pending_batch_.assign_range(batch);
    pending_options_ = options;
  } else {
    process_->start(batch, options);
  }
}

std::size_t ProcessWorker::cancel_pending_tests() {
  pending_batch_.clear();
  return process_->cancel_pending_tests();
}

void ProcessWorker::release(bool is_run_over) {
  if (is_run_over) {
    context_.shared->is_run_over = true;
    for (const auto& process : parked_) process->release();
  }
  if (!is_run_over && process_->get_state() == State::shut_down && process_->can_be_parked()) {
    process_->park();
    parked_.push_back(std::move(process_));
    process_ = std::make_unique<SupervisedProcess>(context_, index_, temp_directory_);
  } else {
    process_->release();
  }
}

void ProcessWorker::kill_process() {
  pending_batch_.clear();
  process_->kill_process();
  for (const auto& process : parked_) process->kill_process();
}

void ProcessWorker::collect(Duration now, WorkerResults& results) {
  process_->collect(now, results);
  for (const Attempt& attempt : results.attempts) has_failed_test_ |= is_failure_or_error(attempt.verdict);
  for (const auto& process : parked_) process->collect(now, results);
  if (!pending_batch_.empty() && process_->get_state() == State::absent)
    process_->start(std::exchange(pending_batch_, {}), pending_options_);
}

bool ProcessWorker::is_busy() const {
  const auto is_process_busy = [](const auto& process) { return process->get_state() == State::busy; };
  return is_process_busy(process_) || std::ranges::any_of(parked_, is_process_busy);
}

std::vector<pid_t> ProcessWorker::list_fork_servers() const {
  std::vector ids{process_->get_fork_server_id()};
  for (const auto& process : parked_) ids.push_back(process->get_fork_server_id());
  return ids;
}

}  // namespace sooner
