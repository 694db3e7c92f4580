#pragma once

#include <fmt/format.h>

#include <stdexcept>

namespace sooner::filetests {

/// Throws std::runtime_error with the formatted message. The handler adds the file and line.
template <class... Values>
[[noreturn]] void throw_parse_error(fmt::format_string<Values...> format, Values&&... values) {
  throw std::runtime_error(fmt::format(format, std::forward<Values>(values)...));
}

}  // namespace sooner::filetests
