#include "lib/sources/lite/lite_pool.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <set>

#include "lib/common/codec.hpp"
#include "lib/process/children.hpp"
#include "lib/process/message_socket.hpp"
#include "lib/process/output_capture.hpp"
#include "lib/process/wait_status.hpp"
#include "lib/runtime/test_resources.hpp"
#include "lib/sources/lite/frame_reader.hpp"
#include "lib/sources/system_pool.hpp"

namespace sooner {
namespace {

/// One process of a lite binary.
struct LiteProcess {
  explicit LiteProcess(const Command& command) {
    std::array<int, 2> ends{};
    check_syscall(pipe2(ends.data(), O_CLOEXEC), "pipe2");
    unread_requests = UniqueFd(ends[0]);
    requests = UniqueFd(ends[1]);
    child = ChildProcess::start([&] {
      InterruptGuard::restore_handlers();
      dup2(unread_requests.get(), STDIN_FILENO);
      output.redirect_output();
      exec_command(command);
    });
    pidfd = child.open_pidfd();
  }

  /// Closing this makes the process run its teardowns and exit.
  UniqueFd requests;
  /// With this open, a request to a process that has died raises no SIGPIPE.
  UniqueFd unread_requests;
  OutputCapture output;
  ChildProcess child;
  UniqueFd pidfd;
  FrameReader reader;
  std::set<const SharedFixture*> visited_fixtures;
  const TestInfo* last_test = nullptr;
};

class LiteWorker final : public Worker {
 public:
  LiteWorker(Command command, std::uint64_t tree_hash, const PoolOptions& options)
      : command_(std::move(command)), tree_hash_(tree_hash), options_(options) {
    command_.arguments.emplace_back(lite::serve_flag);
    if (options.settings.shows_full_values) command_.arguments.emplace_back("--full-values");
    if (options.settings.updates_snapshots) command_.arguments.emplace_back("--update-snapshots");
    if (options.settings.traps_on_failure) command_.arguments.emplace_back("--break");
  }

  void start(std::span<const TestInfo* const> batch, BatchOptions options) override {
    builder_.begin_batch(batch);
    batch_size_ = batch.size();
    needs_new_process_ |= options.needs_new_process;
    continue_batch();
  }

  std::size_t cancel_pending_tests() override {
    batch_size_ = builder_.get_ended_count() + (is_running_test() ? 1 : 0);
    return batch_size_;
  }

  void collect(Duration now, WorkerResults& results) override {
    if (!process_) return;
    const std::optional<int> wait_status = process_->child.poll();
    const std::string bytes = process_->output.read_untruncated(0, process_->output.size());
    process_->output.clear();
    process_->reader.read(bytes, [&](const std::string& message) { handle_message(message, results); });

    const Duration timeout = get_timeout();
    if (wait_status) {
      end_process(*wait_status, now, results);
    } else if (state_ != State::idle && timeout > Duration() && now - step_start_time_ > timeout) {
      add_problem(ProblemKind::error, fmt::format("Timed out after {}.", format_duration(timeout)), results);
      is_exit_explained_ = true;
      end_process(process_->child.kill(), now, results);
    }
    if (state_ == State::idle) continue_batch();
  }

  void request_shutdown() override {
    cancel_pending_tests();
    if (process_) stop_process();
  }

  void kill_process() override {
    cancel_pending_tests();
    is_interrupted_ = true;
    if (!process_) return;
    process_->child.kill();
    if (state_ == State::idle) state_ = State::stopping;
  }

  [[nodiscard]] bool is_busy() const override { return state_ != State::idle; }

  [[nodiscard]] std::optional<RunningTest> get_running_test(Duration now) const override {
    if (!is_running_test()) return std::nullopt;
    return RunningTest{process_->last_test, now - step_start_time_};
  }

  [[nodiscard]] std::vector<int> list_descriptors() const {
    if (!process_) return {};
    return {process_->pidfd.get(), process_->output.get_drain().pipe};
  }

 private:
  enum class State { idle, setting_up, testing, stopping };

  [[nodiscard]] bool is_running_test() const {
    return state_ == State::setting_up || state_ == State::testing;
  }

  /// The start of a process and the one-time hooks serve other tests too, so a short timeout does not apply.
  [[nodiscard]] Duration get_timeout() const {
    const WorkerSettings& settings = options_.settings;
    const Duration own = process_->last_test->metadata->timeout.value_or(settings.timeout);
    if (state_ == State::testing) return settings.scale_timeout(own);
    if (own == Duration() || settings.timeout == Duration()) return {};
    return settings.scale_timeout(std::max<Duration>({own, settings.timeout, std::chrono::seconds(2)}));
  }

  void stop_process() {
    process_->requests = UniqueFd();
    state_ = State::stopping;
    step_start_time_ = get_steady_time();
  }

  void continue_batch() {
    if (builder_.get_ended_count() >= batch_size_) return;
    const TestInfo* const test = builder_.get_batch()[builder_.get_ended_count()];
    const bool is_alone = options_.settings.is_always_fresh || test->metadata->needs_fresh_process;
    if (process_) {
      const SharedFixture* const fixture = test->shared_fixture;
      const bool repeats_set_up = fixture != nullptr && fixture != process_->last_test->shared_fixture &&
                                  process_->visited_fixtures.contains(fixture);
      if (needs_new_process_ || is_alone || repeats_set_up) return stop_process();
    } else {
      process_.emplace(command_);
      ++process_count_;
    }
    needs_new_process_ = is_alone;
    process_->last_test = test;
    process_->visited_fixtures.insert(test->shared_fixture);
    const std::string request = concat(test->index_in_program, '\n');
    check_syscall(write(process_->requests.get(), request.data(), request.size()), "write");
    state_ = State::setting_up;
    step_start_time_ = get_steady_time();
    has_problem_ = false;
    is_exit_explained_ = false;
  }

