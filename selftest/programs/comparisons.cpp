// Comparisons that compile in an `if`. Each must compile in a check without a warning, and agree with the
// `if`.
#include <sooner/sooner.hpp>

#include <compare>
#include <cstddef>
#include <memory>
#include <optional>
#include <ostream>
#include <string>
#include <variant>
#include <vector>
#if __cplusplus > 202002L
#include <expected>
#endif

// The conditional operator keeps the decomposition of its condition, and lets a false comparison pass.
#define AGREES(...)                                    \
  CHECK(__VA_ARGS__ ? (__VA_ARGS__) : !(__VA_ARGS__)); \
  if (__VA_ARGS__) CHECK(__VA_ARGS__)
#define EQUALITY_AGREES(a, b) \
  AGREES(a == b);             \
  AGREES(a != b);             \
  AGREES(b == a);             \
  AGREES(b != a)
#define ALL_AGREE(a, b)  \
  EQUALITY_AGREES(a, b); \
  AGREES(a < b);         \
  AGREES(a <= b);        \
  AGREES(b > a);         \
  AGREES(b >= a)

TEST(Comparisons, of_optionals_and_variants) {
  std::optional<int> one = 1;
  const std::optional<int> empty;
  ALL_AGREE(one, empty);
  ALL_AGREE(0, one);
  ALL_AGREE(std::nullopt, one);
  EQUALITY_AGREES(std::optional(one), std::optional<long>(1));
  EQUALITY_AGREES("a", std::optional<std::string>("a"));
  const std::variant<int, char> variant = 'a';
  ALL_AGREE(variant, decltype(variant)(2));
#if __cplusplus > 202002L
  std::expected<int, char> number = 1;
  EQUALITY_AGREES(number, 1);
  EQUALITY_AGREES(number, std::unexpected('e'));
  EQUALITY_AGREES(number, decltype(number)(1));
  const std::expected<void, int> done;
  EQUALITY_AGREES(done, decltype(done)());
#endif
}

namespace greedy {
struct Meters {
  int value;
};
template <class T>
bool operator==(const T& left, const Meters& right) {
  return left == right.value;
}
template <class T>
auto operator<=>(const T& left, const Meters& right) {
  return left <=> right.value;
}
}  // namespace greedy

namespace forwarding {
struct Cursor {
  int position;
};
enum class Level { low };
int read_value(Cursor& cursor) { return cursor.position; }
int read_value(int number) { return number; }
int read_value(Level) { return 0; }
int read_value(const char* text) { return *text; }
template <class L, class R>
bool operator==(L&& left, R&& right) {
  return read_value(left) == read_value(right);
}
}  // namespace forwarding

TEST(Comparisons, by_operator_templates) {
  const greedy::Meters four{4};
  ALL_AGREE(4, four);
  ALL_AGREE(greedy::Meters{3}, 4L);
  forwarding::Cursor cursor{4};
  char buffer[] = "a";
  EQUALITY_AGREES(4, cursor);
  EQUALITY_AGREES(cursor, forwarding::Cursor{4});
  EQUALITY_AGREES(cursor, buffer);
  EQUALITY_AGREES(short{0}, forwarding::Level::low);
}

struct Mutable {
  bool operator==(int) { return true; }
};
struct Categorized {
  bool operator==(int) const& { return false; }
  bool operator==(int) && { return true; }
};
struct Consumed {
  std::unique_ptr<int> pointer;
  friend bool operator==(Consumed left, int) { return !left.pointer; }
};

TEST(Comparisons, keep_constness_and_value_category) {
  Mutable object;
  EQUALITY_AGREES(object, 1);
  CHECK_EQ(object, 1);
  EQUALITY_AGREES(Categorized(), 1);
  EQUALITY_AGREES(Consumed(), 1);
}

TEST(Comparisons, with_a_literal_zero) {
  ALL_AGREE((1 <=> 2), 0);
  AGREES(1 <=> 2 < 0);                    // NOLINT(bugprone-chained-comparison)
  AGREES(std::string("a") <=> "a" == 0);  // NOLINT(bugprone-chained-comparison)
  int* null = nullptr;
  EQUALITY_AGREES(null, 0);
  EQUALITY_AGREES(null, NULL);
  EQUALITY_AGREES(std::unique_ptr<int>(), 0);
  EQUALITY_AGREES(std::unique_ptr<int>(), nullptr);
}

