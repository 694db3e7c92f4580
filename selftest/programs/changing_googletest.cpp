// -DEDIT=N makes the edit of that number.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <string>

#ifndef EDIT
#define EDIT 0
#endif

#if EDIT == 1
#line 1000
#endif

namespace {

volatile int one = 1;
const std::string greeting = EDIT == 3 ? "a greeting that needs the heaP" : "a greeting that needs the heap";

[[gnu::noinline]] int triple(int x) { return x * (EDIT == 2 ? 4 : 3); }

TEST(Plain, triples) { EXPECT_GT(triple(one), 0); }

#if EDIT == 1
TEST(Plain, is_new) { EXPECT_EQ(one, 1); }
#endif

TEST(Plain, greets) {
  SCOPED_TRACE("greeting");
  ASSERT_FALSE(greeting.empty());
}

TEST(Plain, dies) { EXPECT_DEATH(std::abort(), ""); }

struct Door {
  MOCK_METHOD(int, open, (int));
};
TEST(Plain, mocks) {
  Door door;
  ON_CALL(door, open).WillByDefault(testing::Return(2));
  EXPECT_CALL(door, open(1));
  EXPECT_EQ(door.open(one), 2);
}

struct Base : testing::Test {
  static void SetUpTestSuite() { one = 1; }
};
struct Prepared : Base {
#if EDIT == 2
  static void SetUpTestSuite() { one = one * one; }
#endif
};
TEST_F(Prepared, works) { EXPECT_TRUE(one); }

struct Rows : testing::TestWithParam<int> {};
TEST_P(Rows, are_positive) { EXPECT_GT(GetParam(), 0); }
INSTANTIATE_TEST_SUITE_P(Some, Rows, testing::Values(1, 2));

template <class T>
struct Typed : testing::Test {};
using Types = testing::Types<char, long>;
TYPED_TEST_SUITE(Typed, Types, testing::internal::DefaultNameGenerator);
TYPED_TEST(Typed, is_small) { EXPECT_LT(sizeof(TypeParam), 9U * one); }

}  // namespace
