#include "lib/runner/name_filter.hpp"

#include "selftest/harness.hpp"

namespace {

const std::vector<std::string_view> names{"Sum.adds/n=1",    "Sum.adds/n=-1",   "Sum.adds/T=std::string",
                                          "Sum.adds/sign=*", "Sum.adds/sign=+", "Other.first",
                                          "Other.at[0]"};

struct FilterCase {
  std::string name;
  Lines expected;
};

}  // namespace

TEST_CASES(NameFilter, selects,
           std::vector<FilterCase>{
               {"Other.*", {"Other.first", "Other.at[0]"}},
               {"Other.fir?t:Absent", {"Other.first"}},
               {"*[0]", {"Other.at[0]"}},
               {"-Sum.*", {"Other.first", "Other.at[0]"}},
               {"", {}},
               {"Sum.adds/n=-1:Other.first", {"Sum.adds/n=-1", "Other.first"}},
               {"Sum.adds/T=std::string:Other.*-Other.first", {"Sum.adds/T=std::string", "Other.at[0]"}},
               {"Sum.adds/n=1-Other.first:Other.at[0]", {"Sum.adds/n=1"}},
               {"*n=*1-Other.first:Sum.adds/n=-1", {"Sum.adds/n=1"}},
               {"Sum.adds/sign=*", {"Sum.adds/sign=*"}},
               {"*sign=*-Sum.adds/sign=*", {"Sum.adds/sign=+"}}}) {
  const sooner::NameFilter filter(row.name, names);
  Lines selected;
  for (const std::string_view name : names) {
    if (filter.matches(name)) selected.emplace_back(name);
  }
  CHECK_EQ(selected, row.expected);
}
