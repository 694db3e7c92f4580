// A plain GoogleTest suite with its own main. The name of each test states its expected verdict.
#include <gmock/gmock.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <thread>

bool is_variable_set(const char* variable) { return std::getenv(variable) != nullptr; }
void trace(const std::string& line) { std::ofstream("trace", std::ios::app) << line + "\n"; }

std::string own_flag;
bool should_fail_main = false;

TEST(Plain, Passes) { RecordProperty("answer", "<42>"); }
TEST(Plain, Fails) {
  SCOPED_TRACE("the context");
  EXPECT_EQ(1, 2) << "\x01\xff\xef\xbf\xbf]]>";
}
TEST(Plain, Skips) { GTEST_SKIP() << "no device"; }
TEST(Plain, DISABLED_Fails) { FAIL(); }

TEST(Abnormal, FailsByThrowing) { throw std::runtime_error("exception"); }
TEST(Abnormal, FailsOnAThread) {
  std::thread([] { ADD_FAILURE(); }).join();
}
TEST(Abnormal, FailsTwice) {
  ADD_FAILURE() << "first";
  ADD_FAILURE() << "second";
}
TEST(Abnormal, FailsByCrashing) { std::raise(SIGILL); }
TEST(Abnormal, FailsByExiting) { std::exit(0); }

TEST(Own, FlagPasses) { EXPECT_EQ(own_flag, is_variable_set("EXPECT_FLAG") ? "7" : ""); }
TEST(Own, ThreadPasses) {
  EXPECT_EQ(testing::internal::GetThreadCount(), is_variable_set("START_THREAD") ? 2U : 1U);
}
TEST(Own, TempDirPasses) { trace(testing::TempDir()); }
TEST(Own, HangPasses) {
  if (!is_variable_set("HANG")) return;
  std::fputs("first message\n", stderr);
  ADD_FAILURE() << "second message";
  pause();
}
TEST(Own, EndOfMainPasses) { should_fail_main = is_variable_set("FAIL_MAIN"); }

bool is_set_on_first_use() {
  static const bool once = setenv("LAZY", "1", 1) == 0;
  return once && is_variable_set("LAZY");
}
TEST(Lazy, FirstPasses) { EXPECT_TRUE(is_set_on_first_use()); }
TEST(Lazy, SecondPasses) { EXPECT_TRUE(is_set_on_first_use()); }

struct Shared : testing::Test {
  static void SetUpTestSuite() {
    trace(std::string("up ") + testing::UnitTest::GetInstance()->current_test_suite()->name());
    RecordProperty("shared", "yes");
    EXPECT_FALSE(is_variable_set("FAIL_SUITE_SET_UP"));
    if (is_variable_set("THROW_IN_SUITE_SET_UP")) throw std::runtime_error("no suite");
  }
  static void TearDownTestSuite() {
    trace("down");
    EXPECT_FALSE(is_variable_set("FAIL_SUITE_TEAR_DOWN"));
    if (is_variable_set("THROW_IN_SUITE_TEAR_DOWN")) throw std::runtime_error("no suite");
  }
};
TEST_F(Shared, FirstPasses) { trace("first"); }
TEST_F(Shared, SecondPasses) { trace("second"); }

struct BadSetUp : testing::Test {
  void SetUp() override { FAIL(); }
};
TEST_F(BadSetUp, Fails) { std::abort(); }

struct Unprintable {
  int* pointer;
};
struct Grid : testing::TestWithParam<std::tuple<int, const char*, Unprintable>> {};
TEST_P(Grid, Passes) { EXPECT_GT(std::get<0>(GetParam()), 0); }
INSTANTIATE_TEST_SUITE_P(Small, Grid,
                         testing::Combine(testing::Values(1, 2), testing::Values("a, b"),
                                          testing::Values(Unprintable{})));

template <class T>
struct Typed : testing::Test {};
using Types = testing::Types<int, char>;
TYPED_TEST_SUITE(Typed, Types, );
TYPED_TEST(Typed, Passes) { EXPECT_EQ(TypeParam(), 0); }

struct StyleDeathTest : testing::TestWithParam<const char*> {
  void SetUp() override { GTEST_FLAG_SET(death_test_style, GetParam()); }
};
TEST_P(StyleDeathTest, Passes) {
  EXPECT_DEATH((std::fputs("fatal error", stderr), std::abort()), "fatal");
  EXPECT_EXIT(std::exit(0), testing::ExitedWithCode(0), "");
}
TEST_P(StyleDeathTest, Fails) { EXPECT_DEATH(static_cast<void>(0), ""); }
INSTANTIATE_TEST_SUITE_P(Both, StyleDeathTest, testing::Values("fast", "threadsafe"));

struct Door {
  MOCK_METHOD(void, open, ());
};
TEST(Mocks, Fails) {
  Door door;
  EXPECT_CALL(door, open());
}
TEST(Mocks, LeakPasses) {
  static Door* leaked = is_variable_set("LEAK_MOCK") ? new Door : nullptr;
  if (leaked != nullptr) EXPECT_CALL(*leaked, open());
}
TEST(Listener, Fails) {}

struct TracingEnvironment : testing::Environment {
  void SetUp() override {
    trace("environment up");
    EXPECT_FALSE(is_variable_set("FAIL_ENVIRONMENT_NONFATALLY"));
    ASSERT_FALSE(is_variable_set("FAIL_ENVIRONMENT"));
    if (is_variable_set("THROW_IN_ENVIRONMENT")) throw std::runtime_error("no environment");
    if (is_variable_set("EXIT_IN_ENVIRONMENT")) std::exit(0);
    if (is_variable_set("SKIP_ENVIRONMENT")) GTEST_SKIP() << "no environment";
  }
  void TearDown() override {
    trace("environment down");
    EXPECT_FALSE(is_variable_set("FAIL_ENVIRONMENT_TEAR_DOWN"));
  }
};

struct TracingListener : testing::EmptyTestEventListener {
  void OnTestProgramStart(const testing::UnitTest& /*unit*/) override { trace("["); }
  void OnTestSuiteStart(const testing::TestSuite& suite) override { trace(std::string("<") + suite.name()); }
  void OnTestStart(const testing::TestInfo& /*test*/) override {
    if (is_variable_set("THROW_IN_LISTENER")) throw std::runtime_error("listener error");
  }
  void OnTestEnd(const testing::TestInfo& test) override { EXPECT_STRNE(test.test_suite_name(), "Listener"); }
  void OnTestSuiteEnd(const testing::TestSuite& /*suite*/) override { trace(">"); }
  void OnTestProgramEnd(const testing::UnitTest& unit) override {
    trace(std::to_string(unit.successful_test_count()) + "]");
  }
};

int main(int argc, char** argv) {
  testing::InitGoogleMock(&argc, argv);
  for (int i = 1; i + 1 < argc; ++i) {
    if (argv[i] == std::string("--own")) own_flag = argv[i + 1];
    if (is_variable_set("REJECT_FLAGS") && argv[i][0] == '-' && argv[i] != std::string("--own")) return 3;
  }
  if (is_variable_set("START_THREAD")) std::thread(pause).detach();
  testing::AddGlobalTestEnvironment(new TracingEnvironment);
  testing::UnitTest::GetInstance()->listeners().Append(new TracingListener);
  const int result = RUN_ALL_TESTS();
  if (is_variable_set("RUN_TWICE")) return RUN_ALL_TESTS();
  trace("end of main");
  return should_fail_main ? 3 : result;
}
