// The parts of the GoogleTest adapter that need none of GoogleTest's types. They are in the library, so that
// no project has to compile them.
#pragma once

#include <sooner/source.hpp>

namespace sooner {
namespace googletest {

/// The values of GoogleTest's flags that apply to a whole run.
struct RunFlags {
  std::string filter;
  std::string color;
  std::string output;
  const char* working_directory;
  int repeat;
  int random_seed;
  /// Both are -1 if they are not set.
  int shard_index;
  int shard_count;
  bool prints_time;
  bool is_brief;
  bool shuffles;
  bool stops_at_failure;
  bool fails_if_no_test_is_selected;
};

/// Returns the Host for the command line `arguments`, from which GoogleTest has parsed `flags`.
source::Host translate_flags(const std::vector<std::string>& arguments, const RunFlags& flags);
bool has_argument(const std::vector<std::string>& arguments, const char* argument);
bool has_argument_with_prefix(const std::vector<std::string>& arguments, const char* prefix);

/// The fields of a testing::TestInfo. The two parameters may be null.
struct TestFields {
  const char* suite;
  const char* name;
  const char* type_param;
  const char* value_param;
  const char* file;
  int line;
  bool is_reportable;
  bool should_run;
};

/// Returns the source::Test for `fields`, without its body and its fixture.
source::Test describe_test(const TestFields& fields);

}  // namespace googletest
}  // namespace sooner
