#include "lib/weave/snapshot_process.hpp"

#include <sys/wait.h>

namespace sooner::weave {

bool SnapshotProcess::fork() {
  state_->begin.reset();
  process_ = ChildProcess::fork();
  return process_.is_child();
}

void SnapshotProcess::serve(const std::function<bool()>& run_schedule) {
  state_->begin.wait();
  while (!get_search().is_done() && state_->wait_status == 0) {
    const std::uint64_t previous_schedule_count = get_search().schedules;
    ChildProcess child = ChildProcess::fork();
    if (child.is_child()) _exit(run_schedule() ? 0 : failure_exit_code);
    state_->wait_status = child.wait();
    // A scenario that calls exit(0) must not be mistaken for a completed schedule.
    if (state_->wait_status == 0 && get_search().schedules == previous_schedule_count)
      state_->wait_status = W_EXITCODE(1, 0);
  }
  _exit(0);
}

int SnapshotProcess::execute() {
  state_->begin.post();
  const int snapshot_status = process_.wait();
  return snapshot_status != 0 ? snapshot_status : state_->wait_status;
}

}  // namespace sooner::weave
