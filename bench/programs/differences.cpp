// Each test fails one comparison of two large values. Its duration is nearly all that of the message.
#include <sooner/sooner.hpp>
#include <string>
#include <unordered_map>
#include <vector>

struct Order {
  int id;
  double price;
  std::string symbol;
  bool operator==(const Order&) const = default;
};

TEST_FIXTURE(Difference) {
  static constexpr int count = 1'000'000;
  static inline std::vector<int> numbers, reversed_numbers;
  static inline std::vector<Order> orders, changed_orders;
  static inline std::unordered_map<int, int> map, changed_map;
  static inline std::string text, changed_text;

  FIXTURE_SET_UP() {
    for (int index = 0; index < count; ++index) {
      const int changed = index % 1000 == 999 ? -1 : index;
      numbers.push_back(index);
      reversed_numbers.push_back(count - 1 - index);
      orders.push_back({index, 1.5, "ABC"});
      changed_orders.push_back({changed, 1.5, "ABC"});
      map[index] = index;
      changed_map[index] = changed;
      text += "no " + std::to_string(index) + '\n';
      changed_text += "no " + std::to_string(changed) + '\n';
    }
  }
};

TEST(Difference, integers) { CHECK(numbers == reversed_numbers); }
TEST(Difference, structs) { CHECK(orders == changed_orders); }
TEST(Difference, hash_maps) { CHECK(map == changed_map); }
TEST(Difference, lines) { CHECK(text == changed_text); }
