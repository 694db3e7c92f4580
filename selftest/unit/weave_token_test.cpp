#include <sooner/sooner.hpp>

#include <random>

#include "lib/weave/token.hpp"

namespace {

using sooner::weave::ThreadId;
using sooner::weave::Token;

TEST(WeaveToken, encodes_choices_as_runs) {
  CHECK_EQ((Token{"3fa2c19e", 1, false, {0, 0, 1, 2, 2, 2}}.to_string()), "3fa2c19e-1-a2b1c3");
}

TEST(WeaveToken, encodes_thread_ids_from_26_with_two_letters) {
  CHECK_EQ((Token{"3fa2c19e", 12, true, {25, 26, 255}}.to_string()), "3fa2c19e-12l-z1ba1jv1");
}

TEST(WeaveToken, parses_every_field) {
  const auto token = Token::parse("3fa2c19e-7l-b2ba1");
  REQUIRE(token.has_value());
  CHECK_EQ(token->test_tag, "3fa2c19e");
  CHECK_EQ(token->scenario, 7U);
  CHECK(token->is_leak);
  CHECK_EQ(token->choices, (std::vector<ThreadId>{1, 1, 26}));
}

TEST(WeaveToken, rejects_malformed_text) {
  for (const char* text :
       {"", "3fa2c19e", "3fa2c19-1-a1", "3fa2c19e--a1", "3fa2c19e-1", "3fa2c19e-1-", "3fa2c19e-1x-a1",
        "3fa2c19e-1-a", "3fa2c19e-1-1", "3fa2c19e-1-A1", "3fa2c19e-1-aaa1", "3fa2c19e-1-a1 "}) {
    INFO("text: ", text);
    CHECK(!Token::parse(text).has_value());
  }
}

TEST(WeaveToken, rejects_thread_ids_and_counts_out_of_range) {
  for (const std::string runs : {"jw1", "a0", "a100000001", "a60000000b60000000", "a4294967296"}) {
    INFO("runs: ", runs);
    CHECK(!Token::parse("3fa2c19e-1-" + runs).has_value());
  }
}

TEST(WeaveToken, test_tag_is_the_zero_padded_xxh32_of_the_name) {
  CHECK_EQ(Token::compute_test_tag(""), "02cc5d05");
  CHECK_EQ(Token::compute_test_tag("abc"), "32d153ff");
}

TEST(WeaveToken, random_choices_round_trip) {
  std::mt19937 random(1);
  for (int iteration = 0; iteration < 100; ++iteration) {
    Token token{"3fa2c19e"};
    for (int run = 0; run < 20; ++run) {
      const auto thread = static_cast<ThreadId>(random() % sooner::weave::max_threads);
      token.choices.insert(token.choices.end(), 1 + random() % 12, thread);
    }
    const auto parsed = Token::parse(token.to_string());
    REQUIRE(parsed.has_value());
    REQUIRE_EQ(parsed->choices, token.choices);
  }
}

}  // namespace
