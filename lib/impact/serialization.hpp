// Binary serialization with a checksum. A struct must either have no pointers and no padding, or list its
// members in `fields()`. If version 1 had other members, it lists those in `fields_of_version_1()`.
#pragma once

#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "lib/impact/hash.hpp"
#include "lib/symbols/bytes.hpp"

namespace sooner::impact {
namespace serialization {

/// Increment this when the layout or the meaning of any serialized value changes, and keep reading the older
/// versions. An older release then fails to deserialize the new values.
constexpr Hash format_version = 2;

template <class T>
concept TriviallySerializable = std::has_unique_object_representations_v<T>;

/// Calls `copy(address, size)` for each contiguous range of bytes in `value`, in order.
template <class T, class Copy>
void visit_bytes(T& value, Hash version, const Copy& copy) {
  if constexpr (TriviallySerializable<T>) {
    copy(&value, sizeof value);
  } else if constexpr (requires { value.fields(); }) {
    const auto visit_fields = [&](auto&... fields) { (visit_bytes(fields, version, copy), ...); };
    if constexpr (requires { value.fields_of_version_1(); }) {
      if (version == 1) return std::apply(visit_fields, value.fields_of_version_1());
    }
    std::apply(visit_fields, value.fields());
  } else {
    std::uint64_t size = value.size();
    visit_bytes(size, version, copy);
    value.resize(size);
    if constexpr (TriviallySerializable<typename T::value_type>) {
      if (size > 0) copy(value.data(), size * sizeof value[0]);
    } else {
      for (auto& element : value) visit_bytes(element, version, copy);
    }
  }
}

}  // namespace serialization

/// Returns the bytes of `value`, followed by a checksum. `value` is not modified.
template <class T>
std::string serialize(T& value) {
  std::string bytes;
  const auto append = [&](const void* source, std::size_t size) {
    bytes.append(static_cast<const char*>(source), size);
  };
  serialization::visit_bytes(value, serialization::format_version, append);
  const Hash checksum = hash(bytes, serialization::format_version);
  append(&checksum, sizeof checksum);
  return bytes;
}

/// Returns the value that `bytes` encodes, or nullopt if `bytes` is truncated or fails its checksum.
template <class T>
std::optional<T> deserialize(std::string_view bytes) {
  if (bytes.size() < sizeof(Hash)) return std::nullopt;
  const auto checksum = read_unaligned<Hash>(bytes.substr(bytes.size() - sizeof(Hash)));
  bytes.remove_suffix(sizeof checksum);
  Hash version = serialization::format_version;
  while (version > 0 && checksum != hash(bytes, version)) --version;
  if (version == 0) return std::nullopt;
  std::optional<T> value(std::in_place);
  serialization::visit_bytes(*value, version, [&](void* destination, std::size_t size) {
    bytes.remove_prefix(bytes.copy(static_cast<char*>(destination), size));
  });
  return value;
}

}  // namespace sooner::impact
