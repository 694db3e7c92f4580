// Colored text, and live lines: status lines that are redrawn below the permanent output.
#pragma once

#include <vector>

#include "lib/report/output_stream.hpp"

namespace sooner {

enum class Color { on_terminal, always, never };
enum class Style { green, red, magenta, yellow, bold, dim };

class Terminal {
 public:
  /// Live lines are enabled if `may_redraw` is true and `out` is a terminal that supports escape sequences.
  Terminal(OutputStream out, Color color, bool may_redraw);

  [[nodiscard]] bool can_redraw() const { return can_redraw_; }
  [[nodiscard]] bool has_live_lines() const { return live_line_count_ > 0; }

  /// Returns `text` in the escape sequences of `style`, or unchanged if color is disabled.
  [[nodiscard]] std::string apply_style(Style style, std::string_view text) const;

  /// Erases the live lines, and writes `text`.
  void write(std::string_view text);
  /// Replaces the live lines with `lines`.
  void draw_live_lines(const std::vector<std::string>& lines);
  void flush() { out_.flush(); }
  /// Like `flush`, but an error is thrown only by the next `flush`.
  void publish() { out_.publish(); }

 private:
  OutputStream out_;
  bool can_redraw_;
  bool has_color_;
  std::size_t live_line_count_ = 0;
};

}  // namespace sooner
