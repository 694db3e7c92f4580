// A GoogleTest suite whose output is compared with and without the adapter.
#include <gtest/gtest.h>

#include <cstdio>

struct Logging : testing::Environment {
  void SetUp() override { std::puts("environment is set up"); }
  void TearDown() override { std::puts("environment is torn down"); }
};
const auto* const environment = testing::AddGlobalTestEnvironment(new Logging);

TEST(First, Prints) { std::puts("a line"); }
TEST(First, Fails) {
  EXPECT_EQ(1, 2) << "a reason";
  std::puts("between the failures");
  EXPECT_TRUE(false);
}
TEST(First, Skips) { GTEST_SKIP() << "no device"; }

struct Second : testing::TestWithParam<int> {
  static void SetUpTestSuite() { std::puts("suite is set up"); }
};
TEST_P(Second, FailsForOne) { EXPECT_NE(GetParam(), 1); }
INSTANTIATE_TEST_SUITE_P(Numbers, Second, testing::Values(1, 2));