  void emit(WorkerEvent&& event, WorkerResults& results) {
    if (options_.on_event) options_.on_event(event);
    builder_.add(std::move(event), results);
  }

  void add_problem(ProblemKind kind, const std::string& message, WorkerResults& results) {
    const Phase phase = state_ == State::testing      ? Phase::body
                        : state_ == State::setting_up ? Phase::set_up
                                                      : Phase::exit;
    emit(EventLogged{encode(EventRecord{phase, ProblemFound{kind, message}})}, results);
  }

  void handle_message(const std::string& bytes, WorkerResults& results) {
    const std::optional<lite::Message> message = decode<lite::Message>(bytes);
    if (!message)
      return add_problem(ProblemKind::fault, "A message from the binary is truncated or invalid.", results);
    if (const auto* const record = std::get_if<EventRecord>(&*message)) {
      const auto* const problem = std::get_if<ProblemFound>(&record->event);
      has_problem_ |= problem != nullptr;
      is_exit_explained_ = problem != nullptr && problem->kind == ProblemKind::fault;
      emit(EventLogged{encode(*record)}, results);
    } else if (const auto* const started = std::get_if<lite::ProgramStarted>(&*message)) {
      if (started->tree_hash != tree_hash_)
        add_problem(ProblemKind::error, "The binary has other tests than it has listed.", results);
    } else if (const auto* const test = std::get_if<lite::TestStarted>(&*message);
               test != nullptr && state_ == State::setting_up) {
      if (test->index != process_->last_test->index_in_program)
        add_problem(ProblemKind::error, "The binary has run another test than the requested one.", results);
      state_ = State::testing;
      step_start_time_ = get_steady_time();
    } else if (const auto* const completed = std::get_if<lite::TestCompleted>(&*message);
               completed != nullptr && is_running_test()) {
      if (completed->has_problem && !has_problem_)
        add_problem(ProblemKind::fault, "It failed while stdout was redirected.", results);
      end_test({TestEnded::Cause::returned, completed->duration, completed->set_up_duration,
                completed->failed_check_count},
               results);
    }
  }

  void end_test(TestEnded event, WorkerResults& results) {
    event.process = process_count_;
    event.duration = std::max(event.duration, Duration());
    event.output = process_->reader.take_output();
    if (options_.settings.has_live_output) std::fputs(std::exchange(event.output, {}).c_str(), stdout);
    emit(std::move(event), results);
    state_ = State::idle;
    is_exit_explained_ = false;
    const Attempt& attempt = results.attempts.back();
    if (is_failure_or_error(attempt.verdict) || attempt.failure_scope != FailureScope::test)
      cancel_pending_tests();
    needs_new_process_ |= attempt.failure_scope != FailureScope::test;
    if (!attempt.temp_directory.empty() && !is_failure_or_error(attempt.verdict))
      remove_temp_directory(attempt.temp_directory);
  }

  void end_process(int wait_status, Duration now, WorkerResults& results) {
    process_->reader.finish();
    // An interrupt from the terminal reaches the binary too.
    is_interrupted_ |= InterruptGuard::get_received_signal() != 0;
    const bool is_expected = is_interrupted_ || (state_ == State::stopping && wait_status == 0);
    if (!is_expected && !is_exit_explained_)
      add_problem(ProblemKind::fault, fmt::format("The process {}.", format_wait_status(wait_status)),
                  results);
    if (is_running_test()) {
      end_test({is_interrupted_ ? TestEnded::Cause::interrupted : TestEnded::Cause::process_ended,
                now - step_start_time_},
               results);
    } else {
      emit(WorkerStopped{process_->reader.take_output()}, results);
    }
    process_.reset();
    state_ = State::idle;
  }

  Command command_;
  const std::uint64_t tree_hash_;
  const PoolOptions options_;
  ResultBuilder builder_;
  /// The tests of the batch from this index on are cancelled.
  std::size_t batch_size_ = 0;

  std::optional<LiteProcess> process_;
  std::uint32_t process_count_ = 0;
  State state_ = State::idle;
  Duration step_start_time_{};
  bool needs_new_process_ = false;
  bool is_interrupted_ = false;
  /// The running test has sent a problem.
  bool has_problem_ = false;
  /// The last event says why the process would end now.
  bool is_exit_explained_ = false;
};

class LitePool final : public SystemPool {
 public:
  LitePool(const Command& command, std::uint64_t tree_hash, const PoolOptions& options) {
    catch_interrupts([] {});
    workers_.push_back(std::make_unique<LiteWorker>(command, tree_hash, options));
  }
  LitePool(const LitePool&) = delete;
  ~LitePool() override { destroy_workers(); }

  void wait(Duration timeout) override {
    MessageSocket::wait_for_any({}, timeout,
                                static_cast<const LiteWorker&>(*workers_.front()).list_descriptors());
  }
};

}  // namespace

std::unique_ptr<WorkerPool> make_lite_pool(const Command& command, std::uint64_t tree_hash,
                                           const PoolOptions& options) {
  return std::make_unique<LitePool>(command, tree_hash, options);
}

}  // namespace sooner
