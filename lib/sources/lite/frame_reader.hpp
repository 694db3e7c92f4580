// Splits the output of a lite binary into its messages and the text between them.
#pragma once

#include <functional>
#include <string>

#include "lib/lite/messages.hpp"

namespace sooner {

class FrameReader {
 public:
  /// Passes on each message that `bytes` completes, as the input of `decode`. Its cost is linear in their
  /// size.
  void read(std::string_view bytes, const std::function<void(std::string encoded_message)>& on_message);
  /// Returns and clears the text so far. Of over 64 KiB, it has the start and the end.
  std::string take_output();
  /// Treats an incomplete frame as text.
  void finish();

 private:
  void add_output(std::string_view text);

  /// A frame, or what may be the start of one.
  std::string pending_;
  std::string output_;
  std::size_t omitted_size_ = 0;
};

}  // namespace sooner
