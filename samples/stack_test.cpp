// A first test file: a fixture, a test without one, a table and a list of types.
#include <sooner/sooner.hpp>

#include <stdexcept>
#include <string>
#include <vector>

TEST_FIXTURE(Stack) {
  std::vector<int> items;
  SET_UP() { items = {1, 2}; }
};

TEST(Stack, pops_last_push, sooner::priority(3), sooner::tag("fast")) {
  items.push_back(3);
  REQUIRE(!items.empty());
  CHECK(items.back() == 3);
  items.pop_back();
  CHECK(items == std::vector<int>{1, 2});
}

TEST(Stack, guards_its_end) { CHECK_THROWS_AS(items.at(2), std::out_of_range); }

TEST(Math, needs_no_fixture) { CHECK_NEAR(0.1 + 0.2, 0.3, 1e-15); }

struct Example {
  std::string name;
  std::string text;
  int value;
};

TEST_CASES(Numbers, are_parsed,
           std::vector<Example>{{"plain", "42", 42}, {"signed", "-7", -7}, {"padded", " 08", 8}}) {
  CHECK_EQ(std::stoi(row.text), row.value);
}

TEST_TYPES(Sum, starts_at_zero, int, double) { CHECK(T{} == 0); }
