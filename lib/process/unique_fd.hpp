#pragma once

#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

namespace sooner {

/// Returns `result`, unless it is negative: then it throws std::system_error with errno and `call_name`.
template <class Result>
Result check_syscall(Result result, const char* call_name) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), call_name);
  return result;
}

/// Owns a file descriptor, and closes it on destruction. A negative value stands for no descriptor.
class UniqueFd {
 public:
  explicit UniqueFd(int descriptor = -1) : descriptor_(descriptor) {}
  UniqueFd(UniqueFd&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  UniqueFd& operator=(UniqueFd other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~UniqueFd() {
    if (descriptor_ >= 0) close(descriptor_);
  }

  [[nodiscard]] int get() const { return descriptor_; }

 private:
  int descriptor_;
};

}  // namespace sooner
