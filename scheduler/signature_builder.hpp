// Defines which items a test's signature contains.
#pragma once

#include <sooner/policy.hpp>

#include "scheduler/id_table.hpp"

namespace sooner {

struct TestTraits {
  std::string_view fixture;
  /// The test's name without the fixture prefix and the row suffix.
  std::string_view name;
  bool is_row = false;
  std::span<const ItemId> parameters;
  std::span<const std::string_view> tags;
};

class SignatureBuilder {
 public:
  /// Returns the item of the parameter `id` with `value`. Equal arguments give the same item.
  ItemId intern_parameter(std::string_view id, std::string_view value);
  /// Appends the signature of `test`: its fixture, its name if it is a row, and its parameters. A test
  /// without parameters has its tags and the words of its name instead.
  void add_test(const TestTraits& test);
  /// Moves out the signatures of all added tests.
  Signatures take_signatures() { return std::move(signatures_); }

 private:
  enum class Kind : char { parameter, fixture, test, tag, word };

  ItemId intern_item(Kind kind, std::string_view id, std::string_view value = {});
  /// Adds the lowercase words of `name`, which are split at ASCII punctuation and at camel case.
  void add_name_words(std::string_view name);

  IdTable item_ids_;
  /// The concatenated keys of all items. The key of item i spans `key_offsets_[i]` to `key_offsets_[i + 1]`.
  std::string keys_;
  std::vector<std::size_t> key_offsets_{0};
  std::vector<ItemId> items_;
  Signatures signatures_;
};

}  // namespace sooner
