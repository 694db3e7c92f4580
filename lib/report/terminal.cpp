#include "lib/report/terminal.hpp"

#include <fmt/format.h>

#include <array>
#include <utility>

#include "lib/runner/text.hpp"

namespace sooner {
namespace {

bool supports_escape_sequences(const OutputStream& out) {
  return out.is_terminal() && get_environment_variable("TERM") != "dumb";
}

}  // namespace

Terminal::Terminal(OutputStream out, Color color, bool may_redraw)
    : out_(std::move(out)),
      can_redraw_(may_redraw && supports_escape_sequences(out_)),
      has_color_(color == Color::always || (color == Color::on_terminal && supports_escape_sequences(out_) &&
                                            get_environment_variable("NO_COLOR").empty())) {}

std::string Terminal::apply_style(Style style, std::string_view text) const {
  constexpr std::array codes{"32", "1;31", "1;35", "33", "1", "2"};
  return has_color_ ? fmt::format("\033[{}m{}\033[0m", codes[static_cast<std::size_t>(style)], text)
                    : std::string(text);
}

void Terminal::write(std::string_view text) {
  if (live_line_count_ > 0) out_.write(fmt::format("\r\033[{}A\033[J", std::exchange(live_line_count_, 0)));
  out_.write(text);
}

void Terminal::draw_live_lines(const std::vector<std::string>& lines) {
  // With wrapping off, each line takes one row however narrow the terminal is. Each character that does not
  // fit
  // overwrites the last column, so each line ends with a space.
  std::string text = "\033[?7l";
  for (const std::string& line : lines) text += line + " \n";
  text += "\033[?7h";
  write(text);
  live_line_count_ = lines.size();
}

}  // namespace sooner
