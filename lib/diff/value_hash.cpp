#include "lib/diff/value_hash.hpp"

#include <cstring>
#include <utility>

#include "lib/runtime/exceptions.hpp"

namespace sooner {
namespace {

using detail::Shape;

std::uint64_t scramble_hash(std::uint64_t bits) {
  bits = (bits ^ bits >> 32) * 0x9e3779b97f4a7c15 + 1;
  return (bits ^ bits >> 29) * 0xbf58476d1ce4e5b9;
}

}  // namespace

std::uint64_t ValueHasher::hash_value(detail::ErasedValue value, FormatOptions format_options) {
  options = format_options;
  depth = 1;
  text.clear();
  std::uint64_t hash = 0;
  try_call([&] { hash = hash_text_of(value); }, [] {});
  return hash;
}

std::uint64_t ValueHasher::hash_text_of(detail::ErasedValue value) {
  if (remaining_count_ == 0) return 0;
  --remaining_count_;
  const std::size_t begin = text.size();
  value.print(*this, value.object);
  const std::string_view bytes = std::string_view(text).substr(begin);
  std::uint64_t hash = 0;
  if (bytes.size() == sizeof hash) {
    std::memcpy(&hash, bytes.data(), sizeof hash);
  } else {
    hash = std::hash<std::string_view>()(bytes);
  }
  text.erase(begin);
  return scramble_hash(hash);
}

std::size_t ValueHasher::begin_compound(Shape shape, const char* /*type_signature*/) {
  level_ = {shape};
  return 0;
}

bool ValueHasher::print_child(detail::ErasedValue child, const char* /*name*/) {
  constexpr std::size_t max_depth = 200;
  if (depth >= max_depth || is_exhausted()) return false;
  const Level outer = level_;
  const bool was_in_record =
      std::exchange(options.is_in_record, options.is_in_record || outer.shape == Shape::record);
  ++depth;
  const std::uint64_t hash = hash_text_of(child);
  --depth;
  options.is_in_record = was_in_record;
  const bool is_ordered = outer.shape != Shape::set && outer.shape != Shape::map;
  level_ = {outer.shape, (is_ordered ? scramble_hash(outer.hash) : outer.hash) + hash};
  return true;
}

void ValueHasher::end_compound(std::size_t /*size*/) {
  text.append(reinterpret_cast<const char*>(&level_.hash), sizeof level_.hash);
}

}  // namespace sooner
