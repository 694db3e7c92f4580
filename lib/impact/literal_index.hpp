// Finds the extent of data that has no symbol, such as string literals and jump tables. The size of such data
// is not recorded and it may contain NULs, so it is assumed to extend to the next referenced address.
#pragma once

#include "lib/impact/function_code.hpp"

namespace sooner::impact {

class LiteralIndex {
 public:
  explicit LiteralIndex(const ModuleImage& image) : image_(image) {}

  /// Adds a reference to unnamed data at `address`. It takes effect at the next call of `sort_references`.
  void add_reference(Address address, Reference::Use use) { references_.push_back({address, use}); }
  void sort_references();

  /// Returns an upper bound on the end address of the data at `start`.
  [[nodiscard]] Address find_end(Address start, Reference::Use use) const;

  /// Returns the addresses that the entries of the relative `table` point to. `function` references `table`.
  [[nodiscard]] std::vector<Address> get_destinations(const Target& table, const Symbol& function) const;

 private:
  struct DataReference {
    Address address;
    Reference::Use use;

    // NOLINTNEXTLINE(modernize-use-nullptr): an ordering is compared with 0.
    auto operator<=>(const DataReference&) const = default;
  };

  const ModuleImage& image_;
  std::vector<DataReference> references_;
};

/// Returns `literal` without trailing padding and without the source location of any check site.
std::string_view normalize_literal(std::string_view literal);

}  // namespace sooner::impact
