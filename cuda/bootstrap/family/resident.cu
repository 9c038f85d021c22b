// The chain for any shape whose accumulator fits in shared memory. Each polynomial of a ciphertext
// has its own group of threads (see fft/group_fft.cuh), which transforms its digits, shows the
// spectrum to the other groups, and sums its own column of the product.
//
// The groups are one block, and all pass the same barriers. For N = 8192 each is a block, in a
// cluster of two. `resident_lone` gives up room for other blocks to keep its twiddles, and more of
// the key, in registers.

#include "cuda/bootstrap/common/first_rotation.cuh"
#include "cuda/bootstrap/common/key_loads.cuh"
#include "cuda/bootstrap/common/tuned_shape.cuh"
#include "cuda/bootstrap/family/bundle_maker.hpp"
#include "cuda/device/cluster.cuh"
#include "cuda/dispatch/step_work.hpp"
#include "cuda/fft/group_fft.cuh"

namespace cistern::detail {
namespace {

constexpr unsigned kMostThreads = 512;   // of a block, and by their registers of a multiprocessor
constexpr unsigned kRoomyThreads = 256;  // so many have all the registers that they can use

enum class Kind { kLone, kCrowded, kPair };

CISTERN_SHARED constexpr unsigned most_threads(Kind kind) {
  return kind == Kind::kLone ? kRoomyThreads : kMostThreads;
}

template <int kSize, class Word>
struct GroupMemory {
  typename GroupFft<kSize / 2>::Tile tile;
  Word accumulator[kSize];
};

template <int kSize, class Word, Kind kKind>
class ResidentChain {
 public:
  using Fft = GroupFft<kSize / 2, kKind == Kind::kLone>;
  using Group = GroupMemory<kSize, Word>;

  CISTERN_DEVICE ResidentChain(const BootstrapCall& call, const TwiddleView& twiddles,
                               const LeadingTwiddles& leading)
      : call_(call), fft_(own_.tile, twiddles, leading) {}

  CISTERN_DEVICE void run(const Stretch& stretch) const {
    const std::uint64_t* const input = call_.input(position_);
    Word* const carried =
        reinterpret_cast<Word*>(stretch.states) + (position_ * parts_ + column_) * kSize;
    if (stretch.starts()) {
      const std::uint32_t shift = first_rotation_by<Fft::kThreads>(call_.shape, input);
      const std::uint64_t* const table = call_.table(position_) + column_ * kSize;
      for (int i = fft_.member; i < kSize; i += Fft::kThreads) {
        own_.accumulator[i] = Torus::from_torus(coefficient_at(table, kSize, i + shift));
      }
    } else {
      for (int i = fft_.member; i < kSize; i += Fft::kThreads) own_.accumulator[i] = carried[i];
    }

    const Complex* ggsw = stretch.ggsw<Complex>(call_, position_);
    std::uint64_t mask_word = input[0];
    CISTERN_NO_UNROLL
    for (std::uint32_t step = 0; step < stretch.steps; ++step) {
      const std::uint32_t exponent = ModulusSwitch(kSize)(mask_word);
      mask_word = input[step + 1];
      run_step(exponent, ggsw, step + 1 == stretch.steps);
      ggsw += stretch.stride<Complex>(call_);
    }

    const bool ends = stretch.ends(call_.shape);
    for (int i = fft_.member; i < kSize; i += Fft::kThreads) {
      if (ends) {
        call_.extract(position_, column_, i, Torus::to_torus(own_.accumulator[i]));
      } else {
        carried[i] = own_.accumulator[i];
      }
    }
  }

 private:
  using Torus = Accumulator<Word>;
  using Points = typename Fft::Points;
  static constexpr bool kCluster = kKind == Kind::kPair;
  static constexpr bool kNarrow = sizeof(Word) == 4;
  static constexpr int kCoefficients = 2 * Fft::kPoints;

  static CISTERN_DEVICE void sync_all() { kCluster ? cluster_sync() : __syncthreads(); }

