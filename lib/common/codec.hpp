// The binary format of everything that one sooner process tells another, through shared memory or a socket.
//
// An integer is a base-128 varint. A string or a vector is its size and then its elements, and a variant is
// its index and then its value. A struct is the fields that its member function `tie_fields` returns.
#pragma once

#include <bit>
#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

namespace sooner {

template <class T>
concept Scalar = std::is_integral_v<T> || std::is_enum_v<T>;

/// Passes the encoding of a value to `write` in chunks. It does not allocate, so a signal handler may use it.
template <class Write>
class Encoder {
 public:
  /// Strings are truncated to `max_string_size` bytes.
  explicit Encoder(Write write, std::size_t max_string_size = SIZE_MAX)
      : write_(write), max_string_size_(max_string_size) {}

  template <Scalar T>
  void encode(T value) {
    auto bits = static_cast<std::uint64_t>(value);
    do {
      const auto byte = static_cast<char>((bits & 0x7f) | (bits > 0x7f ? 0x80 : 0));
      write_(std::string_view(&byte, 1));
      bits >>= 7;
    } while (bits != 0);
  }

  void encode(double value) { encode(std::bit_cast<std::uint64_t>(value)); }
  void encode(std::chrono::nanoseconds value) { encode(value.count()); }

  void encode(std::string_view text) {
    text = text.substr(0, max_string_size_);
    encode(text.size());
    write_(text);
  }

  template <class T>
  void encode(const std::optional<T>& value) {
    encode(value.has_value());
    if (value) encode(*value);
  }

  template <class T>
  void encode(const std::vector<T>& elements) {
    encode(elements.size());
    for (const T& element : elements) encode(element);
  }

  template <class... Types>
  void encode(const std::variant<Types...>& value) {
    encode(value.index());
    std::visit([this](const auto& alternative) { this->encode(alternative); }, value);
  }

  template <class T>
    requires requires(T value) { value.tie_fields(); }
  void encode(const T& value) {
    std::apply([&](const auto&... fields) { (this->encode(fields), ...); },
               const_cast<T&>(value).tie_fields());
  }

 private:
  Write write_;
  std::size_t max_string_size_;
};

/// Each `decode` reads one value, and returns false if the input is truncated or invalid.
class Decoder {
 public:
  explicit Decoder(std::string_view input) : input_(input) {}
  [[nodiscard]] bool is_at_end() const { return input_.empty(); }

  template <Scalar T>
  bool decode(T& value) {
    std::uint64_t bits = 0;
    for (int shift = 0; shift < 64 && !input_.empty(); shift += 7) {
      const auto byte = static_cast<unsigned char>(input_.front());
      input_.remove_prefix(1);
      bits |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte > 0x7f) continue;
      value = static_cast<T>(bits);
      return static_cast<std::uint64_t>(value) == bits;
    }
    return false;
  }

  bool decode(double& value) { return decode_as<std::uint64_t>(value, std::bit_cast<double, std::uint64_t>); }
  bool decode(std::chrono::nanoseconds& value) { return decode_as<std::int64_t>(value, std::identity()); }
  bool decode(std::string& text) { return decode_as<std::string_view>(text, std::identity()); }

  /// `text` refers to the input afterwards.
  bool decode(std::string_view& text) {
    std::size_t size = 0;
    if (!decode(size) || size > input_.size()) return false;
    text = input_.substr(0, size);
    input_.remove_prefix(size);
    return true;
  }

  template <class T>
  bool decode(std::optional<T>& value) {
    bool has_value = false;
    return decode(has_value) && (!has_value || decode(value.emplace()));
  }

  template <class T>
  bool decode(std::vector<T>& elements) {
    std::size_t size = 0;
    if (!decode(size) || size > input_.size()) return false;
    elements.clear();
    while (elements.size() < size) {
      if (!decode(elements.emplace_back())) return false;
    }
    return true;
  }

  template <class... Types>
  bool decode(std::variant<Types...>& value) {
    std::size_t index = 0;
    // NOLINTNEXTLINE(bugprone-inc-dec-in-conditions): && and || order the operands.
    return decode(index) && ((index-- == 0 && decode(value.template emplace<Types>())) || ...);
  }

  template <class T>
    requires requires(T value) { value.tie_fields(); }
  bool decode(T& value) {
    return std::apply([&](auto&... fields) { return (this->decode(fields) && ...); }, value.tie_fields());
  }

 private:
  template <class Encoded, class T, class Convert>
  bool decode_as(T& value, Convert convert) {
    Encoded encoded{};
    const bool is_valid = decode(encoded);
    value = T(convert(encoded));
    return is_valid;
  }

  std::string_view input_;
};

template <class T>
std::string encode(const T& value) {
  std::string bytes;
  Encoder([&bytes](std::string_view chunk) { bytes += chunk; }).encode(value);
  return bytes;
}

/// Returns nothing unless `bytes` is exactly one T. The string views in the result refer to `bytes`.
template <class T>
std::optional<T> decode(std::string_view bytes) {
  Decoder decoder(bytes);
  std::optional<T> value(std::in_place);
  if (!decoder.decode(*value) || !decoder.is_at_end()) value.reset();
  return value;
}

}  // namespace sooner
