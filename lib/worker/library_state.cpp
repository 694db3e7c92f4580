#include <stdio_ext.h>
#include <unistd.h>

#include <algorithm>
#include <cfenv>
#include <cstring>
#include <cwchar>
#include <iostream>

#include "lib/worker/process_state.hpp"

namespace sooner {
namespace {

std::array<std::FILE*, 3> get_c_streams() { return {stdin, stdout, stderr}; }

/// Returns a value that encodes the buffer size and the line buffering of `stream`. It is 0 for an unbuffered
/// stream, which gets a buffer of one byte at its first use.
std::size_t read_buffering(std::FILE* stream) {
  return __fbufsize(stream) / 2 * 2 + (__flbf(stream) != 0 ? 1 : 0);
}

/// Returns the rounding mode, the traps, the precision and the handling of denormals.
std::uint64_t read_floating_point_modes() {
  femode_t modes{};
  fegetmode(&modes);
#ifdef __x86_64__
  constexpr unsigned exception_flags = 0x3f;
  modes.__mxcsr &= ~exception_flags;
#endif
  std::uint64_t bits = 0;
  std::memcpy(&bits, &modes, std::min(sizeof bits, sizeof modes));
  return bits;
}

}  // namespace

template <class Char>
LibraryState::Stream<Char>::Stream(std::basic_ios<Char>& stream)
    : stream(stream),
      buffer(stream.rdbuf()),
      locale(stream.getloc()),
      flags(stream.flags()),
      exceptions(stream.exceptions()),
      precision(stream.precision()),
      fill(stream.fill()) {}

template <class Char>
bool LibraryState::Stream<Char>::is_changed() const {
  return stream.rdbuf() != buffer || stream.getloc() != locale || stream.exceptions() != exceptions;
}

template <class Char>
void LibraryState::Stream<Char>::reset_formatting() const {
  if (buffer != nullptr) stream.clear();
  stream.flags(flags);
  stream.width(0);
  stream.precision(precision);
  stream.fill(fill);
}

LibraryState::LibraryState()
    : c_locale_(std::setlocale(LC_ALL, nullptr)),
      thread_locale_(uselocale(nullptr)),
      streams_{std::cin, std::cout, std::cerr, std::clog},
      wide_streams_{std::wcin, std::wcout, std::wcerr, std::wclog},
      orientations_{std::fwide(stdin, 0), std::fwide(stdout, 0), std::fwide(stderr, 0)},
      buffering_{read_buffering(stdout), read_buffering(stderr)},
      floating_point_modes_(read_floating_point_modes()),
      floating_point_flags_(std::fetestexcept(FE_ALL_EXCEPT)),
      terminate_handler_(std::get_terminate()),
      new_handler_(std::get_new_handler()) {
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry)
    environment_.emplace_back(*entry);
}

bool LibraryState::is_environment_changed() const {
  if (environ == nullptr) return !environment_.empty();
  char** entry = environ;
  for (const std::string& expected : environment_) {
    if (*entry == nullptr || std::strcmp(*entry, expected.c_str()) != 0) return true;
    ++entry;
  }
  return *entry != nullptr;
}

StateChange LibraryState::find_stream_change() const {
  if (std::array{read_buffering(stdout), read_buffering(stderr)} != buffering_ ||
      std::ranges::any_of(streams_, &Stream<char>::is_changed) ||
      std::ranges::any_of(wide_streams_, &Stream<wchar_t>::is_changed))
    return "it gave a standard stream another buffer, locale or exception mask";
  const bool has_pushed_back_characters = stdin->_IO_save_base != nullptr;
  if (has_pushed_back_characters) __fpurge(stdin);
  for (std::size_t index = 0; index < orientations_.size(); ++index) {
    std::FILE* stream = get_c_streams()[index];
    if (stream->_mode > 0 && orientations_[index] <= 0) return "it made a standard stream wide-oriented";
    // Any output of bytes orients a stream, after which wide output fails.
    stream->_mode = orientations_[index];
    clearerr_unlocked(stream);
  }
  std::ranges::for_each(streams_, &Stream<char>::reset_formatting);
  std::ranges::for_each(wide_streams_, &Stream<wchar_t>::reset_formatting);
  return std::nullopt;
}

StateChange LibraryState::find_change() const {
  if (is_environment_changed()) return "it changed the environment";
  if (std::locale() != global_locale_ || c_locale_ != std::setlocale(LC_ALL, nullptr) ||
      uselocale(nullptr) != thread_locale_)
    return "it changed the locale";
  if (read_floating_point_modes() != floating_point_modes_) return "it changed a floating-point mode";
  const int raised_flags = std::fetestexcept(FE_ALL_EXCEPT) & ~floating_point_flags_;
  if (raised_flags != 0) std::feclearexcept(raised_flags);
  if (std::get_terminate() != terminate_handler_ || std::get_new_handler() != new_handler_)
    return "it changed the terminate handler or the new handler";
  return find_stream_change();
}

}  // namespace sooner
