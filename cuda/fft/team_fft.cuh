#pragma once

// The 1024-point transform as two passes of 32 points a thread, with one transpose between them.
//
// A team of 32 P threads transforms P polynomials side by side: thread P t + p has line t of
// polynomial p. Before the forward transform x[j] is point t + 32 j; after it, position 32 t + j.
// Neighbouring lanes read the same twiddle, which halves what a read costs.

#include "cuda/device/barriers.cuh"
#include "cuda/fft/device_twiddles.hpp"
#include "cuda/fft/register_fft.cuh"

namespace cistern::detail {

inline constexpr int kLine = 32;
inline constexpr int kTeamPoints = kLine * kLine;
inline constexpr int kTeamPolynomial = 2 * kTeamPoints;

// z^e for e below kCount. Padded so that exponents 512 apart lie in different banks.
template <int kCount>
struct RootTable {
  Complex roots[kCount + kCount / 512];

  CISTERN_DEVICE void fill(const TwiddleView& twiddles) {
#pragma unroll 4
    for (std::uint32_t e = threadIdx.x; e < kTeamPoints; e += blockDim.x) {
      Complex root = conjugate(twiddles.inverse[kTeamPolynomial + e]);
      CISTERN_UNROLL
      for (int turn = 0; turn < kCount; turn += kTeamPoints, root = times_i(root)) {
        roots[e + e / 512 + turn + turn / 512] = root;
      }
    }
  }
  CISTERN_DEVICE Complex operator[](std::uint32_t e) const { return roots[e + e / 512]; }
  // z^(line + 32 j), at an offset known when j is.
  CISTERN_DEVICE Complex at(int line, int j) const { return roots[line + kLine * j + j / 16]; }
};

// The twiddles of both second passes, by line. Those of the first passes are LeadingTwiddles.
struct LineTwiddles {
  Complex forward[kLine / 2][kLine];
  Complex inverse[kLine / 2][kLine];

  CISTERN_DEVICE void fill(const TwiddleView& twiddles) {
    for (int i = threadIdx.x; i < kLine / 2 * kLine; i += blockDim.x) {
      const int entry = i / kLine;
      const int line = i % kLine;
      const int level = entry == 0 ? 1 : 2 << (31 - __clz(entry));  // `blocks`, and also `half`
      const int within = entry - level / 2;
      forward[entry][line] = twiddles.forward[(kLine + line) * level + 2 * within];
      inverse[entry][line] = twiddles.inverse[(level + within) * kLine + line];
    }
  }
};

template <int kPolynomials>
struct Team {
  static constexpr int kThreads = kLine * kPolynomials;

  int number = threadIdx.x / kThreads;
  int member = threadIdx.x % kThreads;
  int line = member / kPolynomials;
  int polynomial = member % kPolynomials;

  CISTERN_DEVICE void sync() const { barrier_sync<kThreads>(1 + number); }
};

// In both tiles a thread writes only cells that it was the last to read: its own column, then its
// own row, and so on in turn. So a transpose needs no barrier before it.

// Four whole polynomials. Odd rows swap neighbouring columns, in place of padding.
struct QuadTile {
  Complex cells[kLine][kLine][4];

  // stored() runs once the whole team has stored its values.
  template <bool kForward, class Stored>
  CISTERN_DEVICE void transpose(const Team<4>& team, Complex (&x)[kLine], Stored stored) {
    const auto column_cell = [&](int j) -> Complex& {
      return cells[j][team.line ^ (j % 2)][team.polynomial];
    };
    const auto row_cell = [&](int j) -> Complex& {
      return cells[team.line][j - j % 2 + ((j ^ team.line) % 2)][team.polynomial];
    };
    CISTERN_UNROLL
    for (int j = 0; j < kLine; ++j) (kForward ? column_cell(j) : row_cell(j)) = x[j];
    team.sync();
    stored();
    CISTERN_UNROLL
    for (int j = 0; j < kLine; ++j) x[j] = kForward ? row_cell(j) : column_cell(j);
  }
};

// Holds two whole polynomials, so that other threads can work on the spectra between transforms.
struct WideTile {
  Complex cells[kLine][kLine + 1][2];

  // The swap lets eight neighbouring columns of one polynomial be read without bank conflicts.
  CISTERN_DEVICE Complex& cell(int row, int column, int polynomial) {
    return cells[row][column][polynomial ^ (column / 4 % 2)];
  }

  CISTERN_DEVICE void store_row(const Team<2>& team, const Complex (&x)[kLine]) {
    CISTERN_UNROLL
    for (int j = 0; j < kLine; ++j) cell(team.line, j, team.polynomial) = x[j];
  }
  CISTERN_DEVICE void load_row(const Team<2>& team, Complex (&x)[kLine]) {
    CISTERN_UNROLL
    for (int j = 0; j < kLine; ++j) x[j] = cell(team.line, j, team.polynomial);
  }

  template <bool kForward>
  CISTERN_DEVICE void transpose(const Team<2>& team, Complex (&x)[kLine]) {
    if constexpr (kForward) {
      CISTERN_UNROLL
      for (int j = 0; j < kLine; ++j) cell(j, team.line, team.polynomial) = x[j];
      team.sync();
      load_row(team, x);
    } else {
      store_row(team, x);
      team.sync();
      CISTERN_UNROLL
      for (int j = 0; j < kLine; ++j) x[j] = cell(j, team.line, team.polynomial);
    }
  }
};

// The four passes. A transform is its first pass, a tile's transpose, and its second pass. The
// inverse then ends with `untwist`.

CISTERN_DEVICE void first_forward_pass(Complex (&x)[kLine], const LeadingTwiddles& twiddles) {
  forward_stages(x, [&](int blocks, int b) { return twiddles.forward[blocks + b]; });
}

CISTERN_DEVICE void second_forward_pass(Complex (&x)[kLine], const LineTwiddles& twiddles,
                                        int line) {
  forward_stages(x, [&](int blocks, int b) { return twiddles.forward[(blocks + b) / 2][line]; });
}

CISTERN_DEVICE void first_inverse_pass(Complex (&x)[kLine], const LeadingTwiddles& twiddles) {
  inverse_stages<true>(x, [&](int half, int j) { return twiddles.inverse[half + j]; });
}

CISTERN_DEVICE void second_inverse_pass(Complex (&x)[kLine], const LineTwiddles& twiddles,
                                        int line) {
  inverse_stages<false>(x, [&](int half, int j) { return twiddles.inverse[half / 2 + j][line]; });
}

template <int kRoots>
CISTERN_DEVICE void untwist(Complex (&x)[kLine], const RootTable<kRoots>& roots, int line) {
  CISTERN_UNROLL
  for (int j = 0; j < kLine; ++j) x[j] = multiply(x[j], conjugate(roots.at(line, j)));
}

}  // namespace cistern::detail
