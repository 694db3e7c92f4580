#include "lib/report/output_stream.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "lib/runner/errors.hpp"

namespace sooner {
namespace {

std::string format_write_error(const std::string& name, int error) {
  return fmt::format("cannot write the report to {}: {}.", name, std::strerror(error));
}

void close_unless_stdout(std::FILE* stream) {
  if (stream != stdout) std::fclose(stream);
}

}  // namespace

OutputStream::OutputStream(std::FILE* stream, std::string name)
    : stream_(stream, close_unless_stdout), name_(std::move(name)) {
  if (stream == nullptr) throw UsageError(format_write_error(name_, errno));
}

OutputStream OutputStream::share_stdout() { return {stdout, "stdout"}; }

OutputStream OutputStream::take_stdout() {
  OutputStream duplicate(fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3), "w"), "stdout");
  dup2(STDERR_FILENO, STDOUT_FILENO);
  return duplicate;
}

OutputStream OutputStream::open_file(const std::string& path) {
  std::error_code ignored;
  std::filesystem::create_directories(std::filesystem::path(path).parent_path(), ignored);
  return {std::fopen(path.c_str(), "we"), path};
}

OutputStream OutputStream::open_atomic_file(const std::string& path) {
  OutputStream stream = open_file(path);
  std::error_code error;
  if (!std::filesystem::is_regular_file(std::filesystem::symlink_status(path, error))) return stream;
  // A test in this process may change the working directory.
  stream.name_ = std::filesystem::absolute(path);
  const std::string temporary_path = stream.name_ + ".unfinished";
  if (std::rename(path.c_str(), temporary_path.c_str()) == 0) stream.temporary_path_ = temporary_path;
  return stream;
}

void OutputStream::publish() {
  if (std::fflush(stream_.get()) != 0 && error_ == 0) error_ = errno;
  if (error_ == 0 && !temporary_path_.empty() && std::rename(temporary_path_.c_str(), name_.c_str()) != 0)
    error_ = errno;
}

void OutputStream::write(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stream_.get()) != text.size() && error_ == 0) error_ = errno;
}

void OutputStream::flush() {
  if (std::fflush(stream_.get()) != 0 && error_ == 0) error_ = errno;
  // Another flush, such as the one before a fork, may have encountered the error.
  if (std::ferror(stream_.get()) != 0 && error_ == 0) error_ = EIO;
  if (error_ != 0) throw std::runtime_error(format_write_error(name_, error_));
}

bool OutputStream::is_terminal() const { return isatty(fileno(stream_.get())) != 0; }

}  // namespace sooner
