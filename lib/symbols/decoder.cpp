#include "lib/symbols/decoder.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <stdexcept>

namespace sooner {

Decoder::Decoder() {
#ifdef SOONER_ZYDIS_SONAME
  void* library = dlopen(SOONER_ZYDIS_SONAME, RTLD_NOW);
  if (library == nullptr) throw std::runtime_error(fmt::format("Zydis must be installed: {}", dlerror()));
#define SOONER_LOAD(function) reinterpret_cast<decltype(&function)>(dlsym(library, #function))
#else
#define SOONER_LOAD(function) (&function)
#endif
  // The layout of the structs changes between minor versions, which may share a SONAME.
  const ZyanU64 version = SOONER_LOAD(ZydisGetVersion)();
  if (ZYDIS_VERSION_MAJOR(version) != ZYDIS_VERSION_MAJOR(ZYDIS_VERSION) ||
      ZYDIS_VERSION_MINOR(version) != ZYDIS_VERSION_MINOR(ZYDIS_VERSION)) {
    throw std::runtime_error(fmt::format("Zydis {}.{} is installed, but sooner was built with {}.{}",
                                         ZYDIS_VERSION_MAJOR(version), ZYDIS_VERSION_MINOR(version),
                                         ZYDIS_VERSION_MAJOR(ZYDIS_VERSION),
                                         ZYDIS_VERSION_MINOR(ZYDIS_VERSION)));
  }
  decode_ = SOONER_LOAD(ZydisDecoderDecodeInstruction);
  decode_full_ = SOONER_LOAD(ZydisDecoderDecodeFull);
  get_enclosing_register_ = SOONER_LOAD(ZydisRegisterGetLargestEnclosing);
  SOONER_LOAD(ZydisDecoderInit)(&full_decoder_, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  minimal_decoder_ = full_decoder_;
  SOONER_LOAD(ZydisDecoderEnableMode)(&minimal_decoder_, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
#undef SOONER_LOAD
}

bool Decoder::decode(std::string_view bytes, Instruction& instruction) const {
  return ZYAN_SUCCESS(decode_(&minimal_decoder_, nullptr, bytes.data(), bytes.size(), &instruction));
}

bool Decoder::decode(std::string_view bytes, FullInstruction& instruction) const {
  return ZYAN_SUCCESS(decode_full_(&full_decoder_, bytes.data(), bytes.size(), &instruction,
                                   instruction.all_operands.data()));
}

}  // namespace sooner
