#include <sooner/policy.hpp>

#include <algorithm>

namespace sooner {

void Signatures::add(std::span<const ItemId> items) {
  const auto first = items_.insert(items_.end(), items.begin(), items.end());
  std::sort(first, items_.end());
  items_.erase(std::unique(first, items_.end()), items_.end());
  ends_.push_back(items_.size());
}

void Signatures::add_parameter(ItemId item, std::string_view label) {
  if (item >= labels_.size()) labels_.resize(item + 1);
  labels_[item] = {label_text_.size(), label.size()};
  label_text_ += label;
}

std::string_view Signatures::get_parameter_label(ItemId item) const {
  if (!is_parameter(item)) return {};
  return std::string_view(label_text_).substr(labels_[item].offset, labels_[item].size);
}

std::span<const ItemId> Signatures::of(TestId test) const {
  const std::size_t begin = test == 0 ? 0 : ends_[test - 1];
  return std::span(items_).subspan(begin, ends_[test] - begin);
}

double Signatures::similarity(TestId a, TestId b) const {
  const auto left = of(a);
  const auto right = of(b);
  const auto shared = static_cast<double>(std::count_if(left.begin(), left.end(), [&](ItemId item) {
    return std::binary_search(right.begin(), right.end(), item);
  }));
  return shared == 0 ? 0 : shared / (static_cast<double>(left.size() + right.size()) - shared);
}

}  // namespace sooner
