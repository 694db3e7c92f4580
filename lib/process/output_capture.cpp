#include "lib/process/output_capture.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>

namespace sooner {
namespace {

constexpr std::uint64_t retained_size_per_end = 32 << 10;

constexpr int pipe_capacity = 1 << 20;

/// Holds a write lock on `file`. The kernel releases the lock if this process is killed.
class FileLock {
 public:
  explicit FileLock(int file) : file_(file) { set_lock(F_WRLCK); }
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock() { set_lock(F_UNLCK); }

 private:
  void set_lock(short type) const {
    struct flock open_atomic_file{};
    open_atomic_file.l_type = type;
    while (fcntl(file_, F_SETLKW, &open_atomic_file) != 0 && errno == EINTR) {
    }
  }

  int file_;
};

}  // namespace

std::uint64_t CaptureDrain::drain() const {
  if (file < 0) return 0;
  int pending_size = 0;
  if (ioctl(pipe, FIONREAD, &pending_size) != 0 || pending_size == 0) return lseek(file, 0, SEEK_END);

  const FileLock lock(file);
  off64_t size = lseek(file, 0, SEEK_END);
  while (pending_size > 0) {
    ssize_t count = splice(pipe, nullptr, file, &size, pending_size, SPLICE_F_NONBLOCK);
    if (count < 0 && errno != EAGAIN) {
      // The file cannot grow, as under `ulimit -f`. The writer must not block because of that.
      std::array<char, 4096> discarded;
      count = ::read(pipe, discarded.data(), discarded.size());
    }
    if (count <= 0) break;
    pending_size -= static_cast<int>(count);
  }
  return size;
}

bool CaptureDrain::is_standard_output() const {
  const auto identify = [](int descriptor) {
    struct stat status{};
    fstat(descriptor, &status);
    return std::pair(status.st_dev, status.st_ino);
  };
  const auto identity = identify(pipe);
  return identity.second != 0 && identify(STDOUT_FILENO) == identity && identify(STDERR_FILENO) == identity;
}

OutputCapture::OutputCapture()
    : file_(check_syscall(memfd_create("sooner-output", MFD_CLOEXEC), "memfd_create")) {
  std::array<int, 2> ends{};
  check_syscall(pipe2(ends.data(), O_CLOEXEC), "pipe2");
  read_end_ = UniqueFd(ends[0]);
  write_end_ = UniqueFd(ends[1]);
  fcntl(read_end_.get(), F_SETFL, O_NONBLOCK);
  fcntl(read_end_.get(), F_SETPIPE_SZ, pipe_capacity);
}

void OutputCapture::redirect_output() const {
  dup2(write_end_.get(), STDOUT_FILENO);
  dup2(write_end_.get(), STDERR_FILENO);
}

bool OutputCapture::has_writer() const {
  pollfd output{read_end_.get(), 0, 0};
  poll(&output, 1, 0);
  return (output.revents & POLLHUP) == 0;
}

int OutputCapture::drain_until_exit(ChildProcess& child) {
  close_write_end();
  // A descendant may keep the pipe open after the child has terminated.
  for (pollfd output{read_end_.get(), POLLIN, 0}; output.revents != POLLHUP;) {
    if (const std::optional<int> wait_status = child.poll()) return *wait_status;
    poll(&output, 1, 10);
    get_drain().drain();
  }
  return child.wait();
}

std::string OutputCapture::read_untruncated(std::uint64_t begin, std::uint64_t end) const {
  std::string text(end - begin, '\0');
  text.resize(std::max<ssize_t>(0, pread(file_.get(), text.data(), text.size(), static_cast<off_t>(begin))));
  return text;
}

std::string OutputCapture::read(std::uint64_t begin, std::uint64_t end) const {
  if (begin == end) return {};
  // Usually the range has been drained already.
  if (begin < end && end - begin <= 2 * retained_size_per_end) {
    std::string text = read_untruncated(begin, end);
    if (text.size() == end - begin) return text;
  }
  end = std::min(end, size());
  if (begin >= end) return {};
  if (end - begin <= 2 * retained_size_per_end) return read_untruncated(begin, end);
  return fmt::format("{}\n[{} bytes omitted; --live-output shows everything]\n{}",
                     read_untruncated(begin, begin + retained_size_per_end),
                     end - begin - 2 * retained_size_per_end,
                     read_untruncated(end - retained_size_per_end, end));
}

void OutputCapture::discard_middle(std::uint64_t begin, std::uint64_t end) const {
  if (end <= begin || end - begin <= 2 * retained_size_per_end) return;
  fallocate(file_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
            static_cast<off_t>(begin + retained_size_per_end),
            static_cast<off_t>(end - begin - 2 * retained_size_per_end));
}

void OutputCapture::clear() const {
  const FileLock lock(file_.get());
  check_syscall(ftruncate(file_.get(), 0), "ftruncate");
}

bool OutputCapture::contains(std::string_view text) const {
  constexpr std::uint64_t block_size = 1 << 20;
  const std::uint64_t end = size();
  for (std::uint64_t offset = 0; offset <= end; offset += block_size) {
    if (read_untruncated(offset, std::min(end, offset + block_size + text.size())).find(text) !=
        std::string::npos)
      return true;
  }
  return false;
}

void redirect_stdin_to_null() {
  const UniqueFd null_device(open("/dev/null", O_RDONLY | O_CLOEXEC));
  dup2(null_device.get(), STDIN_FILENO);
}

void discard_output() {
  const UniqueFd null_device(open("/dev/null", O_WRONLY | O_CLOEXEC));
  dup2(null_device.get(), STDOUT_FILENO);
  dup2(null_device.get(), STDERR_FILENO);
}

}  // namespace sooner
