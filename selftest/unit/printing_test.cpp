// How values print, and how their differences are found.
#include <bitset>
#include <complex>
#include <format>
#include <list>
#include <numeric>
#include <queue>
#include <random>
#include <ranges>
#include <sooner/matchers.hpp>
#include <sstream>
#include <unordered_map>
#include <unordered_set>
#include <valarray>
#include <variant>

#include "lib/diff/edit_script.hpp"
#include "lib/diff/text_diff.hpp"
#include "lib/diff/value_diff.hpp"
#include "selftest/harness.hpp"

namespace {

using namespace std::string_literals;
using sooner::detail::make_erased_value;

template <class T>
std::string print_value(const T& value, sooner::FormatOptions options = {}) {
  return sooner::format_value(make_erased_value(value), options).text;
}

template <class T>
std::string print_differences(const T& left, const T& right) {
  return sooner::format_differences(make_erased_value(left), make_erased_value(right));
}

template <class A, class B>
std::string print_pair(const A& left, const B& right) {
  const auto [a, b] = sooner::format_unequal_values(make_erased_value(left), make_erased_value(right), {});
  return a.text + " | " + b.text;
}

struct Order {
  int id = 0;
  double price = 0;
};
struct Book {
  std::vector<Order> orders;
  std::map<std::string, std::optional<Order>> best = {};
  std::variant<int, Order> last = 0;
};
struct Label {
  const char* text;
};
struct Cents {
  int count;
};
class Rounded {
 public:
  explicit Rounded(double value) : value_(value) {}
  friend std::ostream& operator<<(std::ostream& out, const Rounded& rounded) { return out << rounded.value_; }

 private:
  double value_;
};
/// Each node has two children, without end.
class Infinite {
 public:
  [[nodiscard]] const Infinite* begin() const { return children_; }
  [[nodiscard]] const Infinite* end() const { return children_ + 2; }
  void set_children(const Infinite* children) { children_ = children; }

