#include <chrono>
#include <cmath>
#include <filesystem>
#include <map>
#include <optional>
#include <ostream>
#include <tuple>
#include <variant>
#include <vector>

#include "expect.hpp"

#ifndef LITE
#define FMT_HEADER_ONLY
#include <absl/strings/string_view.h>
#include <fmt/format.h>
#endif

namespace own {

enum class Colour { red, green };
enum Loose { first, second };

struct Streamed {
  friend std::ostream& operator<<(std::ostream& out, const Streamed& /*value*/) { return out << "streamed"; }
};

struct Stringified {
  template <class Sink>
  friend void AbslStringify(Sink& sink, const Stringified& /*value*/) {
    sink.Append("stringified");
  }
};

struct Formatted {};

struct Opaque {
  unsigned char byte = 0xab;
};

}  // namespace own

#ifndef LITE
template <>
struct fmt::formatter<own::Formatted> : fmt::formatter<fmt::string_view> {
  auto format(const own::Formatted& /*value*/, fmt::format_context& context) const {
    return fmt::formatter<fmt::string_view>::format("formatted", context);
  }
};
#endif

#define PRINTS(name, text, ...)                                   \
  TEST(Prints, name, expect_fail("value: " text)) {               \
    CHECK_THAT((__VA_ARGS__), [](const auto&) { return false; }); \
  }

PRINTS(a_bool, "true", true)
PRINTS(a_character, "'\\n'", '\n')
PRINTS(a_byte_as_a_number, "200", static_cast<unsigned char>(200))
PRINTS(a_string_with_escapes, R"("a\"\t\x01é")", std::string("a\"\t\x01é"))
#ifndef LITE
PRINTS(another_librarys_string, "\"abc\"", absl::string_view("abc"))
#endif
PRINTS(a_scoped_enum, "green", own::Colour::green)
PRINTS(a_plain_enum, "second", own::second)
PRINTS(a_map, "{(1, \"a\"), (2, \"b\")}", std::map<int, std::string>{{1, "a"}, {2, "b"}})
PRINTS(a_tuple, "(1, 2.5, 'c')", std::tuple(1, 2.5, 'c'))
PRINTS(optionals, "{3, nullopt}", std::vector<std::optional<int>>{3, std::nullopt})
PRINTS(a_variant, "\"held\"", std::variant<int, std::string>("held"))
PRINTS(a_duration, "15ms", std::chrono::milliseconds(15))
PRINTS(a_path, "\"a/b\"", std::filesystem::path("a/b"))
PRINTS(by_operator, "{streamed}", std::vector<own::Streamed>(1))
PRINTS(by_absl_stringify, "stringified", own::Stringified())
#ifndef LITE
PRINTS(by_fmt_formatter, "formatted", own::Formatted())
#endif
#ifdef SOONER_HAS_BINDING_PACKS_
PRINTS(by_its_fields, "Opaque{.byte = 171}", own::Opaque())
#endif

TEST(Differences, between_neighbouring_doubles_show,
     expect_fail("left:  0.1\n … right: 0.10000000000000002")) {
  CHECK(0.1 == std::nextafter(0.1, 1));
}

TEST(Differences, in_long_strings_are_marked,
     expect_fail("first difference at byte 5000 … xa … xb … ^ … --full-values")) {
  const std::string same(5000, 'x');
  CHECK(same + "a" + same == same + "b" + same);
}

TEST(Differences, in_nested_lists_are_found, expect_fail("[1][700]: 0 != 7")) {
  const std::vector<std::vector<int>> zeros(2, std::vector<int>(1000));
  auto changed = zeros;
  changed[1][700] = 7;
  CHECK(zeros == changed);
}

TEST(Differences, in_length_are_named, expect_fail("[2]: missing from left: 3")) {
  CHECK_EQ(std::vector{1, 2}, std::vector{1, 2, 3});
}
