#pragma once

#include <array>
#include <vector>

#include "backend/integer/carries.hpp"
#include "backend/kernels/calls.hpp"

namespace cistern::detail {

// Tables and constants count in halves of a message's step: the torus is 64 of them.
inline constexpr int kHalfStepShift = 58;

// A circuit in the form that the kernels run. Ciphertexts rest in numbered slots, the inputs'
// blocks in the first ones.
struct Schedule {
  struct Table {
    std::array<std::uint8_t, kPlaintextModulus> half_steps;
    // The largest argument. If it is below 8, the upper half may hold a second function.
    std::uint8_t degree;
    // NOLINTNEXTLINE(modernize-use-nullptr): the 0 that it sees is the compiler's own
    friend auto operator<=>(const Table&, const Table&) = default;
  };

  // Bootstraps `count` rows. Function f of row r lands in slot first_slot + f * count + r.
  struct Level {
    std::uint32_t first_row;
    std::uint32_t count;
    std::uint32_t first_slot;
    std::uint32_t functions;
  };

  std::vector<Table> tables;
  std::vector<LinearRow> rows;
  std::vector<Level> levels;
  std::uint32_t first_output_row = 0;  // the rest of the rows are the outputs' blocks
  std::uint32_t slots = 0;
  std::uint32_t widest_level = 0;
};

// Whether a schedule is meant to have the GPU to itself.
enum class CardUse { kAlone, kShared };

// Leaves out what the outputs do not need, and uses as few levels as the circuit allows.
Schedule make_schedule(const Circuit& circuit, const Digits& outputs, CardUse use);

}  // namespace cistern::detail
