// An atomic load, store or read-modify-write, as plain data.
#pragma once

#include <cstdint>
#include <optional>

namespace sooner::weave {

/// The bits of an atomic of any size, extended with zeros.
__extension__ using AtomicValue = unsigned __int128;

class MemoryOrder {
 public:
  /// `order` is an __ATOMIC_ constant, whose higher bits may hold processor hints.
  explicit MemoryOrder(int order) : order_(order & 0xff) {}

  [[nodiscard]] bool acquires() const { return order_ != __ATOMIC_RELAXED && order_ != __ATOMIC_RELEASE; }
  [[nodiscard]] bool releases() const { return order_ >= __ATOMIC_RELEASE; }
  [[nodiscard]] bool is_seq_cst() const { return order_ == __ATOMIC_SEQ_CST; }

 private:
  int order_;
};

struct AtomicOperation {
  enum class Kind : std::uint8_t {
    load,
    store,
    exchange,
    compare_exchange_strong,
    compare_exchange_weak,
    fetch_add,
    fetch_sub,
    fetch_and,
    fetch_or,
    fetch_xor,
    fetch_nand,
  };

  Kind kind;
  /// In bytes.
  std::uint8_t size;
  /// The order of an operation that writes, and of one that only reads.
  MemoryOrder write_order;
  MemoryOrder read_order;
  AtomicValue operand = 0;
  AtomicValue expected = 0;

  /// Returns the value that the operation writes if the atomic has the value `old`, or nullopt if it only
  /// reads.
  [[nodiscard]] std::optional<AtomicValue> apply(AtomicValue old) const {
    const auto truncate = [&](AtomicValue value) { return value & (~AtomicValue{0} >> (128 - 8 * size)); };
    switch (kind) {
      case Kind::load: return std::nullopt;
      case Kind::compare_exchange_strong:
      case Kind::compare_exchange_weak: return old == expected ? std::optional(operand) : std::nullopt;
      case Kind::fetch_add: return truncate(old + operand);
      case Kind::fetch_sub: return truncate(old - operand);
      case Kind::fetch_and: return old & operand;
      case Kind::fetch_or: return old | operand;
      case Kind::fetch_xor: return old ^ operand;
      case Kind::fetch_nand: return truncate(~(old & operand));
      default: return operand;
    }
  }
};

}  // namespace sooner::weave
