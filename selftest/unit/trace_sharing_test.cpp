#include "lib/worker/trace_sharing.hpp"

#include <sooner/sooner.hpp>

namespace {

using namespace std::chrono_literals;

TEST(ProcessCost, is_the_shortest_replacement) {
  sooner::ProcessCost cost{};
  cost.end_replacement(5ms);
  CHECK_EQ(cost.get_estimate(), 0ms);
  cost.begin_replacement(10ms);
  cost.end_replacement(13ms);
  CHECK_EQ(cost.get_estimate(), 3ms);
  cost.begin_replacement(20ms);
  cost.end_replacement(29ms);
  CHECK_EQ(cost.get_estimate(), 3ms);
  cost.begin_replacement(30ms);
  cost.end_replacement(32ms);
  CHECK_EQ(cost.get_estimate(), 2ms);
  CHECK_EQ(cost.get_replacement_count(), 3);
}

TEST(TraceSharing, ends_earlier_at_the_end_of_a_suite) {
  CHECK(sooner::should_share_trace(19ms, 1ms, 1, true));
  CHECK(!sooner::should_share_trace(20ms, 1ms, 1, true));
  CHECK(!sooner::should_share_trace(0ms, 1ms, 19, false));
  CHECK(sooner::should_share_trace(11ms, 1ms, 20, false));
  CHECK(!sooner::should_share_trace(12ms, 1ms, 20, false));
}

}  // namespace
