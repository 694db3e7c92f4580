#include "lib/diff/value_diff.hpp"

#include <algorithm>

#include "lib/diff/edit_script.hpp"
#include "lib/diff/hash_matching.hpp"
#include "lib/diff/outline.hpp"
#include "lib/diff/text_diff.hpp"
#include "lib/diff/value_hash.hpp"
#include "lib/runtime/text.hpp"

namespace sooner {
namespace {

using detail::ErasedValue;
using detail::Shape;

bool is_range(Shape shape) { return shape == Shape::sequence || shape == Shape::set || shape == Shape::map; }

/// Returns what format_text_difference says about the complete texts of two scalars.
std::string compare_texts(ErasedValue left, ErasedValue right, FormatOptions options,
                          std::string_view indentation) {
  options.limits = ValueLimits::none;
  const FormattedPair pair = format_unequal_values(left, right, options);
  // A number or an address is easy to compare without a caret.
  constexpr std::size_t max_plain_size = 48;
  const bool is_plain = !pair.left.string && pair.left.text.size() <= max_plain_size &&
                        pair.left.text.find('\n') == std::string::npos;
  if (is_plain || pair.left.string.has_value() != pair.right.string.has_value()) return "";
  return format_text_difference(pair.left.get_unquoted(), pair.right.get_unquoted(), indentation);
}

/// A child may be a temporary, so it is only ever used inside a visit of its parent.
class Differ {
 public:
  explicit Differ(bool is_exact) : options_(get_run_format_options()) { options_.is_exact = is_exact; }

  void compare(ErasedValue left, ErasedValue right, const std::string& path,
               Shape forced_shape = Shape::scalar) {
    constexpr std::size_t max_depth = 32;
    const Outline a = get_outline(left, options_);
    const Outline b = get_outline(right, options_);
    const bool are_alike =
        a.prefix == b.prefix && (a.shape == b.shape || (is_range(a.shape) && is_range(b.shape)));
    if (a.shape == Shape::scalar || !are_alike || depth_ == max_depth) {
      if (!path.empty() && hash(left) != hash(right)) add_changed_value(left, right, path);
      return;
    }
    const Shape shape = forced_shape != Shape::scalar ? forced_shape
                        : a.shape == b.shape          ? a.shape
                                                      : Shape::sequence;
    ++depth_;
    if (shape == Shape::sequence) {
      compare_sequences(left, right, path);
    } else if (is_range(shape)) {
      compare_unordered(left, right, path, shape == Shape::map);
    } else {
      compare_fields(left, right, path, shape == Shape::record);
    }
    --depth_;
  }

  [[nodiscard]] std::string format() const {
    if (lines_.empty()) return "";
    return concat("\n  differences:", lines_,
                  omitted_count_ > 0 ? concat("\n    and ", omitted_count_, " more") : "");
  }

 private:
  using Use = std::function<void(ErasedValue)>;

  std::uint64_t hash(ErasedValue value) { return hasher_.hash_value(value, options_); }

  /// Returns the hash of each child of `parent`, or of each child's key if `hashes_keys`.
  std::vector<std::uint64_t> hash_children(ErasedValue parent, bool hashes_keys = false) {
    constexpr std::size_t max_child_count = 20'000'000;
    std::vector<std::uint64_t> hashes;
    const Use add_hash = [&](ErasedValue value) { hashes.push_back(hash(value)); };
    visit_children(parent, options_, 0, [&](ErasedValue child, const char* /*name*/) {
      if (hashes_keys) {
        use_child(child, 0, add_hash);
      } else {
        add_hash(child);
      }
      return hashes.size() < max_child_count && !hasher_.is_exhausted();
    });
    return hashes;
  }

  void use_child(ErasedValue parent, std::size_t index, const Use& use) const {
    visit_children(parent, options_, index, [&](ErasedValue child, const char* /*name*/) {
      use(child);
      return false;
    });
  }

  /// Returns whether another difference may be shown, and otherwise counts it.
  bool reserve_line() {
    const bool is_full = line_count_ >= (options_.limits == ValueLimits::full ? 200U : 8U);
    if (is_full) ++omitted_count_;
    return !is_full && !hasher_.is_exhausted();
  }

  void add_line(const std::string& path, const std::string& text) {
    lines_ += concat("\n    ", path, path.empty() ? "" : ": ", text);
    ++line_count_;
  }

  void add_changed_value(ErasedValue left, ErasedValue right, const std::string& path) {
    if (!reserve_line()) return;
    const std::string text_difference = compare_texts(left, right, options_, "      ");
    if (text_difference.empty()) {
      const FormattedPair pair = format_unequal_values(left, right, options_);
      add_line(path, concat(pair.left.text, " != ", pair.right.text));
    } else {
      add_line("", concat(path, ':', text_difference));
    }
  }

