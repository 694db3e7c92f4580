// Memory and a semaphore that several processes share.
#pragma once

#include <sched.h>
#include <semaphore.h>
#include <sys/mman.h>

#include <chrono>

#include "lib/process/unique_fd.hpp"

namespace sooner {

/// A shared mapping of one zero-filled T, whose constructor is not run. Untouched pages use no memory. The
/// constructors throw std::system_error on failure.
template <class T>
class SharedMemory {
 public:
  /// Creates a mapping that forked processes inherit. A process that calls exec can map it again only if
  /// `is_file_backed`, in which case `ulimit -f` applies to it.
  explicit SharedMemory(bool is_file_backed = false)
      : SharedMemory(UniqueFd(
            is_file_backed ? check_syscall(memfd_create("sooner", MFD_CLOEXEC), "memfd_create") : -1)) {}

  /// Maps `file`, which is the descriptor of another process's SharedMemory.
  explicit SharedMemory(UniqueFd file) : file_(std::move(file)) {
    const bool is_file_backed = file_.get() >= 0;
    if (is_file_backed) check_syscall(ftruncate(file_.get(), sizeof(T)), "ftruncate");
    void* address = mmap(nullptr, sizeof(T), PROT_READ | PROT_WRITE,
                         MAP_SHARED | (is_file_backed ? 0 : MAP_ANONYMOUS | MAP_NORESERVE), file_.get(), 0);
    check_syscall(address == MAP_FAILED ? -1 : 0, "mmap");
    object_ = static_cast<T*>(address);
  }

  SharedMemory(const SharedMemory&) = delete;
  SharedMemory& operator=(const SharedMemory&) = delete;
  ~SharedMemory() { munmap(object_, sizeof(T)); }

  T& operator*() const { return *object_; }
  T* operator->() const { return object_; }
  /// Returns -1 unless the mapping is file-backed.
  [[nodiscard]] int get_descriptor() const { return file_.get(); }

 private:
  UniqueFd file_;
  T* object_;
};

/// A semaphore to be stored in shared memory. It needs no descriptor, which a test could close.
class SharedSemaphore {
 public:
  /// Sets the count to 0. It must be called before any other member function.
  void reset() { sem_init(&semaphore_, 1, 0); }

  /// Increments the count. It is async-signal-safe.
  void post() { sem_post(&semaphore_); }

  /// Blocks until the count is positive, and decrements it.
  void wait() {
    if (poll_briefly()) return;
    while (sem_wait(&semaphore_) != 0) {
    }
  }

  /// Blocks until the count is positive, a signal arrives or `timeout` expires, and sets the count to 0.
  void wait_for(std::chrono::nanoseconds timeout) {
    using namespace std::chrono_literals;
    const auto end_time = std::chrono::steady_clock::now().time_since_epoch() + timeout;
    const timespec deadline{end_time / 1s, (end_time % 1s).count()};
    if (!poll_briefly()) sem_clockwait(&semaphore_, CLOCK_MONOTONIC, &deadline);
    while (sem_trywait(&semaphore_) == 0) {
    }
  }

 private:
  /// Decrements the count if it becomes positive within a short time, and returns whether it has. Waking a
  /// processor that has gone idle takes longer than many tests do.
  bool poll_briefly() {
    const auto end_time = std::chrono::steady_clock::now() + std::chrono::microseconds(200);
    while (sem_trywait(&semaphore_) != 0) {
      if (std::chrono::steady_clock::now() > end_time) return false;
      sched_yield();
    }
    return true;
  }

  sem_t semaphore_;
};

}  // namespace sooner
