// Snapshots of the process state that a test can change, and that would affect the next test.
//
// Changes are detected, not undone: a library that applies a setting on first use would not apply it again.
#pragma once

#include <array>
#include <clocale>
#include <ios>
#include <locale>
#include <optional>
#include <string>
#include <vector>

#include "lib/process/current_process.hpp"

namespace sooner {

/// A description of a change, such as "it changed the umask", or nothing if there is no change.
using StateChange = std::optional<std::string_view>;

/// A snapshot of the settings that only a system call can change.
class KernelState {
 public:
  /// Takes the snapshot. `stats` must outlive this object.
  explicit KernelState(const ProcessStats& stats);

  /// Returns the first difference between the current settings and the snapshot.
  [[nodiscard]] StateChange find_change() const;
  /// Undoes the changes that would break a teardown: the working directory, and timers that may still fire.
  void prepare_for_tear_down() const;

 private:
  const ProcessStats& stats_;
  /// The bytes that each probe read at construction.
  std::vector<std::string> snapshots_;
};

/// A snapshot of the settings of the C and C++ libraries and of the processor.
class LibraryState {
 public:
  LibraryState();

  /// Returns the first difference from the snapshot. If there is none, resets the state that ordinary I/O and
  /// arithmetic modify: the formatting, error flags and orientation of the standard streams, and the
  /// floating-point exception flags.
  [[nodiscard]] StateChange find_change() const;

 private:
  template <class Char>
  struct Stream {
    Stream(std::basic_ios<Char>& stream);
    [[nodiscard]] bool is_changed() const;
    void reset_formatting() const;

    std::basic_ios<Char>& stream;
    std::basic_streambuf<Char>* buffer;
    std::locale locale;
    std::ios::fmtflags flags;
    std::ios::iostate exceptions;
    std::streamsize precision;
    Char fill;
  };

  [[nodiscard]] bool is_environment_changed() const;
  [[nodiscard]] StateChange find_stream_change() const;

  std::vector<std::string> environment_;
  std::locale global_locale_;
  std::string c_locale_;
  locale_t thread_locale_;
  std::array<Stream<char>, 4> streams_;
  std::array<Stream<wchar_t>, 4> wide_streams_;
  std::array<int, 3> orientations_;
  std::array<std::size_t, 2> buffering_;
  std::uint64_t floating_point_modes_;
  int floating_point_flags_;
  std::terminate_handler terminate_handler_;
  std::new_handler new_handler_;
};

}  // namespace sooner
