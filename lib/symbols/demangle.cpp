#include "lib/symbols/demangle.hpp"

#include <absl/strings/str_replace.h>
#include <cxxabi.h>

#include <cstdlib>
#include <memory>

namespace sooner {

std::string demangle_symbol(const char* symbol) {
  const std::unique_ptr<char, decltype(&std::free)> name(
      abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr), &std::free);
  return absl::StrReplaceAll(
      name ? name.get() : symbol,
      {{"std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >", "std::string"}});
}

}  // namespace sooner