  CISTERN_DEVICE void run_step(std::uint32_t exponent, const Complex* key, bool last) const {
    const BootstrapShape& shape = call_.shape;
    const std::uint32_t levels = kNarrow ? 1 : shape.levels;
    const std::uint32_t level_points = parts_ * parts_ * (kSize / 2);
    const DigitMaker lone_digit(shape.base_log, fft_.member);
    Fft::sync();
    Word words[kCoefficients];
    read_words(exponent, words);
    [[maybe_unused]] ShortDecomposer digits[kCoefficients];
    if constexpr (!kNarrow) {
      CISTERN_UNROLL
      for (int j = 0; j < kCoefficients; ++j) {
        digits[j] = {words[j] - fft_.member % 2, shape.base_log, levels};
      }
    }

    Points sums = {};  // adding to zero gives the same value as a plain product
    CISTERN_NO_UNROLL
    for (std::uint32_t level = 0; level < levels; ++level, key += level_points) {
      if (position_ < kPrefetchingPositions || shape.multi_bit()) {
        // A classic key's levels follow each other, and a lone block would wait for this one.
        const bool ahead = kKind == Kind::kLone && !shape.multi_bit() && !last;
        prefetch_values(key + (ahead ? level_points : 0), level_points,
                        column_ * Fft::kThreads + fft_.member, parts_ * Fft::kThreads);
      }
      Points x;
      CISTERN_UNROLL
      for (int j = 0; j < kCoefficients; ++j) {
        if constexpr (kNarrow) {
          part(x, j) = lone_digit.converted(words[j]);
        } else {
          part(x, j) = digits[j].next();
        }
      }
      fft_.forward(x);
      if constexpr (kKind == Kind::kLone) {
        add_products_loading_ahead(key, x, sums);
      } else {
        add_products(key, x, sums);
      }
    }
    fft_.inverse(sums);
    fft_.untwist(sums, kSize);
    CISTERN_UNROLL
    for (int j = 0; j < kCoefficients; ++j) {
      Word& word = own_.accumulator[fft_.member + Fft::kThreads * j];
      word = (shape.multi_bit() ? 0 : word) + Torus::from_product(part(sums, j));
    }
  }

  // What this step cuts into digits.
  CISTERN_DEVICE void read_words(std::uint32_t exponent, Word (&words)[kCoefficients]) const {
    CISTERN_UNROLL
    for (int j = 0; j < kCoefficients; ++j)
      words[j] = own_.accumulator[fft_.member + Fft::kThreads * j];
    if (call_.shape.multi_bit()) return;
    CISTERN_UNROLL
    for (int j = 0; j < kCoefficients; ++j) {
      const std::uint32_t i = fft_.member + Fft::kThreads * j;
      words[j] = coefficient_at(own_.accumulator, kSize, i - exponent) - words[j];
    }
  }

  CISTERN_DEVICE void show(const Points& own) const {
    Fft::sync();
    CISTERN_UNROLL
    for (int i = 0; i < Fft::kPoints; ++i) own_.tile[fft_.member + Fft::kThreads * i] = own[i];
  }

