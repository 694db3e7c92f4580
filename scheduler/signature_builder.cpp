#include "scheduler/signature_builder.hpp"

namespace sooner {
namespace {

// The functions of <cctype> depend on the locale.
bool is_ascii_upper(unsigned char byte) { return byte >= 'A' && byte <= 'Z'; }
bool is_ascii_lower(unsigned char byte) { return byte >= 'a' && byte <= 'z'; }
bool is_word_byte(unsigned char byte) {
  return is_ascii_lower(byte) || is_ascii_upper(byte) || (byte >= '0' && byte <= '9') || byte >= 0x80;
}

}  // namespace

ItemId SignatureBuilder::intern_item(Kind kind, std::string_view id, std::string_view value) {
  // The key is appended to `keys_`, and removed again if it is a duplicate.
  const std::size_t offset = keys_.size();
  keys_ += static_cast<char>(kind);
  keys_ += id;
  keys_ += '\0';
  if (!value.empty()) keys_ += value;
  const std::string_view key = std::string_view(keys_).substr(offset);
  const ItemId item = item_ids_.find_or_add(std::hash<std::string_view>()(key), [&](ItemId other) {
    return key == std::string_view(keys_.data() + key_offsets_[other],
                                   key_offsets_[other + 1] - key_offsets_[other]);
  });
  if (item + 1 == key_offsets_.size()) {
    key_offsets_.push_back(keys_.size());
  } else {
    keys_.erase(offset);
  }
  return item;
}

ItemId SignatureBuilder::intern_parameter(std::string_view id, std::string_view value) {
  const ItemId item = intern_item(Kind::parameter, id, value);
  if (signatures_.is_parameter(item)) return item;
  std::string label(id);
  if (!value.empty() || id.empty()) label += '=';
  label += value;
  signatures_.add_parameter(item, label);
  return item;
}

void SignatureBuilder::add_name_words(std::string_view name) {
  std::string word;
  const auto flush_word = [&] {
    if (!word.empty()) items_.push_back(intern_item(Kind::word, word));
    word.clear();
  };
  unsigned char previous = 0;
  for (const unsigned char byte : name) {
    if (!is_word_byte(byte) || (is_ascii_upper(byte) && is_ascii_lower(previous))) flush_word();
    if (is_word_byte(byte)) word += static_cast<char>(is_ascii_upper(byte) ? byte - 'A' + 'a' : byte);
    previous = byte;
  }
  flush_word();
}

void SignatureBuilder::add_test(const TestTraits& test) {
  items_.assign(test.parameters.begin(), test.parameters.end());
  items_.push_back(intern_item(Kind::fixture, test.fixture));
  if (test.is_row) items_.push_back(intern_item(Kind::test, test.fixture, test.name));
  if (test.parameters.empty()) {
    for (const std::string_view tag : test.tags) items_.push_back(intern_item(Kind::tag, tag));
    add_name_words(test.name);
  }
  signatures_.add(items_);
}

}  // namespace sooner