  void add_unpaired(ErasedValue element, const std::string& path, bool is_in_left) {
    add_line(path,
             (is_in_left ? "extra in left: " : "missing from left: ") + format_value(element, options_).text);
  }

  void compare_fields(ErasedValue left, ErasedValue right, const std::string& path, bool is_record) {
    const bool was_in_record = options_.is_in_record;
    options_.is_in_record |= is_record;
    std::size_t index = 0;
    visit_children(left, options_, 0, [&](ErasedValue field, const char* name) {
      const std::string step =
          name != nullptr ? '.' + parse_field_name(name, index) : concat('[', index, ']');
      use_child(right, index, [&](ErasedValue other) { compare(field, other, path + step); });
      ++index;
      return true;
    });
    options_.is_in_record = was_in_record;
  }

  void compare_sequences(ErasedValue left, ErasedValue right, const std::string& path) {
    const std::vector<std::uint64_t> left_hashes = hash_children(left);
    const std::vector<std::uint64_t> right_hashes = hash_children(right);
    for (const Edit& edit : compute_edits(left_hashes, right_hashes)) {
      for (std::size_t a = edit.left_begin, b = edit.right_begin; a < edit.left_end || b < edit.right_end;
           ++a, ++b) {
        const bool has_left = a < edit.left_end;
        const bool has_right = b < edit.right_end;
        if ((has_left && has_right && left_hashes[a] == right_hashes[b]) || !reserve_line()) continue;
        const std::string element_path = concat(path, '[', has_left ? a : b, ']');
        use_child(has_left ? left : right, has_left ? a : b, [&](ErasedValue element) {
          if (has_left != has_right) return add_unpaired(element, element_path, has_left);
          use_child(right, b, [&](ErasedValue other) { compare(element, other, element_path); });
        });
      }
    }
  }

  /// Calls `use` with the path and the mapped value of the entry at `index` in `map`.
  void use_entry(ErasedValue map, std::size_t index, const std::string& path,
                 const std::function<void(const std::string&, ErasedValue)>& use) const {
    use_child(map, index, [&](ErasedValue entry) {
      std::string entry_path;
      use_child(entry, 0, [&](ErasedValue key) {
        entry_path = concat(path, '[', format_value(key, options_).text, ']');
      });
      use_child(entry, 1, [&](ErasedValue value) { use(entry_path, value); });
    });
  }

  void compare_unordered(ErasedValue left, ErasedValue right, const std::string& path, bool is_map) {
    HashMatching unequal = match_hashes(hash_children(left), hash_children(right));
    if (is_map && !unequal.left_rest.empty() && !unequal.right_rest.empty()) {
      unequal = match_hashes(hash_children(left, true), hash_children(right, true), unequal);
      for (const auto& [a, b] : unequal.pairs) {
        if (!reserve_line()) continue;
        const std::size_t right_index = b;
        use_entry(left, a, path, [&](const std::string& entry_path, ErasedValue value) {
          use_entry(right, right_index, path, [&](const std::string& /*path*/, ErasedValue other) {
            compare(value, other, entry_path);
          });
        });
      }
    }
    for (const bool is_in_left : {false, true}) {
      for (const std::size_t index : is_in_left ? unequal.left_rest : unequal.right_rest) {
        if (!reserve_line()) continue;
        const auto add = [&](const std::string& element_path, ErasedValue value) {
          add_unpaired(value, element_path, is_in_left);
        };
        if (is_map) {
          use_entry(is_in_left ? left : right, index, path, add);
        } else {
          use_child(is_in_left ? left : right, index, [&](ErasedValue element) { add(path, element); });
        }
      }
    }
  }

  FormatOptions options_;
  ValueHasher hasher_;
  std::size_t depth_ = 0;
  std::string lines_;
  std::size_t line_count_ = 0;
  std::size_t omitted_count_ = 0;
};

}  // namespace

FormattedPair format_unequal_values(ErasedValue left, ErasedValue right, FormatOptions options) {
  FormattedPair pair{format_value(left, options), format_value(right, options)};
  if (pair.left.text != pair.right.text || pair.left.is_truncated || pair.left.has_thrown) return pair;
  options.is_exact = true;
  FormattedPair exact{format_value(left, options), format_value(right, options)};
  return exact.left.text != exact.right.text ? std::move(exact) : std::move(pair);
}

std::string format_differences(ErasedValue left, ErasedValue right, Shape shape) {
  if (get_outline(left).shape == Shape::scalar) {
    std::string lines = compare_texts(left, right, {}, "  ");
    if (!lines.empty()) return lines;
  }
  // The second pass looks behind the user's own printers.
  for (const bool is_exact : {false, true}) {
    Differ differ(is_exact);
    differ.compare(left, right, "", shape);
    if (std::string lines = differ.format(); !lines.empty()) return lines;
  }
  return "";
}

}  // namespace sooner
