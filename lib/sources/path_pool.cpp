#include "lib/sources/path_pool.hpp"

#include "lib/sources/projects/entry_execution.hpp"
#include "lib/sources/server/remote_worker.hpp"
#include "lib/sources/system_pool.hpp"

namespace sooner {
namespace {

/// Runs an entry itself, and leaves any other batch to a RemoteWorker.
class PathWorker final : public Worker {
 public:
  PathWorker(const PoolOptions& options, std::uint32_t& process_count)
      : settings_(options.settings),
        process_count_(process_count),
        remote_(options.settings, process_count, options.overrides) {}

  void start(std::span<const TestInfo* const> batch, BatchOptions options) override {
    if (batch.front()->get_entry() == nullptr) return remote_.start(batch, options);
    // A server may still hold resources, in a fixture that is set up.
    remote_.request_shutdown();
    queued_entry_.emplace(Selection(std::from_range, batch), options);
    start_queued_entry();
  }

  std::size_t cancel_pending_tests() override {
    queued_entry_.reset();
    return execution_ ? 1 : remote_.cancel_pending_tests();
  }

  void collect(Duration now, WorkerResults& results) override {
    remote_.collect(now, results);
    if (!execution_) return start_queued_entry();
    std::optional<Attempt> attempt = execution_->collect(now, results);
    if (!attempt) return;
    ++process_count_;
    attempt->process = process_count_;
    results.attempts.push_back(std::move(*attempt));
    execution_.reset();
  }

  void request_shutdown() override { remote_.request_shutdown(); }

  void kill_process() override {
    queued_entry_.reset();
    if (execution_) execution_->interrupt();
    remote_.kill_process();
  }

  [[nodiscard]] bool is_busy() const override { return queued_entry_ || execution_ || remote_.is_busy(); }

  [[nodiscard]] std::optional<RunningTest> get_running_test(Duration now) const override {
    return execution_ ? execution_->get_running_test(now) : remote_.get_running_test(now);
  }

  [[nodiscard]] const RemoteWorker& get_remote() const { return remote_; }
  /// Returns null if no entry is running.
  [[nodiscard]] const EntryExecution* get_execution() const { return execution_ ? &*execution_ : nullptr; }

 private:
  void start_queued_entry() {
    if (!queued_entry_ || remote_.is_busy()) return;
    execution_.emplace(queued_entry_->first, queued_entry_->second, settings_);
    queued_entry_.reset();
  }

  const WorkerSettings settings_;
  std::uint32_t& process_count_;
  RemoteWorker remote_;
  /// It waits for the server of `remote_` to exit.
  std::optional<std::pair<Selection, BatchOptions>> queued_entry_;
  std::optional<EntryExecution> execution_;
};

class PathPool final : public SystemPool {
 public:
  explicit PathPool(const PoolOptions& options) {
    catch_interrupts([] {});
    set_child_subreaper(true);
    while (workers_.size() < options.worker_count)
      workers_.push_back(std::make_unique<PathWorker>(options, process_count_));
  }
  PathPool(const PathPool&) = delete;

  ~PathPool() override {
    destroy_workers();
    kill_children();
  }

  void wait(Duration timeout) override {
    std::vector<const MessageSocket*> sockets;
    std::vector<int> descriptors;
    std::vector<pid_t> owned_ids;
    for (const auto& base : workers_) {
      const auto& worker = static_cast<const PathWorker&>(*base);
      if (const ConnectedSubprocess* const server = worker.get_remote().get_server()) {
        sockets.push_back(&server->get_socket());
        owned_ids.push_back(server->get_id());
      }
      if (worker.get_execution() == nullptr) continue;
      const EntryProcess* const process = worker.get_execution()->get_process();
      if (process == nullptr) return;
      process->list_descriptors(descriptors);
      owned_ids.push_back(process->get_id());
    }
    // A clean-up may wait for the daemon of its fixture to disappear, which a zombie does not.
    reap_orphans(owned_ids);
    MessageSocket::wait_for_any(sockets, timeout, descriptors);
  }

 private:
  std::uint32_t process_count_ = 0;
};

}  // namespace

std::unique_ptr<WorkerPool> make_path_pool(const PoolOptions& options) {
  return std::make_unique<PathPool>(options);
}

}  // namespace sooner
