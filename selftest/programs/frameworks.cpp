// The same four tests in the framework that a macro selects. The variable MODE says what "third" does.
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <string>

namespace {

bool has_first_run = false;

bool has_mode(const std::string& mode) {
  return std::getenv("MODE") != nullptr && std::getenv("MODE") == mode;
}

bool run_first() {
  has_first_run = true;
  return true;
}

bool run_slow() { return std::getenv("SLOW") == nullptr || usleep(1'500'000) == 0; }

bool run_third() {
  if (has_mode("crash")) std::abort();
  if (has_mode("exit")) std::exit(0);
  if (has_mode("write"))
    return static_cast<bool>(std::ofstream("third.log", std::ios::app) << "ran" << std::flush);
  return !has_mode("fail");
}

}  // namespace

#if defined(USE_CATCH2_V2)
#include <catch2/catch.hpp>
#define DEFINE_TEST(name, condition) \
  TEST_CASE(#name ", [odd] \"name\"") { CHECK(condition); }
#elif defined(USE_CATCH2_V3)
#include <catch2/catch_test_macros.hpp>
#define DEFINE_TEST(name, condition) \
  TEST_CASE(#name ", [odd] \"name\"") { CHECK(condition); }
#elif defined(USE_DOCTEST)
#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>
#define DEFINE_TEST(name, condition) \
  TEST_CASE(#name ", [odd] \"name\"") { CHECK(condition); }
#elif defined(USE_BOOST)
#define BOOST_TEST_MODULE frameworks
#define BOOST_TEST_DYN_LINK
#include <boost/test/unit_test.hpp>
#define DEFINE_TEST(name, condition) \
  BOOST_AUTO_TEST_CASE(name) { BOOST_CHECK(condition); }
#else
#include <gtest/gtest.h>
#define DEFINE_TEST(name, condition) \
  TEST(Suite, name) { EXPECT_TRUE(condition); }
#endif

DEFINE_TEST(first, run_first())
DEFINE_TEST(slow, run_slow())
DEFINE_TEST(third, run_third())
DEFINE_TEST(last, (has_first_run || !has_mode("order")))
