// Chooses how to print a value of any type. Types are detected by the operations that they support, because
// naming them would require their headers. Each condition covers every operation that its branch uses, so a
// type that only resembles a known one falls through to the next.
#pragma once

#include <sooner/detail/print_enum.hpp>
#include <sooner/detail/print_fields.hpp>
#include <sooner/detail/print_fmt.hpp>
#include <sooner/detail/print_format.hpp>
#include <sooner/detail/print_range.hpp>
#include <sooner/detail/print_stream.hpp>

namespace sooner::detail {

template <class T>
void print_bytes(Printer& out, const T& value) {
  constexpr Representation representation = __has_unique_object_representations(T) ? Representation::unique
                                            : __is_trivially_copyable(T)           ? Representation::trivial
                                                                                   : Representation::indirect;
  print_opaque(out, get_type_signature<T>(), __builtin_addressof(value), sizeof(T), representation);
}

template <class T>
void print_by_fmt(Printer& out, const T& value) {
  print_buffered(out, __builtin_addressof(value), [](char* buffer, SizeType capacity, const void* object) {
    return detail::format_with_fmt(buffer, capacity, *static_cast<const T*>(object));
  });
}

/// Prints `value` with `print_text`, which is the user's, and may omit what tells two values apart.
template <class T>
void print_custom(Printer& out, const T& value, void (*print_text)(Printer&, const T&)) {
  if (!needs_exact_text(out)) {
    print_text(out, value);
  } else if constexpr (decomposable<T>) {
    detail::print_fields(out, value);
  } else {
    print_text(out, value);
    detail::print_bytes(out, value);
  }
}

template <class T>
void print_optional(Printer& out, const T& value) {
  if (value.has_value()) {
    if (needs_exact_text(out)) print_raw(out, "value ");
    if constexpr (one_of<decltype(*value), void>) {
      print_raw(out, "void");
    } else {
      detail::print(out, *value);
    }
  } else if constexpr (requires { detail::make_erased_value(value.error()); }) {
    print_raw(out, "error ");
    detail::print(out, value.error());
  } else {
    print_raw(out, "nullopt");
  }
}

struct AlternativePrinter {
  template <class T>
  void operator()(const T& alternative) const {
    print_alternative(*out, get_type_signature<T>(), index);
    detail::print(*out, alternative);
  }
  Printer* out;
  SizeType index;
};

template <class T>
concept variant = requires(const T& value) {
  static_cast<bool>(value.valueless_by_exception());
  visit(AlternativePrinter{nullptr, value.index()}, value);
};

/// Matches a range that has a std::formatter of its own, and not the one that C++23 gives to every range.
/// Asking for that one does not compile if the elements are recursive, so they must be scalars or strings.
template <class T>
concept formatted_range =
    type_argument_count<T> == 0 && (!class_type<Element<const T>> || string_class<Element<const T>>) &&
    !requires { typename T::key_type; } && std_formattable<T> &&
    !requires(std::formatter<T, char> formatter) { formatter.set_brackets("", ""); };

/// Matches a class with a std::formatter that is no range. C++23 would format one that only a non-const
/// object can iterate.
template <class T>
concept formatted_object = !has_member_iterators<T> && std_formattable<T>;

/// Whether `T` is std::monostate or std::nullopt_t, which have no operation to be detected by.
template <class T>
constexpr bool detect_standard_tag() {
  if constexpr (__is_empty(T)) {
    const char* name = get_type_signature<T>();
    while (*name != '\0' && *name != '=') ++name;
    return __builtin_strcmp(name, "= std::monostate]") == 0 ||
           __builtin_strcmp(name, "= std::nullopt_t]") == 0;
  }
  return false;
}

/// Prints a class that is neither a string, a container nor a standard sum or product type.
template <class T>
void print_other_class(Printer& out, const T& value) {
  if constexpr (
      requires(T& bit) { bit.flip(), bit = true, static_cast<bool>(value); } && !requires { value.size(); }) {
    print_raw(out, static_cast<bool>(value) ? "true" : "false");
  } else if constexpr (detail::detect_standard_tag<T>()) {
    print_raw(out, __is_constructible(T) ? "monostate" : "nullopt");
  } else if constexpr (container_adaptor<T>) {
    detail::print(out, AdaptorAccess<T>::get_container(value));
  } else if constexpr (has_global_stream_operator<T> && has_streamable_arguments<T>) {
    detail::print_custom(out, value, print_by_operator<T>);
  } else if constexpr (mutable_view<T>) {
    T copy = value;
    detail::print_range(out, copy);
  } else if constexpr (fmt_formattable<T>) {
    detail::print_custom(out, value, print_by_fmt<T>);
  } else if constexpr (formatted_object<T>) {
    detail::print_custom(out, value, print_by_std_format<T>);
  } else if constexpr (decomposable<T> && __is_aggregate(T)) {  // NOLINT(bugprone-branch-clone)
    detail::print_fields(out, value);
  } else if constexpr (requires { detail::make_erased_value(value.time_since_epoch()); }) {
    detail::print(out, value.time_since_epoch());
    print_raw(out, " since the epoch");
  } else if constexpr (requires { value.is_lock_free(), detail::make_erased_value(value.load()); }) {
    detail::print(out, value.load());
  } else if constexpr (requires { value.valueless_after_move(), detail::make_erased_value(*value); }) {
    if (value.valueless_after_move()) return print_raw(out, "valueless");
    detail::print(out, *value);
  } else if constexpr (requires { requires __is_same(decltype(value.get()), typename T::type&); }) {
    detail::print(out, value.get());
  } else if constexpr (requires { value.expired(), detail::erase_pointer(value.lock().get()); }) {
    print_address(out, detail::erase_pointer(value.lock().get()));
  } else if constexpr (requires { value.all(), StringRef(value.to_string()); }) {
    print_raw(out, value.to_string());
  } else if constexpr (requires { StringRef(value.what()); }) {
    detail::print_custom<T>(out, value,
                            [](Printer& printer, const T& error) { detail::print(printer, error.what()); });
  } else if constexpr (requires { value.hash_code(), StringRef(value.name()); }) {
    print_raw(out, value.name());
  } else if constexpr (requires { StringRef(value.file_name()), value.line() + value.column(); }) {
    print_raw(out, value.file_name());
    print_raw(out, ":");
    detail::print(out, value.line());
  } else if constexpr (type_argument_count<T> == 1 &&
                       requires { detail::make_erased_value(value.error()); }) {
    print_raw(out, "error ");
    detail::print(out, value.error());
  } else if constexpr (decomposable<T>) {
    detail::print_fields(out, value);
  } else {
    detail::print_bytes(out, value);
  }
}

template <class T>
void print_class(Printer& out, const T& value) {
  if constexpr (string_class<T>) {
    print_string(out, value.data(), value.size(), sizeof *value.data());
  } else if constexpr (requires {
                         detail::make_erased_value(value.count()), T::period::num / T::period::den;
                       }) {
    detail::print(out, value.count());
    print_time_unit(out, T::period::num, T::period::den);
  } else if constexpr (requires { static_cast<typename T::element_type*>(value.get()); }) {
    print_address(out, detail::erase_pointer(static_cast<typename T::element_type*>(value.get())));
  } else if constexpr (requires {
                         StringRef(value.category().name()), StringRef(value.message()), value.value() + 0;
                       }) {
    print_raw(out, value.category().name());
    print_raw(out, ": ");
    print_raw(out, value.message());
    if (needs_exact_text(out)) detail::print_bytes(out, value);
  } else if constexpr (requires {
                         requires class_type<typename T::value_type> && !complete<typename T::value_type>;
                       }) {
    detail::print_bytes(out, value);
  } else if constexpr (streamable<T> &&
                       !(optional<T> && type_argument_count<T> > 0 && !has_plain_stream_operator<T>)) {
    // The operator template of boost::optional is declared, but only another header defines it.
    detail::print_custom(out, value, print_by_operator<T>);
  } else if constexpr (range<T>) {
    if constexpr (formatted_range<T>) {
      detail::print_custom(out, value, print_by_std_format<T>);
    } else if constexpr (__is_same(Element<const T>, T) && decomposable<T>) {
      detail::print_fields(out, value);
    } else if constexpr (decomposable<T>) {
      detail::print_custom(out, value, print_range<const T>);
    } else {
      detail::print_range(out, value);
    }
  } else if constexpr (optional<T> && !(__is_aggregate(T) && decomposable<T>)) {
    detail::print_optional(out, value);
  } else if constexpr (variant<T>) {
    if (value.valueless_by_exception()) return print_raw(out, "valueless");
    visit(AlternativePrinter{&out, value.index()}, value);
  } else if constexpr (tuple<T>) {
    detail::print_tuple(out, value, MakeSequence<SizeType, type_argument_count<T>>());
  } else if constexpr (requires { value == T::less || value == T::greater || value == T::equivalent; }) {
    print_raw(out, value == T::less         ? "less"
                   : value == T::greater    ? "greater"
                   : value == T::equivalent ? "equal"
                                            : "unordered");
  } else {
    detail::print_other_class(out, value);
  }
}

template <class Enum>
void print_any_enum(Printer& out, Enum value) {
  constexpr bool is_scoped = !requires { +Enum(); };
  if constexpr (has_global_stream_operator<Enum> || has_plain_stream_operator<Enum> ||
                (is_scoped && has_stream_operator_template<Enum>)) {
    detail::print_custom(out, value, print_by_operator<Enum>);
  } else if constexpr (is_scoped && fmt_formattable<Enum>) {
    detail::print_custom(out, value, print_by_fmt<Enum>);
  } else if constexpr (std_formattable<Enum>) {
    detail::print_custom(out, value, print_by_std_format<Enum>);
  } else {
    detail::print_enumerator(out, value);
  }
}

template <class T>
void print_integer(Printer& out, T value) {
  using Unsigned = unsigned long long;
  if constexpr (sizeof(T) > sizeof(Unsigned)) {
    print_wide_number(out, static_cast<Unsigned>(value >> 64), static_cast<Unsigned>(value), T(-1) < T(1));
  } else if constexpr (T(-1) < T(1)) {
    print_number(out, static_cast<long long>(value));
  } else {
    print_number(out, static_cast<Unsigned>(value));
  }
}

/// Prints a type such as std::float16_t or __float128, through the standard type that is closest in size.
template <class T>
void print_extended_floating(Printer& out, const T& value) {
  if constexpr (sizeof(T) <= sizeof(float)) {
    print_number(out, static_cast<float>(value));
  } else if constexpr (sizeof(T) <= sizeof(double)) {
    print_number(out, static_cast<double>(value));
  } else {
    print_number(out, static_cast<long double>(value));
    if (needs_exact_text(out)) detail::print_bytes(out, value);
  }
}

template <class T>
void print(Printer& out, const T& value) {
  if constexpr (class_type<T> && !complete<T>) {
    print_opaque(out, get_type_signature<T>(), nullptr, 0, Representation::indirect);
    print_raw(out, " at ");
    print_address(out, __builtin_addressof(value));
  } else if constexpr (requires(StringifySink sink) { AbslStringify(sink, value); }) {
    StringifySink sink{&out};
    AbslStringify(sink, value);
    if (needs_exact_text(out)) detail::print_bytes(out, value);
  } else if constexpr (class_type<T>) {
    detail::print_class(out, value);
  } else if constexpr (__is_enum(T)) {
    detail::print_any_enum(out, value);
  } else if constexpr (one_of<T, bool>) {
    print_raw(out, value ? "true" : "false");
  } else if constexpr (character<T>) {
    print_character(out, static_cast<char32_t>(value), sizeof(T));
  } else if constexpr (floating<T>) {
    print_number(out, static_cast<RemoveCvRef<T>>(value));
  } else if constexpr (integer<T>) {
    detail::print_integer(out, value);
  } else if constexpr (one_of<T, decltype(nullptr)>) {
    print_address(out, nullptr);
  } else if constexpr (requires { requires character<RemoveCvRef<decltype(*value)>>; }) {
    print_c_string(out, detail::erase_pointer(+value), array_size<RemoveCvRef<T>>, sizeof *value);
  } else if constexpr (is_array<RemoveCvRef<T>>) {
    detail::print_range(out, value);
  } else if constexpr (requires { detail::erase_pointer(+value); }) {
    print_address(out, detail::erase_pointer(+value));
  } else if constexpr (requires { value[0]; }) {
    detail::print_indexed(out, value, sizeof value / sizeof value[0]);
  } else if constexpr (requires { value < value, static_cast<long double>(value); }) {
    detail::print_extended_floating(out, value);
  } else if constexpr (complete<T>) {
    detail::print_bytes(out, value);
  } else {
    print_address(out, __builtin_addressof(value));
  }
}

}  // namespace sooner::detail
