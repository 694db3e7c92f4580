// The macros that declare many tests at once: a matrix, a table of rows, a list of types.
#pragma once

#include <sooner/detail/type_axis.hpp>

namespace sooner::detail {

/// Adds `row` to the last axis of the builder. If `name` is not null, that is its label. `fields` prints the
/// same object as `row`, but never with the user's own printer.
void add_row(MetadataBuilder&, ErasedValue row, ErasedValue fields, const StringRef* name);

/// Keeps `object`, which rows refer to, reachable for a leak checker until the process exits.
void retain_object(const void* object);
/// Returns a copy of `size` bytes at `bytes`, with a terminator for any character type. It is never freed.
const void* retain_copy(const void* bytes, SizeType size);

template <class Range>
using RangeIterator = decltype(declval<Range&>().begin());

/// Satisfied if advancing an iterator of `Range` may destroy the previous element.
template <class Range>
concept single_pass_range =
    requires { typename RangeIterator<Range>; } && !requires(RangeIterator<Range> iterator) { *iterator++; };

template <class T>
concept string_view =
    string_class<T> && __is_trivially_copyable(T) && requires(T text) { text.remove_prefix(1); };

template <class Range>
auto* deduce_row_type() {
  if constexpr (requires { typename Range::value_type; }) {
    return static_cast<RemoveCvRef<typename Range::value_type>*>(nullptr);
  } else if constexpr (single_pass_range<Range> && requires { typename RangeIterator<Range>::value_type; }) {
    using Row = RemoveCvRef<typename RangeIterator<Range>::value_type>;
    static_assert(
        !requires { Row::extent; },
        "Each span of a single-pass range may dangle after the next is read. Yield containers.");
    return static_cast<Row*>(nullptr);
  } else {
    return static_cast<RemoveCvRef<decltype(*declval<Range&>().begin())>*>(nullptr);
  }
}

/// Adds the axis "row" with a copy of each element of `rows`, and returns a null pointer that carries the row
/// type. If `is_temporary`, the characters of a string view are copied too, since they may be destroyed
/// before the test runs. A row that cannot be copied is moved if `may_move`, and otherwise used in place.
template <class Row, bool may_move = false, class Range>
Row* copy_rows(MetadataBuilder& builder, Range& rows, [[maybe_unused]] bool is_temporary) {
  add_axis(builder, "row");
  for (auto&& element : rows) {
    Row* row = nullptr;
    if constexpr (!__is_constructible(Row, decltype(element)) && may_move) {
      row = new Row(static_cast<Row&&>(element));
    } else if constexpr (!__is_constructible(Row, decltype(element))) {
      row = const_cast<Row*>(__builtin_addressof(element));
    } else {
      row = new Row(element);
    }
    if constexpr (string_view<Row>) {
      if (is_temporary && row->data() != nullptr) {
        const void* copy = retain_copy(row->data(), row->size() * sizeof *row->data());
        *row = Row(static_cast<decltype(row->data())>(copy), row->size());
      }
    }
    ErasedValue fields = detail::make_erased_value(*row);
    if constexpr (decomposable<Row> && !range<Row> &&
                  !requires(StringifySink sink) { AbslStringify(sink, *row); })
      fields.print = [](Printer& out, const void* object) {
        detail::print_fields(out, *static_cast<const Row*>(object));
      };
    if constexpr (requires(const Row& named) { StringRef(named.name); }) {
      const auto& name = row->name;
      const StringRef label = name;
      add_row(builder, detail::make_erased_value(*row), fields, &label);
    } else {
      add_row(builder, detail::make_erased_value(*row), fields, nullptr);
    }
  }
  return nullptr;
}

template <class Range, class... Annotations>
auto* add_rows(MetadataBuilder& builder, Range&& rows, const Annotations&... annotations) {
  add_annotations(builder, {annotations...});
  constexpr bool is_temporary = !__is_same(Range, Range&);
  if constexpr (is_array<RemoveCvRef<Range>>) {
    return detail::copy_rows<RemoveCvRef<decltype(rows[0])>, is_temporary>(builder, rows, is_temporary);
  } else {
    using Row = RemoveCvRef<decltype(*detail::deduce_row_type<RemoveCvRef<Range>>())>;
    if constexpr (!is_temporary) {
      return detail::copy_rows < Row, single_pass_range<Range> || !requires {
        &*rows.begin();
      } > (builder, rows, single_pass_range<Range>);
    } else if constexpr (__is_constructible(Range, Range&&)) {
      // A row may refer to its range, as those of std::views::zip do.
      Range* retained = new Range(SOONER_FORWARD_(rows));
      retain_object(retained);
      return detail::copy_rows < Row,
             single_pass_range<Range> || !requires { &*retained->begin(); } > (builder, *retained, true);
    } else {
      static_assert(
          number<Row> || __is_enum(Row) || string_class<Row> || requires { typename Range::value_type; },
          "A row may refer to this temporary range, which cannot be moved. Make the range a variable.");
      return detail::copy_rows<Row, true>(builder, rows, true);
    }
  }
}

template <class Row, class... Annotations>
auto* add_rows(MetadataBuilder& builder, std::initializer_list<Row>&& rows,
               const Annotations&... annotations) {
  add_annotations(builder, {annotations...});
  static_assert(__is_constructible(Row, const Row&),
                "Rows in braces are copied. Pass a std::vector of them.");
  return detail::copy_rows<Row>(builder, rows, true);
}

}  // namespace sooner::detail

