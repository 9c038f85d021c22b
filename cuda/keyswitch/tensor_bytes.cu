// The keyswitch of 64-bit and 128-bit words on tensor cores, for digits wider than a byte. A digit
// is cut into signed bytes, and each of them is a column of byte_product.cuh.
//
// `write_digit_bytes`: a thread makes 16 digits of one ciphertext.
// `subtract_products`: a warp has eight ciphertexts, and octet i is byte i of their digits. So a
// lane ends with every byte of two digits times eight bytes of a key word.

#include "cuda/keyswitch/byte_product.cuh"

namespace cistern::detail {
namespace {

using namespace byte_product;

constexpr unsigned kOctet = 8;
constexpr unsigned kMostChunks = 1000;  // of a slice: their rows times 128 times 255 is below 2^31

template <unsigned kBytes, class Word>
__global__ void __launch_bounds__(kDigitThreads)
    write_digit_bytes(const __grid_constant__ BasicKeyswitchCall<Word> call, uint4* digits) {
  const std::uint32_t position = blockIdx.x;
  if (blockIdx.y == 0 && position < call.count) start_output(call, position);
  const std::uint32_t piece = blockIdx.y * kDigitThreads + threadIdx.x;
  if (piece >= chunk_count(call.shape) * kPieces) return;

  // With 128 added to every byte none borrows from the next, and flipping its top bit takes that
  // off.
  constexpr std::uint64_t kBias = 0x8080808080808080;
  PieceDigits<Word> source(call, min(position, call.count - 1), piece);
  std::uint32_t bytes[kLaneRows / 4][2][4];  // [four rows][half of the digit][byte]
  CISTERN_UNROLL
  for (unsigned i = 0; i < kLaneRows; ++i) {
    const std::uint64_t digit = (source.next() + kBias) ^ kBias;
    bytes[i / 4][0][i % 4] = digit;
    bytes[i / 4][1][i % 4] = digit >> 32;
  }
  CISTERN_UNROLL
  for (unsigned i = 0; i < kLaneRows / 2; ++i) transpose_bytes(bytes[i / 2][i % 2]);
  CISTERN_UNROLL
  for (unsigned b = 0; b < kBytes; ++b) {
    const std::uint32_t column = (position / kOctet * kBytes + b) * kOctet + position % kOctet;
    digits[piece_index(piece, column, gridDim.x * kBytes)] = {
        bytes[0][b / 4][b % 4], bytes[1][b / 4][b % 4], bytes[2][b / 4][b % 4],
        bytes[3][b / 4][b % 4]};
  }
}

template <class Tile, class Word>
__global__ void __launch_bounds__(Tile::kThreads)
    subtract_products(BasicKeyswitchCall<Word> call, const uint4* digits, std::uint32_t columns) {
  constexpr unsigned kParts = sizeof(Word) / 8;
  Sums<Tile::kOctets> sums = {};
  const auto [word, first] = multiply<Tile>(call, digits, columns, sums);
  CISTERN_UNROLL
  for (unsigned i = 0; i < 2; ++i) {
    Word sum = 0;
    CISTERN_UNROLL
    for (unsigned b = 0; b < Tile::kOctets; ++b) {
      const auto low = static_cast<Word>(sum_of_bytes(sums[b], 0, i));
      const auto high = static_cast<Word>(sum_of_bytes(sums[b], 4, i));
      sum += (low + (high << 32)) << 8 * b;
    }
    // The word's upper half is four lanes on.
    if constexpr (kParts == 2)
      sum += Word{__shfl_down_sync(kWholeWarp, static_cast<std::uint64_t>(sum), 4)} << 64;
    const std::uint32_t position = first / Tile::kOctets + threadIdx.x % 4 * 2 + i;
    if (position < call.count && word % kParts == 0 &&
        word / kParts <= call.shape.output_dimension) {
      subtract_atomically(call.output(position) + word / kParts, sum);
    }
  }
}

template <class Tile, class Word>
bool load() {
  return load_kernel(write_digit_bytes<Tile::kOctets, Word>, 0) &&
         load_kernel(subtract_products<Tile, Word>, sizeof(typename Tile::Shared));
}

template <class Tile>
bool covers(const KeyswitchShape& shape) {
  return shape.base_log < 8 * Tile::kOctets;
}

template <class Tile, unsigned kBlocksPerMultiprocessor, class Word>
void run(const BasicKeyswitchCall<Word>& call, const Gpu& gpu, Stream& stream) {
  const unsigned chunks = chunk_count(call.shape);
  const std::uint32_t positions = round_up(call.count, kOctet);
  const std::uint32_t columns = positions * Tile::kOctets;
  const Buffer scratch = stream.allocate(std::size_t{chunks} * kChunkRows * columns);
  auto* const digits = static_cast<uint4*>(scratch.data());
  launch(write_digit_bytes<Tile::kOctets, Word>,
         {dim3(positions, divide_up(chunks * kPieces, kDigitThreads)), kDigitThreads},
         device_stream(stream), call, digits);
  launch(subtract_products<Tile, Word>,
         grid_for<Tile>(call, columns, kBlocksPerMultiprocessor * gpu.card.multiprocessors,
                        divide_up(chunks, kMostChunks)),
         device_stream(stream), call, digits, columns);
}

template <class Word, class Tile, unsigned kBlocksPerMultiprocessor>
constexpr Variant<BasicKeyswitchCall<Word>> variant(std::string_view name) {
  return {name, load<Tile, Word>, covers<Tile>, run<Tile, kBlocksPerMultiprocessor, Word>};
}

}  // namespace

const KeyswitchVariant kFourByteDigits = variant<std::uint64_t, Tiling<2, 2, 4>, 3>("four_bytes");

const WideKeyswitchVariant kSixByteDigits = variant<Word128, Tiling<2, 2, 6>, 3>("six_bytes");
const WideKeyswitchVariant kEightByteDigits = variant<Word128, Tiling<2, 2, 8>, 3>("eight_bytes");

}  // namespace cistern::detail