 private:
  const Infinite* children_ = nullptr;
};

enum class Code : int { invalid = -1, missing = 404, flag = 1 << 20, unprobed = 100'000 };
enum class Side : char { buy = 'B' };
enum class Byte : unsigned char { high = 200 };

}  // namespace

template <>
struct std::formatter<Cents> : std::formatter<int> {
  auto format(Cents cents, auto& context) const {
    return std::formatter<int>::format(cents.count / 100, context);
  }
};

TEST(Printing, names_the_fields_of_a_struct) {
  CHECK_EQ(print_value(Book{{{1, 2.5}}}),
           "Book{.orders = {Order{.id = 1, .price = 2.5}}, .best = {}, .last = 0}");
  CHECK_EQ(print_value(std::vector<Order>(1), {.is_multiline = true}),
           "{\n  Order{\n    .id = 0,\n    .price = 0.0\n  }\n}");
}

TEST(Printing, reads_a_field_as_a_string_only_if_it_is_readable) {
  CHECK_EQ(print_value(Label{"text"}), R"(Label{.text = "text"})");
  CHECK_EQ(print_value(Label{reinterpret_cast<const char*>(8)}), "Label{.text = 0x8}");
}

TEST(Printing, names_enumerators) {
  CHECK_EQ(print_value(std::array{Code::invalid, Code::missing, Code::flag, Code::unprobed, Code(5)}),
           "{invalid, missing, flag, Code(100000), Code(5)}");
  CHECK_EQ(print_value(std::tuple(Side::buy, Side('x'), Byte::high)), "(buy, Side('x'), high)");
}

TEST(Printing, knows_the_standard_types) {
  const int number = 3;
  CHECK_EQ(print_value(std::tuple(std::cref(number), std::optional(std::cref(number)), std::monostate(),
                                  std::nullopt)),
           "(3, 3, monostate, nullopt)");
  CHECK_EQ(print_value(std::queue<int>({1, 2})), "{1, 2}");
  CHECK_EQ(print_value(std::valarray{1, 2}), "{1, 2}");
  CHECK_EQ(print_value(std::bitset<3>(5)), "101");
  CHECK_EQ(print_value(std::vector{true}[0]), "true");
  CHECK_EQ(print_value(std::runtime_error("no disk")), R"("no disk")");
  CHECK_EQ(print_value(std::views::iota(0, 4) | std::views::filter([](int n) { return n % 2 == 1; })),
           "{1, 3}");
  CHECK_EQ(print_value(Cents{250}), "2");
}

TEST(Printing, is_bounded) {
  std::array<Infinite, 2> nodes;
  for (Infinite& node : nodes) node.set_children(nodes.data());
  CHECK_LT(print_value(nodes[0]).size(), 2100);
  CHECK_THAT(print_value(std::views::iota(0)), sooner::ends_with("23, ...}"));
}

TEST(Printing, tells_unequal_values_apart) {
  CHECK_EQ(print_pair(0.5F, 0.25), "0.5 | 0.25");
  CHECK_EQ(print_pair(0.1F, 0.1), "0.10000000149011612 (float) | 0.1 (double)");
  CHECK_EQ(print_pair(Cents{101}, Cents{102}), "Cents{.count = 101} | Cents{.count = 102}");
  CHECK_THAT(print_pair(Rounded(1), Rounded(1.0000001)), ContainsInOrder{"1 <Rounded: … | 1.0000001"});
  using Nested = std::optional<std::optional<int>>;
  CHECK_EQ(print_pair(Nested(), Nested(std::in_place)), "nullopt | value nullopt");
}

TEST(Differences, are_paths) {
  Book left{std::vector<Order>(40), {{"a", Order()}, {"b", Order()}}, Order()};
  Book right = left;
  left.orders[31].price = 4.5;
  left.best["a"] = Order{1, 0};
  left.best["b"].reset();
  left.last = Order{2, 0};
  CHECK_EQ(print_differences(left, right), R"(
  differences:
    .orders[31].price: 4.5 != 0.0
    .best["a"].id: 1 != 0
    .best["b"]: nullopt != Order{.id = 0, .price = 0.0}
    .last.id: 2 != 0)");
}

TEST(Differences, show_an_insertion_once) {
  CHECK_EQ(print_differences(std::list{1, 2, 3, 4}, std::list{1, 9, 2, 3, 4}),
           "\n  differences:\n    [1]: missing from left: 9");
}

TEST(Differences, of_unordered_containers_ignore_the_order) {
  using Map = std::unordered_map<int, std::unordered_set<int>>;
  CHECK_EQ(print_differences(Map{{1, {1, 2, 3}}, {2, {5}}, {3, {}}}, Map{{4, {}}, {2, {6}}, {1, {3, 2, 1}}}),
           R"(
  differences:
    [2]: missing from left: 6
    [2]: extra in left: 5
    [4]: missing from left: {}
    [3]: extra in left: {})");
}

TEST(Differences, are_found_behind_a_printer_and_at_a_nan) {
  CHECK_THAT(print_differences(std::vector{Cents{1}, Cents{2}}, std::vector{Cents{1}, Cents{3}}),
             sooner::ends_with("[1].count: 2 != 3"));
  const std::vector numbers{-0.0, std::nan("")};
  CHECK_EQ(print_differences(numbers, std::vector{0.0, std::nan("")}),
           "\n  differences:\n    [1]: nan != nan");
}

TEST(Differences, are_bounded) {
  std::vector<int> numbers(10'000);
  std::ranges::iota(numbers, 1);
  CHECK_THAT(print_differences(numbers, std::vector<int>(10'000)),
             sooner::ends_with("[7]: 8 != 0\n    and 9992 more"));
  CHECK_LT(print_differences(std::string(100'000, '\n'), std::string(100'000, 'x')).size(), 1000);
}

TEST(TextDiff, shows_invisible_differences) {
  CHECK_THAT(sooner::format_line_diff("a\nb \nc\r\nd", "a\nb\nc\nd\n", ""),
             ContainsInOrder{"- b\\x20\n- c\\r\n- d\n\\ no newline at the end\n+ b\n+ c\n+ d"});
  CHECK_THAT(sooner::format_text_difference("a\u00a0b", "a b", ""),
             ContainsInOrder{R"("a\u{00a0}b" … "a b")"});
  CHECK_THAT(sooner::format_line_diff(std::string(500, 'x') + "1\n", std::string(500, 'x') + "2\n", ""),
             ContainsInOrder{"- ...x … x1\n+ ...x … x2"});
}

TEST_MATRIX(EditScript, is_valid_and_as_short_as_the_edit_distance, (seed, 1U, 2U)) {
  std::mt19937 random(seed);
  for (int count = 0; count < 500; ++count) {
    std::array<std::vector<std::uint64_t>, 2> sides;
    for (auto& side : sides)
      std::generate_n(std::back_inserter(side), random() % 12, [&] { return random() % 3; });
    const auto& [left, right] = sides;
    std::vector<std::size_t> distances(right.size() + 1);
    std::ranges::iota(distances, 0);
    for (const std::uint64_t element : left) {
      std::size_t diagonal = distances[0]++;
      for (std::size_t index = 1; index <= right.size(); ++index) {
        const std::size_t replaced = diagonal + (element == right[index - 1] ? 0 : 1);
        diagonal = std::exchange(distances[index],
                                 std::min({replaced, distances[index] + 1, distances[index - 1] + 1}));
      }
    }

    std::vector<std::uint64_t> edited = left;
    std::size_t cost = 0;
    for (const sooner::Edit& edit : sooner::compute_edits(left, right) | std::views::reverse) {
      edited.insert(edited.erase(edited.begin() + edit.left_begin, edited.begin() + edit.left_end),
                    right.begin() + edit.right_begin, right.begin() + edit.right_end);
      cost += std::max(edit.left_end - edit.left_begin, edit.right_end - edit.right_begin);
    }
    CAPTURE(left, right);
    REQUIRE_EQ(edited, right);
    REQUIRE_EQ(cost, distances.back());
  }
}

TEST(Approx, has_a_default_tolerance_for_each_precision) {
  CHECK(0.1 + 0.2 == sooner::approx(0.3));
  CHECK(0.1F == sooner::approx(0.1));
  CHECK(1.000001 != sooner::approx(1.0));
  CHECK(1e-13 == sooner::approx(0.0));
  CHECK(1e-13 != sooner::approx(2e-13));
}

TEST(Approx, takes_tolerances_and_ranges) {
  CHECK(sooner::approx(100).rel(0.01) == 101);
  CHECK(1e9 + 0.5 != sooner::approx(1e9).abs(0.1));
  CHECK(std::complex(1.0, 1.05) == sooner::approx(std::complex(1.0, 1.0)).abs(0.1));
  CHECK(std::vector{1.0, 2.05} == sooner::approx({1, 2}).abs(0.1));
  CHECK(std::vector{1.0} != sooner::approx({1, 2}).abs(9));
  CHECK(1.0 != sooner::approx(INFINITY).rel(1));
  CHECK(NAN != sooner::approx(NAN).abs(1));
}

TEST(Matchers, accept_strings) {
  CHECK_THAT("pineapple", sooner::contains("app") && sooner::starts_with('p') && sooner::ends_with("le"s) &&
                              sooner::has_size(9));
  CHECK_THAT("pineapple"s,
             !sooner::contains("pear") && !sooner::starts_with("apple") && !sooner::ends_with("pine"));
  CHECK_THAT("a12", sooner::matches_regex("a[0-9]+") && !sooner::matches_regex("[0-9]+"));
  CHECK_THAT(static_cast<const char*>(nullptr), !sooner::contains("") && !sooner::has_size(0));
}

TEST(Matchers, accept_ranges) {
  const std::list numbers{1, 2, 2};
  CHECK_THAT(numbers, sooner::contains(2) && sooner::starts_with({1, 2}) && sooner::ends_with({2, 2}) &&
                          !sooner::ends_with({0, 1, 2, 2}));
  CHECK_THAT(numbers, sooner::each([](int n) { return n > 0; }) && !sooner::each(2) &&
                          (sooner::has_size(9) || sooner::has_size(3)));
  CHECK_THAT(numbers, sooner::equals_range({1L, 2L, 2L}) && !sooner::equals_range({1, 2}) &&
                          !sooner::equals_range({1, 2, 2, 3}));
  CHECK_THAT(numbers, sooner::same_elements({2.0, 1.0, 2.0}) && !sooner::same_elements({1, 1, 2}));
  CHECK_THAT((std::map<std::string, int>{{"a", 1}}), sooner::contains("a") && !sooner::contains("b"));
  CHECK_THAT(Lines{"ab"}, sooner::contains(sooner::starts_with("a")));
  CHECK_THAT(numbers | std::views::filter([](int n) { return n > 1; }), sooner::equals_range({2, 2}));
}

TEST(Matchers, read_all_of_their_arguments_and_values) {
  CHECK_THAT("xyz"s, !sooner::contains("\0q"));
  const std::string copy = "a";
  CHECK_THAT(std::vector{copy.c_str()}, sooner::starts_with({"a"}) && sooner::same_elements({"a"}));
  CHECK_THAT((std::map<std::string, int>{{"ab", 1}}), sooner::contains(sooner::starts_with("a")));
  std::istringstream numbers("1 2 -3");
  CHECK_THAT(std::views::istream<int>(numbers),
             sooner::has_size(3) && !sooner::each([](int n) { return n > 0; }));
  CHECK_THAT(std::valarray{0.1 + 0.2}, sooner::approx({0.3}));
}

TEST(Matchers, describe_themselves) {
  CHECK_EQ((sooner::contains("a") && !sooner::has_size(2)).describe(),
           R"((contains "a") and (not (has size 2)))");
  const std::vector numbers{1, 2};
  CHECK_EQ(sooner::each(1).sooner_explain(numbers), "\n  but [1] is 2");
  CHECK_THAT(sooner::same_elements({3, 1}).sooner_explain(numbers),
             ContainsInOrder{"missing from left: 3 … extra in left: 2"});
}