#define SOONER_CASES_(id, text, tag, ...)                                                                    \
  SOONER_ASSERT_MACROS_ARE_OURS_                                                                             \
  namespace {                                                                                                \
  auto* id##_rows(::sooner::detail::MetadataBuilder& sooner_builder) {                                       \
    return ::sooner::detail::add_rows(sooner_builder, __VA_ARGS__);                                          \
  }                                                                                                          \
  struct id final : ::sooner::detail::FixtureTraits<struct tag>::type {                                      \
    using SoonerRow = ::sooner::detail::RemoveCvRef<decltype(*id##_rows(                                     \
        ::sooner::detail::declval<::sooner::detail::MetadataBuilder&>()))>;                                  \
    static void sooner_describe(::sooner::detail::MetadataBuilder& sooner_builder) {                         \
      id##_rows(sooner_builder);                                                                             \
    }                                                                                                        \
    void sooner_body() { sooner_body(*static_cast<const SoonerRow*>(::sooner::detail::get_axis_value(0))); } \
    void sooner_body(const SoonerRow& row);                                                                  \
  };                                                                                                         \
  [[maybe_unused]] const bool id##_declared =                                                                \
      ::sooner::detail::register_test(SOONER_SITE_(text), ::sooner::detail::FixtureTraits<tag>::key,         \
                                      ::sooner::detail::invoke_test<id>, id::sooner_describe);               \
  }                                                                                                          \
  void id::sooner_body([[maybe_unused]] const SoonerRow& row)

#define SOONER_TYPES_(id, text, tag, ...)                                                            \
  SOONER_ASSERT_MACROS_ARE_OURS_                                                                     \
  namespace {                                                                                        \
  using id##_fixture = ::sooner::detail::FixtureTraits<struct tag>;                                  \
  template <class T>                                                                                 \
  struct id final : id##_fixture::type {                                                             \
    void sooner_body();                                                                              \
  };                                                                                                 \
  [[maybe_unused]] const bool id##_declared = ::sooner::detail::register_test(                       \
      SOONER_SITE_(text), id##_fixture::key, nullptr, ::sooner::detail::add_types<id, __VA_ARGS__>); \
  }                                                                                                  \
  template <class T>                                                                                 \
  void id<T>::sooner_body()

#define SOONER_TEST_CASES(fixture, name, ...) \
  SOONER_CASES_(sooner_test_##fixture##_dot_##name, #fixture "." #name, sooner_fixture_##fixture, __VA_ARGS__)
#define SOONER_TEST_TYPES(fixture, name, ...) \
  SOONER_TYPES_(sooner_test_##fixture##_dot_##name, #fixture "." #name, sooner_fixture_##fixture, __VA_ARGS__)
