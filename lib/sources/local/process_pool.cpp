#include "lib/process/current_process.hpp"
#include "lib/sources/local/local_pools.hpp"
#include "lib/sources/local/process_worker.hpp"
#include "lib/sources/system_pool.hpp"
#include "lib/worker/worker_main.hpp"

namespace sooner {
namespace {

SharedSemaphore* runner_wake_up = nullptr;

class ProcessPool final : public SystemPool {
 public:
  ProcessPool(const TestTree& tree, const PoolOptions& options, bool do_workers_exec)
      : context_{tree,
                 options,
                 InheritedFiles(),
                 SharedMemory<PoolSharedState>(do_workers_exec),
                 do_workers_exec ? hash_test_names(tree) : 0,
                 [this] { kill_orphans(); }},
        program_children_(list_children()) {
    PoolSharedState& shared = *context_.shared;
    shared.worker_count = options.worker_count;
    shared.do_workers_exec = do_workers_exec;
    shared.exit_lock.initialize();
    shared.runner_wake_up.reset();
    runner_wake_up = &shared.runner_wake_up;
    catch_interrupts([] { runner_wake_up->post(); });
    set_child_subreaper(true);
    if (options.tracer != nullptr) options.tracer->open(options.worker_count, do_workers_exec);
    try {
      for (std::size_t index = 0; index < options.worker_count; ++index)
        workers_.push_back(std::make_unique<ProcessWorker>(context_, index));
    } catch (...) {
      destroy_workers();
      throw;
    }
  }
  ProcessPool(const ProcessPool&) = delete;

  ~ProcessPool() override {
    set_child_subreaper(false);
    destroy_workers();
  }

  void wait(Duration timeout) override { context_.shared->runner_wake_up.wait_for(timeout); }
  [[nodiscard]] Duration get_replacement_time() const override {
    return Duration(context_.shared->replacement_time);
  }

 private:
  void kill_orphans() {
    std::vector<pid_t> exempt = program_children_;
    for (const auto& worker : workers_)
      exempt.append_range(static_cast<ProcessWorker&>(*worker).list_fork_servers());
    kill_children(exempt);
  }

  PoolContext context_;
  /// The children that the program had started before the run.
  std::vector<pid_t> program_children_;
};

}  // namespace

bool has_started_a_worker() { return SupervisedProcess::get_started_count() > 0; }

bool must_workers_exec() { return ProcessStats().count_threads() > 1; }

std::unique_ptr<WorkerPool> make_process_pool(const TestTree& tree, const PoolOptions& options) {
  return std::make_unique<ProcessPool>(tree, options, must_workers_exec());
}

}  // namespace sooner
