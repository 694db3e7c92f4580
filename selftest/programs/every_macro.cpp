// Uses every macro once, to be compiled with strict warnings.
#include <sooner/matchers.hpp>
#include <sooner/sooner.hpp>

#include <cstdint>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

WORKER_SET_UP() {}
WORKER_SET_UP() {}
WORKER_TEAR_DOWN() {}

[[nodiscard]] int abort_with_result() { std::abort(); }

struct Base {
  static inline int once = 0;
  FIXTURE_SET_UP() { once = 1; }
  SET_UP() { items = {1, 2}; }
  std::vector<int> items{};
};

TEST_FIXTURE(All, sooner::tag("all")) : Base {
  FIXTURE_SET_UP() { once *= 2; }
  FIXTURE_TEAR_DOWN() {}
  SET_UP() { items.push_back(3); }
  TEAR_DOWN() {}
  std::uint8_t width = 0;
};

TEST(All, checks, sooner::priority(1), sooner::timeout(100)) {
  INFO("one");
  INFO("two ", 2);
  CAPTURE(once, items);
  CHECK(once == 2);
  CHECK_FALSE(once == 3);
  REQUIRE_FALSE(items.empty());
  CHECK(0.1 + 0.2 == sooner::approx(0.3));
  CHECK_THAT(items, sooner::contains(2) && !sooner::each(1));
  CHECK_THROWS(items.at(9));
  REQUIRE_THROWS({ throw 1; });
  CHECK_THROWS_WITH_AS(items.at(9), "9", std::out_of_range);
  REQUIRE_THROWS_WITH_AS(items.at(9), "9", std::out_of_range);
  CHECK_NOTHROW(items.reserve(9));
  CHECK_DIES(abort_with_result());
  if (items.empty()) CHECK_SNAPSHOT(items);
  if (items.empty()) REQUIRE_SNAPSHOT(items);
  CHECK(items.size() == 3);
  CHECK(1U > -1);
  enum Plain { off, on };
  CHECK(on != off);
  CHECK(items[0] == 1 && !items.empty());
  CHECK_EQ(items.size(), 3);
  CHECK_NE(1.5F, 1);
  CHECK_LT(-1, 1UL);
  CHECK_LE(std::string("a"), "b");
  CHECK_GT('b', 'a');
  CHECK_GE(std::int8_t{1}, std::uint64_t{1});
  CHECK_NEAR(1.0F, 1, 0.1);
  CHECK_THAT(1, [](int n) { return n == 1; });
  CHECK_THROWS_AS(items.at(9), std::out_of_range);
  CHECK_THROWS_WITH(items.at(9), "9");
  CHECK_NOTHROW(items.at(0));
  CHECK_DIES(std::abort());
  CHECK_DIES_WITH(std::abort(), "");
  REQUIRE(items.data() != nullptr);
  REQUIRE_EQ(1, 1);
  REQUIRE_NE(1, 2);
  REQUIRE_LT(1, 2);
  REQUIRE_LE(1, 2);
  REQUIRE_GT(2, 1);
  REQUIRE_GE(2, 1);
  REQUIRE_NEAR(1, 2, 1);
  REQUIRE_THAT(1, [](int n) { return n == 1; });
  REQUIRE_THROWS_AS(items.at(9), std::exception);
  REQUIRE_THROWS_WITH(items.at(9), "9");
  REQUIRE_NOTHROW(items.at(0));
  REQUIRE_DIES(std::abort());
  REQUIRE_DIES_WITH(std::abort(), "");
  sooner::record_set("size", items.size());
  sooner::record_read("items");
  if (items.empty()) FAIL("empty");
  if (items.empty()) SKIP("empty");
  if (items.empty()) TEST_ERROR("empty");
}

TEST_MATRIX(All, matrix, (width, 8, 16), (name, "a", "bc"), (unused, 1, 2.5), sooner::bug("1")) {
  CHECK(width >= 8);
  CHECK(name == "a" || name == "bc");
}
TEST_CASES(All, cases, {1, 2}) { CHECK(row > 0); }
TEST_TYPES(All, types, int, float) { CHECK(T() == 0); }
TEST_MATRIX(All, typed, (T, sooner::types<int, char>), (N, 1, 2), (size, 3)) { CHECK(T(N) < size); }
SOONER_TEST(None, prefixed) { SOONER_CHECK(true); }

}  // namespace
