// Prints the fields of a struct, with their names. A structured binding pack gives the fields, and the
// compiler spells the name of each in the signature of a template that takes its address. GCC 16 and clang 21
// accept such packs before C++26. With another compiler, no type is `decomposable`.
#pragma once

#include <sooner/detail/printer.hpp>

#ifdef __has_builtin
#if __has_builtin(__builtin_structured_binding_size)
#define SOONER_HAS_BINDING_PACKS_
#endif
#endif

#ifdef SOONER_HAS_BINDING_PACKS_

namespace sooner::detail {

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wc++26-extensions"
#pragma GCC diagnostic ignored "-Waddress-of-packed-member"

/// Excludes the types that decompose through `get`, since those have no fields to name.
template <class T>
concept decomposable = requires { __builtin_structured_binding_size(T); } && !requires(const T& value) {
  get<0>(value);
} && !requires(const T& value) { value.template get<0>(); } && !__is_abstract(T);

/// Gives the fields of a `T` constant addresses, without constructing one.
template <class T>
union FieldLayout {
  constexpr FieldLayout() : unused() {}
  constexpr ~FieldLayout() {}
  char unused;
  T value;
};
template <class T>
inline constexpr FieldLayout<T> field_layout;

template <class T, SizeType index>
constexpr auto get_field_address() {
  const auto& [... fields] = field_layout<T>.value;
  if constexpr (requires { &fields...[index]; } || class_type<RemoveCvRef<decltype(fields...[index])>>) {
    return __builtin_addressof(fields...[index]);
  } else {
    return nullptr;
  }
}

/// Returns an empty string for a reference. The name of a bit-field is "nullptr".
template <class T, SizeType index>
constexpr const char* get_field_signature() {
  if constexpr (requires { typename ValueSignature<detail::get_field_address<T, index>()>; }) {
    return ValueSignature<detail::get_field_address<T, index>()>::get();
  } else {
    return "";
  }
}

template <class T, SizeType... index>
void print_indexed_fields(Printer& out, const T& value, Sequence<SizeType, index...>) {
  [[maybe_unused]] const auto& [... fields] = value;
  [[maybe_unused]] constexpr const char* names[]{detail::get_field_signature<T, index>()..., nullptr};
  begin_compound(out, Shape::record, get_type_signature<T>());
  static_cast<void>((print_child(out, detail::make_erased_value(fields), names[index]) && ...));
  end_compound(out);
}

template <class T>
void print_fields(Printer& out, const T& value) {
  detail::print_indexed_fields(out, value, MakeSequence<SizeType, __builtin_structured_binding_size(T)>());
}

#pragma GCC diagnostic pop

}  // namespace sooner::detail

#else

namespace sooner::detail {

template <class T>
concept decomposable = false;

template <class T>
void print_fields(Printer& out, const T& value);

}  // namespace sooner::detail

#endif
