// Registers $TESTS tests of the kind that $KIND names. By default they are empty.
#ifdef GOOGLETEST
#include <gtest/gtest.h>
#else
#include <sooner/sooner.hpp>
#endif

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

namespace {

using Body = void (*)(int);

#ifdef GOOGLETEST
#define CHECK_NE EXPECT_NE
#define SKIP(reason) GTEST_SKIP() << (reason)

void record_item(const std::string& id, int value) { testing::Test::RecordProperty(id, value); }

struct Plain : testing::Test {
  Plain(Body test_body, int argument) : body(test_body), number(argument) {}
  void TestBody() override { body(number); }
  Body body;
  int number;
};

struct WithSetUp : Plain {
  using Plain::Plain;
  static void SetUpTestSuite() {}
};

template <class Test>
void register_googletest(const std::string& fixture, const std::string& name, Body body, int n) {
  testing::RegisterTest(fixture.c_str(), name.c_str(), nullptr, nullptr, __FILE__, __LINE__,
                        [=] { return new Test(body, n); });
}

void register_test(const std::string& kind, const std::string& fixture, const std::string& name, Body body,
                   int n) {
  (kind == "set-ups" ? register_googletest<WithSetUp> : register_googletest<Plain>)(fixture, name, body, n);
}

int run(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
#else
using sooner::run;

void record_item(const std::string& id, int value) { sooner::record_set(id, value); }

void register_test(const std::string& kind, const std::string& fixture, const std::string& name, Body body,
                   int n) {
  const auto test = [=] { body(n); };
  if (kind == "exclusive") {
    sooner::add_test(fixture, name, test, sooner::exclusive(fixture));
  } else {
    sooner::add_test(fixture, name, test);
  }
}
#endif

void fail_rarely(int n) { CHECK_NE(n % 97, 5); }

const std::map<std::string, Body> bodies{
    {"file", [](int) { close(open("/dev/null", O_RDONLY)); }},
    {"print", [](int n) { std::printf("%1000d\n", n); }},
    {"fail", [](int n) { CHECK_NE(n, n); }},
    {"rare", fail_rarely},
    {"set-ups", fail_rarely},
    {"skip", [](int) { SKIP("not here"); }},
    {"crash",
     [](int n) {
       if (n % 97 == 5) std::abort();
     }},
    {"wide",
     [](int n) {
       for (int item = 0; item < 20; ++item) record_item("item" + std::to_string(item), n % (item + 2));
       fail_rarely(n);
     }},
};

}  // namespace

int main(int argc, char** argv) {
  const std::string kind = std::getenv("KIND") != nullptr ? std::getenv("KIND") : "";
  const Body body = bodies.contains(kind) ? bodies.at(kind) : [](int) {};
  const std::string stem = kind == "long" ? std::string(300, 'x') : "test";
  for (int n = 0, count = std::atoi(std::getenv("TESTS")); n < count; ++n)
    register_test(kind, "Suite" + std::to_string(n / 100), stem + std::to_string(n), body, n);
  return run(argc, argv);
}
