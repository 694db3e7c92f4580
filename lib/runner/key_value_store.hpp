#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace sooner {

/// What a capability stores in the history between runs. A store is valid for one transaction, and a
/// read-only one discards changes.
class KeyValueStore {
 public:
  using Visitor = std::function<void(std::string_view key, std::string_view value)>;

  virtual ~KeyValueStore() = default;

  /// Returns an empty string if `key` is not in `name_space`.
  virtual std::string get(std::string_view name_space, std::string_view key) = 0;
  /// `visit` must not change the store.
  virtual void for_each(std::string_view name_space, const Visitor& visit) = 0;
  virtual void put(std::string_view name_space, std::string_view key, std::string_view value) = 0;
  virtual void erase(std::string_view name_space, std::string_view key) = 0;
};

}  // namespace sooner
