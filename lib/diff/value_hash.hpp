// Hashes a value through its printer, so that equal parts of two values need neither == nor formatting.
#pragma once

#include <cstdint>
#include <vector>

#include "lib/runtime/printer.hpp"

namespace sooner {

class ValueHasher final : private detail::Printer {
 public:
  ValueHasher() : Printer({}) { is_raw = true; }

  /// Values that print alike under `format_options` have equal hashes, unless one has a NaN. The order of the
  /// elements of a set or a map does not matter.
  std::uint64_t hash_value(detail::ErasedValue value, FormatOptions format_options);

  /// Whether hashing has stopped, because the values may be infinite or cyclic.
  [[nodiscard]] bool is_exhausted() const { return remaining_count_ == 0; }

 private:
  struct Level {
    detail::Shape shape = detail::Shape::scalar;
    std::uint64_t hash = 0;
  };

  std::size_t begin_compound(detail::Shape shape, const char* type_signature) override;
  bool print_child(detail::ErasedValue child, const char* name) override;
  void end_compound(std::size_t size) override;
  std::uint64_t hash_text_of(detail::ErasedValue value);

  Level level_;
  std::size_t remaining_count_ = 100'000'000;
};

}  // namespace sooner
