#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <ranges>
#include <sstream>
#include <stdexcept>
#include <vector>

#include "expect.hpp"

WORKER_SET_UP() { trace("worker up"); }
WORKER_TEAR_DOWN() { trace("worker down"); }

template <class T>
struct Base {
  FIXTURE_SET_UP() { trace("base once up"); }
  FIXTURE_TEAR_DOWN() { trace("base once down"); }
  SET_UP() { trace("base up"); }
  TEAR_DOWN() { trace("base down"); }
  T uses = 0;
};

TEST_FIXTURE(Order) : Base<int> {
  FIXTURE_TEAR_DOWN() { trace("once down"); }
  FIXTURE_SET_UP() { trace("once up"); }
  TEAR_DOWN() { trace("down"); }
  SET_UP() { trace("up"); }
};

TEST(Order, first, expect_fail()) {
  trace("first");
  REQUIRE(++uses == 0);
}
TEST(Order, second) {
  trace("second");
  CHECK(uses == 0);
}

std::string mixed;
template <class Inner>
struct Mixin : Inner {
  FIXTURE_SET_UP() { mixed += "mixin"; }
};
struct DefinedLater {
  FIXTURE_SET_UP() { mixed += "base "; }
};
TEST_FIXTURE(Mixed) : Mixin<DefinedLater> {};
TEST(Mixed, sets_its_base_up_first) { CHECK_EQ(mixed, "base mixin"); }

TEST_FIXTURE(Other) {
  FIXTURE_SET_UP() { trace("other once up"); }
};
TEST(Other, between, sooner::priority(-1)) {}
TEST(Order, last, sooner::priority(-50)) {}

TEST_FIXTURE(HalfSetUp, expect_error("(in SET_UP) … no device")) : Base<long> {
  SET_UP() { throw std::runtime_error("no device"); }
  TEAR_DOWN() { trace("unexpected teardown"); }
};
TEST(HalfSetUp, does_not_run) { std::abort(); }

TEST_FIXTURE(CheckedSetUp, expect_error("(in SET_UP)")) {
  SET_UP() { CHECK(false); }
};
TEST(CheckedSetUp, does_not_run) { std::abort(); }

TEST_FIXTURE(BrokenOnce, expect_error("(in FIXTURE_SET_UP) … no database")) {
  FIXTURE_SET_UP() { throw std::runtime_error("no database"); }
};
TEST_MATRIX(BrokenOnce, does_not_run, (n, 1, 2, 3)) { std::abort(); }

TEST_FIXTURE(SkippedOnce, expect_skip("no GPU")) {
  FIXTURE_SET_UP() { SKIP("no GPU"); }
};
TEST_MATRIX(SkippedOnce, does_not_run, (n, 1, 2, 3)) { std::abort(); }

TEST_FIXTURE(BadTearDown, expect_fail("(in TEAR_DOWN)")) {
  TEAR_DOWN() { CHECK(false); }
};
TEST(BadTearDown, fails_its_test) {}

// The fixture's name is free for a class.
struct Product {};

TEST_FIXTURE(Product) {
  std::string variant;
  std::string seen_by_set_up;
  SET_UP() { seen_by_set_up = variant; }
};

TEST_MATRIX(Product, gets_its_axis_before_set_up, (variant, "a100", "b200"), (volts, 1, 5)) {
  CHECK(seen_by_set_up == "a100" || seen_by_set_up == "b200");
  CHECK(volts == 1 || volts == 5);
}

TEST_MATRIX(Axes, of_literals_are_paths, (file, "absent")) {
  CHECK(!std::filesystem::exists(file));
  CHECK_EQ(std::filesystem::path("a") / file, "a/absent");
}
TEST_MATRIX(Axes, may_not_change_a_value, (n, -1, sizeof(int)), expect_error("different types")) {}

struct Unprintable {
  int* pointer;
  double weight;
};
int target = 0;

TEST_CASES(Rows, without_a_print_are_numbered, std::vector<Unprintable>{{&target, 1}, {nullptr, 2}}) {
  CHECK(row.weight > 0);
}
TEST_CASES(Rows, of_pointers_are_numbered, std::vector<int*>{&target}) { CHECK(row == &target); }
TEST_CASES(Rows, that_repeat_get_distinct_names, std::vector{4, 4}) { CHECK(row == 4); }
TEST_CASES(Rows, hold_any_character,
           std::vector<std::string>{"a,b", "a;b", "[a,b]", "*", "a\\b", "a\"b", "#a", "a b", "a'b", "ab"}) {}
TEST_CASES(Rows, may_not_be_missing, std::vector<int>(), expect_error("table is empty")) {}
TEST_FIXTURE(Thrown, expect_error("stoi")) {};
TEST_CASES(Thrown, rows_are_an_error, std::vector<int>(static_cast<std::size_t>(std::stoi("x")))) {}
TEST_TYPES(Types, each_get_a_test, int, std::vector<char>) { CHECK(T() == T()); }

TEST(Annotated, by_all, sooner::tag("fast"), sooner::bug("77"), sooner::param("board", 3)) {}

int main(int argc, char** argv) {
  sooner::add_test("Added", "at_run_time", [] { CHECK(1 + 1 == 3); }, expect_fail("1 + 1 == 3"));
  sooner::add_test("BadTearDown", "applies_to_added_tests", [] {});
  return sooner::run(argc, argv);
}

struct Counter {
  TEAR_DOWN() {}
};
TEST_FIXTURE(Counting) : Counter {};
TEST(Counting, calls_the_hook_of_a_plain_base) {}
TEST(LocalObject, with_a_hook_is_an_error, expect_error("nothing would call the TEAR_DOWN of Counter")) {
  [[maybe_unused]] const Counter counter;
}

/// A range whose `rows` point into `numbers`, which the destructor overwrites.
struct OwningTable {
  std::vector<int> numbers{7, 7};
  std::vector<const int*> rows{&numbers[0], &numbers[1]};
  OwningTable() = default;
  OwningTable(OwningTable&&) = default;
  ~OwningTable() { std::ranges::fill(numbers, 0); }
  [[nodiscard]] auto begin() const { return rows.begin(); }
  [[nodiscard]] auto end() const { return rows.end(); }
};
TEST_CASES(Lifetime, of_a_temporary_range, OwningTable()) { CHECK(*row == 7); }

TEST_CASES(Lifetime, of_a_temporary_string, {std::string_view(std::string(40, 'x'))}) {
  CHECK(row == std::string(40, 'x'));
}

auto read_words() {
  static std::istringstream stream("yes no");
  return std::views::istream<std::string>(stream) |
         std::views::transform([](const std::string& word) { return std::string_view(word); });
}
TEST_CASES(Lifetime, of_a_single_pass_element, read_words()) { CHECK(row == "yes" || row == "no"); }
