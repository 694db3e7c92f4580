#include "lib/sources/lite/frame_reader.hpp"

#include <absl/strings/escaping.h>

#include <utility>

namespace sooner {
namespace {

constexpr std::size_t retained_size = 32 << 10;

}  // namespace

void FrameReader::read(std::string_view bytes, const std::function<void(std::string)>& on_message) {
  using lite::frame_marker;
  while (!bytes.empty()) {
    if (pending_.empty()) {
      const std::size_t text_size = std::min(bytes.find(frame_marker.front()), bytes.size());
      add_output(bytes.substr(0, text_size));
      bytes.remove_prefix(text_size);
    }
    for (; !bytes.empty() && pending_.size() < frame_marker.size() &&
           bytes.front() == frame_marker[pending_.size()];
         bytes.remove_prefix(1))
      pending_ += bytes.front();
    if (pending_.size() >= frame_marker.size()) {
      const std::size_t digit_count = std::min(bytes.find_first_not_of("0123456789abcdef\r"), bytes.size());
      pending_ += bytes.substr(0, digit_count);
      bytes.remove_prefix(digit_count);
    }
    if (bytes.empty()) return;
    if (pending_.size() < frame_marker.size()) {
      finish();
      continue;
    }
    // A frame that another thread has interrupted gives an invalid message.
    std::string digits = std::exchange(pending_, {}).substr(frame_marker.size());
    std::erase(digits, '\r');
    const bool is_complete = bytes.starts_with('\n') && digits.size() % 2 == 0;
    if (is_complete) bytes.remove_prefix(1);
    on_message(is_complete ? absl::HexStringToBytes(digits) : "");
  }
}

void FrameReader::add_output(std::string_view text) {
  output_ += text;
  if (output_.size() <= 4 * retained_size) return;
  omitted_size_ += output_.size() - 2 * retained_size;
  output_.erase(retained_size, output_.size() - 2 * retained_size);
}

std::string FrameReader::take_output() {
  if (omitted_size_ > 0)
    output_.insert(retained_size, concat("\n... ", std::exchange(omitted_size_, 0), " bytes omitted ...\n"));
  return replace_all(std::exchange(output_, {}), "\r\n", "\n");
}

void FrameReader::finish() { add_output(std::exchange(pending_, {})); }

}  // namespace sooner