struct [[gnu::packed]] Header {
  static const unsigned long undefined_constant = 3;
  unsigned version : 3;
  bool flag : 1;
  long length;
};
struct Pair {
  int numbers[2] = {1, 2};
};

TEST(Comparisons, of_operands_without_an_address) {
  Header header{3, true, 3};
  ALL_AGREE(header.version, 3);
  EQUALITY_AGREES(header.flag, true);
  EQUALITY_AGREES(header.length, 3L);
  EQUALITY_AGREES(3UL, Header::undefined_constant);
  EQUALITY_AGREES(header.version, std::optional(3U));
  CHECK_EQ(header.version, header.length);
  CHECK(Pair().numbers == Pair().numbers);
}

namespace library {
struct Point {
  int x;
};
struct Convertible {
  template <class T>
  operator T() const;
  bool operator==(const Point&) const { return true; }
};
}  // namespace library
bool operator==(const library::Point& left, const library::Point& right) { return left.x == right.x; }

TEST(Comparisons, by_a_global_operator_for_another_namespace) {
  EQUALITY_AGREES(library::Point{1}, library::Point{1});
  CHECK_EQ(library::Point{1}, library::Point{1});
  AGREES(library::Convertible() == library::Point{1});
}

namespace unprintable {
struct Incomparable {
  int value;
};
/// The operators of `Box` are declared for every argument, but do not compile for this one.
template <class T>
struct Box {
  T value;
  bool operator==(const Box& other) const { return value == other.value; }
  friend std::ostream& operator<<(std::ostream& out, const Box& box) { return out << box.value; }
};
struct Inventory {
  std::vector<std::vector<Box<Incomparable>>> boxes;
  bool operator==(const Inventory&) const { return true; }
};

class Serialized {
 public:
  bool operator==(const Serialized&) const = default;
  template <class Archive>
  friend auto& operator<<(Archive& archive, const Serialized& object) {
    return archive.write_number(object.number_);
  }

 private:
  int number_ = 0;
};

template <class T>
struct Maybe {
  [[nodiscard]] bool has_value() const { return false; }
  T operator*() const { return {}; }
  bool operator==(const Maybe&) const = default;
};
template <class Char, class T>
std::basic_ostream<Char>& operator<<(std::basic_ostream<Char>& out, const Maybe<T>&) {
  static_assert(sizeof(T) == 0, "Include another header.");
  return out;
}

struct Booking {
  [[nodiscard]] std::optional<int> begin() const { return {}; }
  [[nodiscard]] std::optional<int> end() const { return {}; }
  [[nodiscard]] int message() const { return 1; }
  void what() const {}
  bool operator==(const Booking&) const = default;
};

struct Registers {
  volatile int status;
  int& counter;
  unsigned flags : 3;
  bool operator==(const volatile Registers&) const volatile { return true; }
};

struct Handle;
bool operator==(const Handle& left, const Handle& right) { return &left == &right; }
}  // namespace unprintable

TEST(Comparisons, of_values_that_are_hard_to_print) {
  using namespace unprintable;
  AGREES(Inventory() == Inventory());
  AGREES(Serialized() == Serialized());
  AGREES(Maybe<int>() == Maybe<int>());
  AGREES(Booking() == Booking());
  int counter = 0;
  volatile Registers registers{1, counter, 1};
  AGREES(registers == registers);
  CHECK_EQ(registers, registers);
  CHECK_EQ(registers.status, 1L);
  volatile char buffer[] = "a";
  CHECK(buffer == "a");
  CHECK(&registers.status != nullptr);
  const Handle& handle = reinterpret_cast<const Handle&>(counter);
  AGREES(handle == handle);
  using Lanes [[gnu::vector_size(16)]] = int;
  CHECK_THAT((Lanes{1, 2, 3, 4}), [](Lanes lanes) { return lanes[0] == 1; });
}
