// Finds the names of enumerators: a compiler spells a template argument by name if it is an enumerator.
#pragma once

#include <sooner/detail/printer.hpp>

namespace sooner::detail {

/// The probed values are -128 to 1023, and then the higher powers of two.
inline constexpr int min_probed_value = -128;
inline constexpr int consecutive_probe_count = 1152;

template <class Enum>
inline constexpr int probe_count = sizeof(Enum) == 1 ? 384 : consecutive_probe_count + 8 * sizeof(Enum) - 10;

/// Uses a bit cast, because a static_cast outside the range of `Enum` is not a constant expression.
template <class Enum, int... index>
auto get_enumerator_signature(Sequence<int, index...>) -> ValueSignature<__builtin_bit_cast(
    Enum, static_cast<__underlying_type(Enum)>(
              index < consecutive_probe_count ? static_cast<unsigned long long>(index + min_probed_value)
                                              : 1024ULL << ((index - consecutive_probe_count) & 63)))...>;

template <class Enum>
void print_enumerator(Printer& out, Enum value) {
  using Probes = MakeSequence<int, probe_count<Enum>>;
  const char* enumerators = "";
  if constexpr (requires { detail::get_enumerator_signature<Enum>(Probes()); }) {
    constexpr const char* signature = decltype(detail::get_enumerator_signature<Enum>(Probes()))::get();
    enumerators = signature;
  }
  const auto underlying_value = static_cast<__underlying_type(Enum)>(value);
  print_enum(out, get_type_signature<Enum>(), enumerators, detail::make_erased_value(underlying_value),
             static_cast<long long>(underlying_value));
}

}  // namespace sooner::detail