  // Adds one level's products to `sums`. `key` is that level's part of the GGSW.
  CISTERN_DEVICE void add_products(const Complex* key, const Points& own, Points& sums) const {
    key += column_ * (kSize / 2) + fft_.key_slot(0, kSize);
    const auto factor = [&](std::uint32_t row, int i) {
      return load_past_l1(key + row * parts_ * (kSize / 2) + i * (kSize / 64));
    };
    Points factors;
    const auto fetch_own = [&] {
      CISTERN_UNROLL
      for (int i = 0; i < Fft::kPoints; ++i) factors[i] = factor(column_, i);
    };
    // Several levels leave no registers for both the spectrum and the factors.
    if (kNarrow) fetch_own();
    show(own);
    if (!kNarrow) fetch_own();
    std::uint32_t row = column_;
    if (kNarrow || kCluster) {
      row = product_row(column_, 1, parts_);
      CISTERN_UNROLL
      for (int i = 0; i < Fft::kPoints; ++i) {
        sums[i] = multiply_add(own[i], factors[i], sums[i]);
        factors[i] = factor(row, i);
      }
    }
    sync_all();
    CISTERN_NO_UNROLL
    for (std::uint32_t turn = kNarrow || kCluster ? 2 : 1; turn <= parts_; ++turn) {
      const std::uint32_t next = product_row(column_, turn, parts_);
      CISTERN_UNROLL
      for (int i = 0; i < Fft::kPoints; ++i) {
        sums[i] = multiply_add(spectrum(row, i), factors[i], sums[i]);
        if (turn < parts_) factors[i] = factor(next, i);
      }
      row = next;
    }
    sync_all();
  }

  // The same sums, with two rows of the key on their way at once: no other block fills the wait.
  CISTERN_DEVICE void add_products_loading_ahead(const Complex* key, const Points& own,
                                                 Points& sums) const {
    key += column_ * (kSize / 2) + fft_.key_slot(0, kSize);
    const auto fetch = [&](std::uint32_t turn, Points& factors) {
      const Complex* const row = key + product_row(column_, turn, parts_) * parts_ * (kSize / 2);
      CISTERN_UNROLL
      for (int i = 0; i < Fft::kPoints; ++i) factors[i] = load_past_l1(row + i * (kSize / 64));
    };
    const auto add = [&](std::uint32_t turn, Points& factors) {
      const std::uint32_t row = product_row(column_, turn, parts_);
      CISTERN_UNROLL
      for (int i = 0; i < Fft::kPoints; ++i)
        sums[i] = multiply_add(spectrum(row, i), factors[i], sums[i]);
      if (turn + 2 < parts_) fetch(turn + 2, factors);
    };
    show(own);
    Points even;
    Points odd;
    fetch(0, even);
    fetch(1, odd);
    sync_all();
    add(0, even);
    CISTERN_NO_UNROLL
    for (std::uint32_t turn = 1; turn < parts_; turn += 2) {
      add(turn, odd);
      if (turn + 1 < parts_) add(turn + 1, even);
    }
    sync_all();
  }

  // The point that this thread's twin in group `row` has shown.
  CISTERN_DEVICE Complex spectrum(std::uint32_t row, int i) const {
    if constexpr (kCluster) {
      return load_from_cluster(partner_address(own_.tile + fft_.member) +
                               sizeof(Complex) * Fft::kThreads * i);
    } else {
      return (&dynamic_shared<Group>())[row].tile[fft_.member + Fft::kThreads * i];
    }
  }

  const BootstrapCall& call_;
  // The largest groups fill a block two at a time, or a cluster.
  const std::uint32_t parts_ =
      2 * Fft::kThreads >= most_threads(kKind) ? 2 : call_.shape.glwe_size();
  const std::uint32_t position_ = kCluster ? blockIdx.x / 2 : blockIdx.x;
  const std::uint32_t column_ = kCluster ? blockIdx.x % 2 : threadIdx.x / Fft::kThreads;
  Group& own_ = (&dynamic_shared<Group>())[kCluster ? 0 : column_];
  const Fft fft_;
};

template <int kSize, class Word, Kind kKind>
__global__ void __launch_bounds__(most_threads(kKind), 1)
    resident_chain(const __grid_constant__ BootstrapCall call, Stretch stretch,
                   TwiddleView twiddles, const __grid_constant__ LeadingTwiddles leading) {
  if constexpr (kKind != Kind::kPair || kIsHopper) {
    ResidentChain<kSize, Word, kKind>(call, twiddles, leading).run(stretch);
  }
}

struct Instance {
  std::uint32_t polynomial_size;
  std::size_t word_bytes;
  std::size_t group_bytes;
  void (*kernel)(BootstrapCall, Stretch, TwiddleView, LeadingTwiddles);
};

template <int kSize, class Word, Kind kKind>
constexpr Instance kInstance{kSize, sizeof(Word), sizeof(GroupMemory<kSize, Word>),
                             resident_chain<kSize, Word, kKind>};

// One variant, for these polynomial sizes.
template <Kind kKind, int... kSizes>
struct Resident {
  static constexpr unsigned kBlocks = kKind == Kind::kPair ? 2 : 1;  // of a ciphertext
  static constexpr std::array kInstances{kInstance<kSizes, std::uint32_t, kKind>...,
                                         kInstance<kSizes, std::uint64_t, kKind>...};

