// The typed variables of a matrix.
#pragma once

#include <sooner/detail/compare.hpp>
#include <sooner/detail/declare.hpp>

namespace sooner::detail {
struct InPlace {
  void* address;
};
}  // namespace sooner::detail

inline void* operator new(sooner::detail::SizeType, sooner::detail::InPlace placement) {
  return placement.address;
}
inline void operator delete(void*, sooner::detail::InPlace) {}

namespace sooner::detail {

void add_axis(MetadataBuilder&, const char* id);
/// Adds `value` to the last axis of the builder. The object must be valid until the process exits.
void add_axis_value(MetadataBuilder&, ErasedValue value);
/// Marks the test as an error, because the common type of the last axis cannot represent all its values.
void report_lossy_axis(MetadataBuilder&);
/// Returns the address of the running test's value on the axis with index `axis`.
const void* get_axis_value(SizeType axis);
/// Ends the test with an error, because the fixture's member cannot represent the value of `axis`.
[[noreturn]] void fail_axis_assignment(SizeType axis);

/// The variable type of an axis of string literals, so that `variant == "a100"` compares contents. It
/// converts to a C string. In a file that includes <string>, it also derives from std::string.
template <class File, class String = std::string>
struct AxisString {
  AxisString(const char* literal) : literal_(literal) {}
  operator const char*() const { return literal_; }
  [[nodiscard]] const char* c_str() const { return literal_; }
  bool operator==(const char* other) const {
    return other != nullptr && __builtin_strcmp(literal_, other) == 0;
  }
  bool operator==(const AxisString& other) const { return *this == other.literal_; }
  friend void AbslStringify(StringifySink& sink, const AxisString& text) {
    detail::print(*sink.printer, text.literal_);
  }

 private:
  const char* literal_;
};
template <class File, complete String>
struct AxisString<File, String> : String {
  AxisString(const char* literal) : String(literal), literal_(literal) {}
  operator const char*() const { return literal_; }
  /// std::filesystem::path takes a string, but no class that derives from one.
  template <class Path>
    requires requires { Path::preferred_separator; }
  operator Path() const {
    return Path(literal_);
  }

 private:
  const char* literal_;
};

template <class T, class... Rest>
auto get_common_value(T first, Rest... rest) {
  if constexpr ((__is_same(T, Rest) && ...)) {
    return first;
  } else {
    return true ? first : detail::get_common_value(rest...);
  }
}

template <class... Values>
auto* add_axis_with_values(MetadataBuilder& builder, const char* id, Values... values) {
  using T = decltype(detail::get_common_value(values...));
  add_axis(builder, id);
  if constexpr (number<T> && !(__is_same(T, Values) && ...)) {
    if (!(detail::evaluate_comparison<Op::eq>(static_cast<T>(values), values) && ...))
      report_lossy_axis(builder);
  }
  (add_axis_value(builder, detail::make_erased_value(*new T(static_cast<T>(values)))), ...);
  return static_cast<T*>(nullptr);
}

/// For an axis that is written like `(x, {1, 2, 3})`.
template <class T>
T* add_axis_with_values(MetadataBuilder& builder, const char* id, std::initializer_list<T>&& values) {
  add_axis(builder, id);
  for (const T& value : values) add_axis_value(builder, detail::make_erased_value(*new T(value)));
  return nullptr;
}

template <class File, class T>
struct AxisVariableType {
  using type = T;
};
template <class File>
struct AxisVariableType<File, const char*> {
  using type = AxisString<File>;
};

/// Stores the current value of an axis, whose type may lack a default constructor and assignment.
template <class File, class Pointer>
class AxisVariable {
  using AxisValue = RemoveCvRef<decltype(*Pointer())>;
  using Variable = AxisVariableType<File, AxisValue>::type;

 public:
  constexpr AxisVariable() : empty_() {}
  ~AxisVariable() {
    if (is_constructed_) variable.~Variable();
  }

  /// Assigns the running test's value on `axis` to `target`, which is what the axis's name denotes in the
  /// test: a member of the fixture, or else `variable`.
  template <class Target>
  void assign(Target& target, SizeType axis) {
    const AxisValue& value = *static_cast<const AxisValue*>(get_axis_value(axis));
    if (static_cast<const void*>(__builtin_addressof(target)) == __builtin_addressof(variable)) {
      if (is_constructed_) variable.~Variable();
      is_constructed_ = false;
      new (InPlace{__builtin_addressof(variable)}) Variable(value);
      is_constructed_ = true;
    } else if constexpr (number<Target> && number<AxisValue>) {
      target = static_cast<Target>(value);
      if (!detail::evaluate_comparison<Op::eq>(target, value) && !floating<Target>)
        fail_axis_assignment(axis);
    } else if constexpr (!__is_same(Target, Variable) || requires { target = value; }) {
      target = value;
    } else {
      fail_axis_assignment(axis);
    }
  }

  union {
    char empty_;
    Variable variable;
  };

 private:
  bool is_constructed_ = false;
};

}  // namespace sooner::detail
