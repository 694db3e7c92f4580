// The functions and classes that the macros in check_macros.hpp expand to.
#pragma once

#include <sooner/detail/decompose.hpp>
#include <sooner/detail/near.hpp>

namespace sooner::detail {

/// A header that supports another library's matchers specializes this with a static function `check`.
template <class Matcher>
struct MatcherAdapter {};

template <class T, class Matcher>
concept matcher_for = requires(T& value, Matcher& matcher) { static_cast<bool>(matcher.matches(value)); } ||
                      requires(T& value, Matcher& matcher) { static_cast<bool>(matcher.match(value)); } ||
                      requires(T& value, Matcher& matcher) { static_cast<bool>(matcher(value)); };

template <class T, class Matcher>
bool apply_matcher(T& value, Matcher& matcher) {
  if constexpr (requires { matcher.matches(value); }) {
    return static_cast<bool>(matcher.matches(value));
  } else if constexpr (requires { matcher.match(value); }) {
    return static_cast<bool>(matcher.match(value));
  } else if constexpr (requires { matcher(value); }) {
    return static_cast<bool>(matcher(value));
  } else {
    static_assert(sizeof(Matcher) == 0,
                  "CHECK_THAT needs a predicate, or an object with matches(value), that accepts this value. "
                  "For gMock's matchers, include <sooner/gmock.hpp>.");
    return false;
  }
}

/// Prints the text that `describe()` returns. The library calls it, so that an exception from it cannot hide
/// a failure.
template <class Function>
ErasedValue make_lazy_text(const Function& describe) {
  return {&describe, [](Printer& out, const void* object) {
            print_raw(out, (*static_cast<const Function*>(object))());
          }};
}

/// A check whose operands are being evaluated. Each member function evaluates the check, and ends it. The
/// class has no state, and its address is that of the CheckSite: a temporary object would make every check a
/// tenth slower to compile.
struct OpenCheck {
  void check(Outcome outcome) const;
  void check_bool(bool is_true) const;

  template <class T>
  [[gnu::noinline]] void check(LeftOperand<T> left) const {
    if constexpr (one_of<RemoveCvRef<T>, bool>) {
      check_bool(left.value);
    } else {
      const bool is_true = static_cast<bool>(left);
      if (should_record_operands(is_true)) record_operand(detail::make_erased_value(left.value));
      check(static_cast<Outcome>(is_true));
    }
  }

  // These two take the result of an expression whose outermost operator is `&&`, `||`, `?:` or a bitwise one.
  template <class T>
    requires(!class_type<T>)
  [[gnu::noinline]] void check(T result) const {
    check_bool(static_cast<bool>(result));
  }
  template <class T>
    requires class_type<RemoveCvRef<T>>
  [[gnu::noinline]] void check(T&& result) const {
    check_bool(static_cast<bool>(SOONER_FORWARD_(result)));
  }

// The second overload is for an operator that needs a non-const operand.
#define SOONER_BINARY_CHECK_(name, symbol)                                                           \
  template <class A, class B = A>                                                                    \
  [[gnu::noinline]] void check_##name(const A& a, const B& b) const {                                \
    check(detail::compare<Op::name>(a, b));                                                          \
  }                                                                                                  \
  template <class A, class B>                                                                        \
    requires(class_type<RemoveCvRef<A>> || class_type<RemoveCvRef<B>>) &&                            \
            (!requires(const RemoveReference<A>& a, const RemoveReference<B>& b) { a symbol b; }) && \
            requires { detail::declval<A>() symbol detail::declval<B>(); }                           \
  [[gnu::noinline]] void check_##name(A&& a, B&& b) const {                                          \
    check(detail::compare<Op::name>(SOONER_FORWARD_(a), SOONER_FORWARD_(b)));                        \
  }                                                                                                  \
  void check_##name(int a, int b) const;                                                             \
  void check_##name(SizeType a, int b) const;
  SOONER_FOR_EACH_OP_(SOONER_BINARY_CHECK_)
