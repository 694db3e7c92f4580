// A listing and a report of two tests in the format of each framework.
#pragma once

#include "lib/sources/frameworks/drivers.hpp"

namespace sooner::framework_samples {

struct Sample {
  std::string name;
  const Driver* driver;
  std::string listing;
  int listing_exit_code;
  std::vector<std::string> names;
  /// The first test fails at a.cpp:7, and the second passes.
  std::string report;
};

inline const std::string catch2_report = R"(<Catch2TestRun name="t">
  <TestCase name="x &lt;1>" filename="a.cpp" line="5">
    <Section name="s" filename="a.cpp" line="6">
      <Expression success="false" type="CHECK" filename="a.cpp" line="7">
        <Original>
          a == b
        </Original>
      </Expression>
    </Section>
    <OverallResult success="false" durationInSeconds="0.5"/>
  </TestCase>
  <TestCase name="#y" filename="a.cpp" line="9">
    <Expression success="false" type="CHECK" filename="a.cpp" line="9"/>
    <OverallResult success="true"/>
  </TestCase>
  <OverallResultsCases successes="1" failures="1"/>
)";

inline const std::vector<Sample> samples{
    {"googletest",
     &get_googletest_driver(),
     R"(<testsuites tests="2"><testsuite name="A"><testcase name="x"/><testcase name="xy/0" value_param="1"/></testsuite></testsuites>)",
     0,
     {"A.x", "A.xy/0"},
     "[==========] Running 2 tests\n[ RUN      ] A.x\n[       OK ] A.xy/0 (0 ms)\na.cpp:7: Failure\nwrong\n"
     "[  FAILED  ] A.x (3 ms)\n\x1b[0;32m[ RUN      ] \x1b[mA.xy/0\nno newline[       OK ] A.xy/0 (0 ms)\n"
     "[==========] 2 tests ran.\n"},
    {"catch2_v2",
     &get_catch2_v2_driver(),
     "noise\nx <1>\t@a.cpp:5\n\"#y\"\t@a.cpp:9\n",
     2,
     {"x <1>", "#y"},
     catch2_report},
    {"catch2_v3",
     &get_catch2_v3_driver(),
     "<MatchingTests><TestCase><Name>x &lt;1></Name><SourceInfo><Line>5</Line></SourceInfo></TestCase>"
     "<TestCase><Name>#y</Name><SourceInfo><Line>9</Line></SourceInfo></TestCase></MatchingTests>",
     0,
     {"x <1>", "#y"},
     catch2_report},
    {"doctest",
     &get_doctest_driver(),
     R"(<doctest><TestCase name="x" testsuite="S" line="5"/><TestCase name="x" line="9"/></doctest>)",
     0,
     {"S.x", "x"},
     R"(<doctest>
    <TestCase name="off" line="2" skipped="true"/>
    <TestCase name="x" line="5">
      <Message type="ERROR" filename="a.cpp" line="7"><Text>wrong</Text></Message>
      <OverallResultsAsserts successes="0" failures="1" test_case_success="false"/>
    </TestCase>
    <TestCase name="x" line="9">
      <OverallResultsAsserts successes="0" failures="0"/>
    </TestCase>
  <OverallResultsTestCases successes="1" failures="1"/>
)"},
    {"boost",
     &get_boost_test_driver(),
     "digraph G "
     "{rankdir=LR;\ntu1[a,color=green,label=\"m\"];\n{\ntu2[a,color=green,label=\"s|a.cpp(1)\"];\n{\n"
     "tu3[a,color=green,label=\"x|a.cpp(5)\"];\n}\ntu4[a,color=green,label=\"y|a.cpp(9)|expected "
     "failures=1\"];\n}\n}\n",
     0,
     {"s.x", "y"},
     "Entering test module \"m\"\na.cpp(1): Entering test suite \"s\"\na.cpp(5): Entering test case \"x\"\n"
     "a.cpp(7): error: in \"s/x\": wrong\na.cpp(5): Leaving test case \"x\"; testing time: 3us\n"
     "a.cpp(1): Leaving test suite \"s\"\na.cpp(9): Entering test case \"y\"\na.cpp(9): error: in \"y\": "
     "expected\n"
     "a.cpp(9): Leaving test case \"y\"\nLeaving test module \"m\"\n"}};

inline std::vector<ListedTest> list_tests(const Sample& sample) {
  return sample.driver->parse_listing({}, sample.listing, sample.listing_exit_code << 8).value();
}

}  // namespace sooner::framework_samples