  static const Instance& instance_of(const BootstrapShape& shape) {
    const std::size_t word_bytes = has_narrow_accumulator(shape) ? 4 : 8;
    return *std::ranges::find_if(kInstances, [&](const Instance& instance) {
      return instance.polynomial_size == shape.polynomial_size && instance.word_bytes == word_bytes;
    });
  }

  static Grid grid_of(const BootstrapShape& shape, std::uint32_t count) {
    return {count * kBlocks, shape.glwe_words() / 16 / kBlocks,
            instance_of(shape).group_bytes * shape.glwe_size() / kBlocks, kBlocks};
  }

  static Rounds rounds_of(const BootstrapShape& shape, const Card& card) {
    const Grid grid = grid_of(shape, 1);
    const std::uint32_t residents = std::min(
        card.room_for(grid.shared_bytes), most_threads(kKind) / round_up(grid.threads, kWarpSize));
    return {residents * card.multiprocessors / kBlocks,
            shape.multi_bit() ? shape.glwe_words() * instance_of(shape).word_bytes : 0};
  }

  static bool load() {
    return load_bundle_maker() && std::ranges::all_of(kInstances, [](const Instance& instance) {
             return load_kernel(instance.kernel, kAllSharedBytes, kBlocks > 1 ? 90 : 80);
           });
  }

  static std::optional<Pace> pace(const BootstrapShape& shape, std::uint32_t count,
                                  const Card& card) {
    if (((shape.polynomial_size != kSizes) && ...) ||
        shape.base_log * shape.levels > ShortDecomposer::kMostBits) {
      return std::nullopt;
    }
    const std::uint32_t wave = rounds_of(shape, card).wave;
    if (wave == 0) return std::nullopt;
    count = std::min(count, wave);
    const double block = StepWork(shape).chain / kBlocks;
    const double operations = divide_up(count * kBlocks, card.multiprocessors) * block;
    const double alone = 600.0 * (shape.levels + 1) + block / (shape.levels > 1 ? 14.5 : 21);
    const double clocks = (kKind == Kind::kLone ? 0.88 : 1) * alone +
                          (operations - block) / (kKind == Kind::kLone ? 22 : 28);
    return with_bundles({wave, card.clocks(clocks, operations)}, shape, count, card);
  }

  static void run(const BootstrapCall& call, const Gpu& gpu, Stream& stream) {
    rounds_of(call.shape, gpu.card)
        .run(call, stream, bundle_maker(gpu, stream),
             [&](const BootstrapCall& part, const Stretch& stretch) {
               launch(instance_of(part.shape).kernel, grid_of(part.shape, part.count),
                      device_stream(stream), part, stretch, gpu.twiddles.view(),
                      gpu.twiddles.leading());
             });
  }

  static constexpr BootstrapVariant variant(std::string_view name) {
    return {name, load, pace, run, scratch_of<rounds_of>};
  }
};

}  // namespace

const BootstrapVariant kResidentLone =
    Resident<Kind::kLone, 512, 1024, 2048>::variant("resident_lone");
const BootstrapVariant kResident =
    Resident<Kind::kCrowded, 256, 512, 1024, 2048, 4096>::variant("resident");
const BootstrapVariant kResidentPair = Resident<Kind::kPair, 8192>::variant("resident_pair");

}  // namespace cistern::detail