#undef SOONER_BINARY_CHECK_

  template <class A, class B, class Limit>
  [[gnu::noinline]] void check_near(const A& a, const B& b, const Limit& limit) const {
    constexpr bool is_numeric = detail::are_numeric<RemoveCvRef<A>, RemoveCvRef<B>>() && real_number<Limit>;
    if constexpr (is_numeric) {
      if (detail::are_near(a, b, {static_cast<long double>(limit)})) return check(holds);
    } else if constexpr (requires { a < b ? b - a <= limit : a - b <= limit; }) {
      if (a < b ? b - a <= limit : a - b <= limit) return check(holds);
    } else {
      static_assert(sizeof(A) == 0,
                    "CHECK_NEAR takes numbers, std::complex, ranges of them, or a type with <, - and <=.");
    }
    record_near_operands(detail::make_erased_value(a), detail::make_erased_value(b),
                         detail::make_erased_value(limit));
    if constexpr (is_numeric) detail::are_near(a, b, {static_cast<long double>(limit)}, true);
    check(does_not_hold);
  }

  template <class T, class Matcher>
  [[gnu::noinline]] void check_that(const T& value, Matcher&& matcher) const {
    check_match(value, matcher);
  }
  /// A view such as std::views::filter can be iterated only if it is not const.
  template <class T, class Matcher>
    requires class_type<RemoveCvRef<T>> &&
             (has_member_iterators<RemoveReference<T>> || requires(T& value) { begin(value); }) &&
             (!range<RemoveCvRef<T>>) && (!optional<RemoveCvRef<T>>)
  [[gnu::noinline]] void check_that(T&& value, Matcher&& matcher) const {
    check_match(value, matcher);
  }

  template <class T, class Matcher>
  void check_match(T& value, Matcher& matcher) const {
    if constexpr (requires { MatcherAdapter<RemoveCvRef<Matcher>>::check(*this, value, matcher); }) {
      MatcherAdapter<RemoveCvRef<Matcher>>::check(*this, value, matcher);
    } else if (detail::apply_matcher(value, matcher)) {
      check(holds);
    } else if constexpr (requires { StringRef(matcher.describe()); }) {
      const auto describe = [&]() -> decltype(auto) { return matcher.describe(); };
      if constexpr (requires { matcher.sooner_explain(value); }) {
        const auto explain = [&] { return matcher.sooner_explain(value); };
        fail_match(detail::make_erased_value(value), detail::make_lazy_text(describe),
                   detail::make_lazy_text(explain));
      } else {
        fail_match(detail::make_erased_value(value), detail::make_lazy_text(describe));
      }
    } else {
      fail_match(detail::make_erased_value(value));
    }
  }
  /// `description` says what the matcher expects, and `explanation` has lines that say why `value` differs.
  void fail_match(ErasedValue value, ErasedValue description = {}, ErasedValue explanation = {}) const;

  template <class T>
  [[gnu::noinline]] void check_snapshot(const T& value) const {
    compare_with_snapshot(detail::make_erased_value(value));
  }
  void compare_with_snapshot(ErasedValue value) const;

  [[nodiscard]] CheckSite get_site() const { return reinterpret_cast<CheckSite>(this); }
};

/// Notes that the check at `site` is being evaluated, so that an exception or a crash can name it.
const OpenCheck* begin_check(CheckSite site);

/// Starts a check that expects or forbids an exception.
void begin_exception_check();
// The next three functions are called from a catch block. They rethrow the exception that ends a test.
/// `expected_text` is null unless the check requires a text in the message.
void handle_unexpected_exception(CheckSite site, const StringRef* expected_text = nullptr);
void handle_expected_exception();
void check_exception_message(CheckSite site, StringRef text);
/// Records that the expression at `site` threw no exception.
void fail_missing_exception(CheckSite site);

/// Forks on construction. The child runs the statement, and the parent checks that the child terminated
/// abnormally with `text` in its stderr.
class DeathTest {
 public:
  DeathTest(CheckSite site, StringRef text);
  /// In the child, the destructor runs only if the statement returned or threw.
  ~DeathTest();
  DeathTest(const DeathTest&) = delete;
  DeathTest& operator=(const DeathTest&) = delete;

  [[nodiscard]] bool is_child() const { return survived_ != nullptr; }

 private:
  bool* survived_ = nullptr;
};

enum class EndReason { fail, skip, error };
/// Ends the running test for `reason`. The message is the concatenation of `message_parts`.
[[noreturn]] void end_test(CheckSite site, EndReason reason,
                           std::initializer_list<ErasedValue> message_parts);

template <class... Values>
[[noreturn, gnu::noinline]] void end_test_with(CheckSite site, EndReason reason,
                                               const Values&... message_parts) {
  end_test(site, reason, {detail::make_erased_value(message_parts)...});
}

/// The source text of the arguments of CAPTURE, or null for INFO.
struct CapturedNames {
  const char* text;
};

template <bool uses_stream_operator>
struct InfoSyntax {
  static_assert(!uses_stream_operator, "INFO takes a list of values. Write INFO(\"i=\", i).");
  static constexpr CapturedNames names{nullptr};
};

/// During the object's lifetime, `values` are attached to every failure on this thread.
class ScopedInfo {
 public:
  template <class... Values>
  explicit ScopedInfo(CapturedNames names, const Values&... values)
      : id_(push(names.text, {detail::make_erased_value(values)...})) {}
  ~ScopedInfo();
  ScopedInfo(const ScopedInfo&) = delete;
  ScopedInfo& operator=(const ScopedInfo&) = delete;

 private:
  /// Returns the id of a new scope. If `names` is null, the values are concatenated.
  static SizeType push(const char* names, std::initializer_list<ErasedValue> values);

  SizeType id_;
};

/// Whether `text` starts with a string literal and <<, as the argument of another framework's INFO does.
constexpr bool is_stream_expression(const char* text) {
  if (*text != '"') return false;
  for (++text; *text != '"' && *text != '\0'; ++text) text += *text == '\\' ? 1 : 0;
  if (*text != '\0') text += text[1] == ' ' ? 2 : 1;
  return text[0] == '<' && text[1] == '<';
}

}  // namespace sooner::detail
