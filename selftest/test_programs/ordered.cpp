// A GoogleTest suite whose tests depend on declared order, and on sharing a process.
#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

int test_count = 0;
bool is_polluted = false;
std::filesystem::path scratch_directory;

struct Counted : testing::Test {
  void SetUp() override {
    ++test_count;
    ASSERT_TRUE(std::filesystem::exists(scratch_directory));
  }
};
using Table = Counted;
using Variable = Counted;
using Global = Counted;
using Last = Counted;

TEST_F(Table, Writes) {
  usleep(30'000);
  EXPECT_FALSE(std::getenv("WRITE_ONCE") != nullptr && std::filesystem::exists("table"));
  std::ofstream("table") << 42;
}
TEST_F(Table, Reads) { EXPECT_TRUE(std::filesystem::exists("table")); }

TEST_F(Variable, IsSet) {
  if (std::getenv("POLLUTE") != nullptr) {
    is_polluted = true;
  } else {
    setenv("ORDERED", "1", 1);
  }
}
TEST_F(Variable, MayBeFlaky) {
  EXPECT_FALSE(std::getenv("FLAKY") != nullptr && std::filesystem::create_directory("flaky"));
}
TEST_F(Variable, IsRead) { EXPECT_NE(std::getenv("ORDERED"), nullptr); }

TEST_F(Global, IsClean) {
  usleep(10'000);
  EXPECT_FALSE(is_polluted);
}
TEST_F(Global, IsPolluted) { is_polluted = true; }

TEST_F(Last, MayFail) {
  EXPECT_EQ(std::getenv("BUG"), nullptr);
  EXPECT_FALSE(std::getenv("POLLUTE") != nullptr && is_polluted);
}

struct TestCountEnvironment : testing::Environment {
  void TearDown() override { EXPECT_TRUE(std::getenv("COUNT_TESTS") == nullptr || test_count == 8); }
};

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  testing::AddGlobalTestEnvironment(new TestCountEnvironment);
  std::string pattern = "scratchXXXXXX";
  scratch_directory = mkdtemp(pattern.data());
  const int exit_code = RUN_ALL_TESTS();
  std::filesystem::remove_all(scratch_directory);
  return exit_code;
}
