// The interface through which the templates in print.hpp describe a value to the library.
#pragma once

#include <sooner/detail/type_traits.hpp>

namespace sooner::detail {

class Printer;

/// A type-erased, non-owning reference to a printable object.
struct ErasedValue {
  const void* object;
  void (*print)(Printer&, const void*);
};

/// Whether two unequal values have printed alike, so that `out` needs every detail that may tell them apart.
bool needs_exact_text(const Printer& out);

void print_raw(Printer&, StringRef text);
/// Prints `count` code units of `unit_size` bytes each, as a quoted string.
void print_string(Printer&, const void* units, SizeType count, SizeType unit_size);
/// Prints the code units before the first NUL. `capacity` is the size of an array, or 0 for a pointer.
void print_c_string(Printer&, const void* units, SizeType capacity, SizeType unit_size);
void print_character(Printer&, char32_t code, SizeType unit_size);
void print_number(Printer&, long long value);
void print_number(Printer&, unsigned long long value);
void print_number(Printer&, float value);
void print_number(Printer&, double value);
void print_number(Printer&, long double value);
void print_wide_number(Printer&, unsigned long long high, unsigned long long low, bool is_signed);
void print_address(Printer&, const void* address);
/// `type` is a result of get_type_signature, and `enumerators` the ValueSignature of the probed values.
void print_enum(Printer&, const char* type, const char* enumerators, ErasedValue underlying_value,
                long long number);
void print_time_unit(Printer&, long long numerator, long long denominator);
void print_streamed(Printer&, const void* object, void (*write)(std::ostream&, const void*));
/// Prints the text that `write` produces for `object`. `write` fills a buffer of the given capacity, and
/// returns the size of the complete text.
void print_buffered(Printer&, const void* object, SizeType (*write)(char*, SizeType, const void*));
/// Says which alternative of a variant the next value is.
void print_alternative(Printer&, const char* type, SizeType index);

/// How much the bytes of an object say about its value.
enum class Representation { unique, trivial, indirect };
/// Prints an object of `size` bytes that has no printer.
void print_opaque(Printer&, const char* type, const void* object, SizeType size, Representation);

/// The children of a `map` are pairs, and those of a `record` have names.
enum class Shape { scalar, sequence, set, map, tuple, record };
/// Starts a value that has children. Returns the number of leading children that the caller may omit.
SizeType begin_compound(Printer&, Shape shape, const char* type = nullptr);
/// Prints the next child. The last identifier in `name` is its name. Returns false if no more are needed.
bool print_child(Printer&, ErasedValue child, const char* name = nullptr);
/// `size` is the number of children, or 0 if that is unknown.
void end_compound(Printer&, SizeType size = 0);

template <class T>
void print(Printer& out, const T& value);

template <class T>
void print_erased(Printer& out, const void* object) {
  detail::print(out, *reinterpret_cast<RemoveCvRef<T>*>(const_cast<void*>(object)));
}

template <class T>
const void* erase_pointer(T* pointer) {
  return const_cast<const void*>(reinterpret_cast<const volatile void*>(pointer));
}

template <class T>
ErasedValue make_erased_value(const T& value) {
  return {const_cast<const void*>(reinterpret_cast<const volatile void*>(__builtin_addressof(value))),
          &print_erased<T>};
}

/// The sink that is passed to AbslStringify.
struct StringifySink {
  void Append(StringRef text) { print_raw(*printer, text); }
  void Append(SizeType count, char c) {
    for (; count > 0; --count) Append({&c, 1});
  }
  template <class View>
  friend void AbslFormatFlush(StringifySink* sink, View text) {
    sink->Append({text.data(), text.size()});
  }
  Printer* printer;
};

}  // namespace sooner::detail
