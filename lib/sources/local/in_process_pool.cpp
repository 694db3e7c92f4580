// Runs tests in the runner's own process. A crash, an exit or a timeout then ends the run.
#include <cstdio>

#include "lib/sources/local/local_pools.hpp"
#include "lib/sources/local/worker_client.hpp"
#include "lib/sources/system_pool.hpp"
#include "lib/worker/batch_executor.hpp"
#include "lib/worker/fatal_error_trap.hpp"
#include "lib/worker/sanitizers.hpp"
#include "lib/worker/test_process.hpp"
#include "lib/worker/timeouts.hpp"

namespace sooner {
namespace {

using namespace std::chrono_literals;

class InProcessWorker final : public Worker, ExecutionHooks {
 public:
  InProcessWorker(const TestTree& tree, PoolOptions options)
      : options_(std::move(options)),
        client_(options_, nullptr, false),
        sink_(client_.get_shared_state().log),
        executor_(tree, client_.get_shared_state(), *this) {
    attach_test_process(sink_, client_.get_shared_state().progress,
                        make_context_settings(options_.settings, false));
    // A child that a test forks would write the buffered reports a second time when it exits.
    pthread_atfork([] { std::fflush(nullptr); }, nullptr, nullptr);
  }
  InProcessWorker(const InProcessWorker&) = delete;
  ~InProcessWorker() override { detach_event_sink(); }

  [[nodiscard]] bool is_process_lost() const { return is_process_lost_; }

  void start(std::span<const TestInfo* const> batch, BatchOptions /*options*/) override {
    client_.post_batch(batch, {});
    yield_time_ = get_steady_time() + 1ms;
    run_user_code([this] { executor_.run_batch(); });
  }

  void collect(Duration now, WorkerResults& results) override {
    client_.collect_completed(results);
    client_.collect_rest(
        now, is_interrupted() ? TestEnded::Cause::interrupted : TestEnded::Cause::process_ended, {}, results);
    is_busy_ = false;
  }

  void request_shutdown() override {
    run_user_code([this] { executor_.tear_down(); });
  }
  std::size_t cancel_pending_tests() override { return client_.cancel_pending_tests(); }
  void kill_process() override {}
  [[nodiscard]] bool is_busy() const override { return is_busy_; }
  [[nodiscard]] std::optional<RunningTest> get_running_test(Duration /*now*/) const override {
    return std::nullopt;
  }

 private:
  static bool is_interrupted() { return InterruptGuard::get_received_signal() != 0; }

  void run_user_code(const std::function<void()>& code) {
    is_busy_ = true;
    if (is_process_lost_) return;
    is_process_lost_ = !trap_.call([&] {
      if (!is_interrupted()) code();
    });
  }

  void before_step(const WorkItem& item, Phase phase, Duration now) override {
    current_item_ = &item;
    trap_.set_timeout(now, get_timeout(options_.settings, item, item.metadata->timeout, phase));
  }

  bool after_test(bool /*was_set_up*/) override {
    if (count_sanitizer_reports() != sanitizer_report_count_) {
      sanitizer_report_count_ = count_sanitizer_reports();
      item_with_sanitizer_report_ = current_item_;
    } else if (item_with_sanitizer_report_ == current_item_) {
      record_event(
          ProblemFound{ProblemKind::fault,
                       "A sanitizer reported a fault in an earlier attempt, and would not do so again."});
    }
    return true;
  }

  bool should_yield(Duration now) override { return now > yield_time_; }

  const PoolOptions options_;
  WorkerClient client_;
  RecordLogSink sink_;
  BatchExecutor executor_;
  FatalErrorTrap trap_;
  const WorkItem* current_item_ = nullptr;
  const WorkItem* item_with_sanitizer_report_ = nullptr;
  std::size_t sanitizer_report_count_ = 0;
  Duration yield_time_{};
  bool is_busy_ = false;
  bool is_process_lost_ = false;
};

class InProcessPool final : public SystemPool {
 public:
  InProcessPool(const TestTree& tree, const PoolOptions& options) {
    workers_.push_back(std::make_unique<InProcessWorker>(tree, options));
    catch_interrupts(FatalErrorTrap::handle_interrupt);
  }

  void wait(Duration /*timeout*/) override {}
  [[nodiscard]] bool is_in_process() const override { return true; }
  [[nodiscard]] bool is_process_lost() const override {
    return static_cast<const InProcessWorker&>(*workers_.front()).is_process_lost();
  }
};

}  // namespace

std::unique_ptr<WorkerPool> make_in_process_pool(const TestTree& tree, const PoolOptions& options) {
  return std::make_unique<InProcessPool>(tree, options);
}

}  // namespace sooner
