// Tests of code that we did not write: zlib, over a matrix of its settings.
#include <zlib.h>
#include <sooner/sooner.hpp>

#include <random>
#include <string>
#include <vector>

namespace {

enum class Strategy {
  standard = Z_DEFAULT_STRATEGY,
  filtered = Z_FILTERED,
  huffman = Z_HUFFMAN_ONLY,
  runs = Z_RLE,
  fixed = Z_FIXED
};

using Bytes = std::vector<Bytef>;

void connect(z_stream& stream, Bytes& input, Bytes& output) {
  stream.next_in = input.data();
  stream.avail_in = static_cast<uInt>(input.size());
  stream.next_out = output.data();
  stream.avail_out = static_cast<uInt>(output.size());
}

}  // namespace

TEST_FIXTURE(Zlib) {
  static inline Bytes text;

  // Axes with these names are assigned to them.
  int level = Z_DEFAULT_COMPRESSION;
  Strategy strategy = Strategy::standard;
  int window_bits = MAX_WBITS;

  z_stream packer{};
  z_stream unpacker{};

  FIXTURE_SET_UP() {
    const std::vector<std::string> words{"sooner ", "or ",     "later ",  "every ",
                                         "test ",   "fails\n", "--------"};
    std::mt19937 random(1);
    while (text.size() < 100'000) {
      const std::string& word = words[random() % words.size()];
      text.insert(text.end(), word.begin(), word.end());
    }
  }

  SET_UP() {
    REQUIRE_EQ(deflateInit2(&packer, level, Z_DEFLATED, window_bits, 8, static_cast<int>(strategy)), Z_OK);
    REQUIRE_EQ(inflateInit2(&unpacker, window_bits), Z_OK);
  }

  TEAR_DOWN() {
    CHECK_EQ(deflateEnd(&packer), Z_OK);
    CHECK_EQ(inflateEnd(&unpacker), Z_OK);
  }

  Bytes pack() {
    Bytes packed(deflateBound(&packer, text.size()));
    connect(packer, text, packed);
    REQUIRE_EQ(deflate(&packer, Z_FINISH), Z_STREAM_END);
    packed.resize(packer.total_out);
    return packed;
  }
};

TEST_MATRIX(Zlib, round_trips, (level, 0, 1, 6, 9),
            (strategy, Strategy::standard, Strategy::filtered, Strategy::huffman, Strategy::runs,
             Strategy::fixed),
            (window_bits, 9, 12, 15)) {
  Bytes packed = pack();
  if (level > 0) CHECK(packed.size() < text.size());

  Bytes unpacked(text.size());
  connect(unpacker, packed, unpacked);
  REQUIRE_EQ(inflate(&unpacker, Z_FINISH), Z_STREAM_END);
  CHECK(unpacked == text);
}

TEST(Zlib, notices_a_damaged_checksum) {
  Bytes packed = pack();
  packed.back() ^= 1;
  Bytes unpacked(text.size());
  connect(unpacker, packed, unpacked);
  CHECK_EQ(inflate(&unpacker, Z_FINISH), Z_DATA_ERROR);
}
