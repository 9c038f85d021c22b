#pragma once

#include <cstddef>
#include <cstdint>

#include "backend/scheme/polynomial.hpp"
#include "backend/scheme/shapes.hpp"

// The arguments of the kernels: shapes and views of device memory that someone else owns.
namespace cistern::detail {

// Ciphertexts back to back, and which of them each position of the batch uses.
template <class Word>
struct BatchView {
  Word* words;
  const std::uint64_t* indexes;  // null: position i uses ciphertext i

  [[nodiscard]] CISTERN_SHARED Word* at(std::size_t position, std::uint32_t dimension) const {
    return words + (indexes != nullptr ? indexes[position] : position) * (dimension + 1);
  }
  [[nodiscard]] BatchView from(std::size_t position, std::uint32_t dimension) const {
    return indexes != nullptr ? BatchView{words, indexes + position}
                              : BatchView{at(position, dimension), nullptr};
  }
};

// A weighted sum of ciphertexts, plus a constant.
struct LinearRow {
  static constexpr int kMostTerms = 5;
  struct Term {
    std::uint32_t slot;
    std::int32_t weight;
  };

  std::uint64_t constant;
  std::uint32_t table;  // for the bootstrap that follows
  std::uint32_t term_count;
  Term terms[kMostTerms];
};

// One ciphertext for each slot and each member of a batch. Strides are in words.
struct CiphertextGrid {
  std::uint64_t* words;
  std::size_t slot_stride;
  std::size_t member_stride;

  [[nodiscard]] CISTERN_SHARED std::uint64_t* at(std::size_t slot, std::size_t member) const {
    return words + slot * slot_stride + member * member_stride;
  }
};

// For every member, row r of its inputs gives slot r of its outputs. The two do not overlap.
struct LinearCall {
  std::uint32_t dimension;
  const LinearRow* rows;
  std::uint32_t row_count;
  std::uint32_t members;
  CiphertextGrid inputs;
  CiphertextGrid outputs;
  std::uint64_t* table_indexes;  // if not null, gets each row's table once for each member

  CISTERN_SHARED void compute(std::size_t row_index, std::size_t member, std::uint32_t word) const {
    const LinearRow& row = rows[row_index];
    std::uint64_t sum = word == dimension ? row.constant : 0;
    for (std::uint32_t i = 0; i < row.term_count; ++i) {
      sum += inputs.at(row.terms[i].slot, member)[word] *
             static_cast<std::uint64_t>(row.terms[i].weight);
    }
    outputs.at(row_index, member)[word] = sum;
    if (word == 0 && table_indexes != nullptr) {
      table_indexes[row_index * members + member] = row.table;
    }
  }
};

struct KeyswitchCall {
  KeyswitchShape shape;
  const std::uint64_t* key;  // in the standard layout
  BatchView<const std::uint64_t> inputs;
  BatchView<std::uint64_t> outputs;
  std::uint32_t count;

  [[nodiscard]] CISTERN_SHARED const std::uint64_t* input(std::size_t position) const {
    return inputs.at(position, shape.input_dimension);
  }
  [[nodiscard]] CISTERN_SHARED std::uint64_t* output(std::size_t position) const {
    return outputs.at(position, shape.output_dimension);
  }
};

struct BootstrapCall {
  BootstrapShape shape;
  const void* key;  // as converted by the same kernels
  BatchView<const std::uint64_t> inputs;
  BatchView<std::uint64_t> outputs;
  const std::uint64_t* tables;         // GLWE ciphertexts, back to back
  const std::uint64_t* table_indexes;  // null: every position uses the first
  std::uint32_t count;
  // Function f is the sample at f * function_stride, and lands f * count ciphertexts further on.
  std::uint32_t functions;
  std::uint32_t function_stride;
  std::uint32_t sliced_off = 0;  // positions of the whole batch that are not in this call

  [[nodiscard]] BootstrapCall slice(std::uint32_t first, std::uint32_t length) const {
    BootstrapCall part = *this;
    part.inputs = inputs.from(first, shape.lwe_dimension);
    part.outputs = outputs.from(first, shape.output_dimension());
    if (table_indexes != nullptr) part.table_indexes += first;
    part.count = length;
    part.sliced_off += count - length;
    return part;
  }

  [[nodiscard]] CISTERN_SHARED const std::uint64_t* input(std::size_t position) const {
    return inputs.at(position, shape.lwe_dimension);
  }
  [[nodiscard]] CISTERN_SHARED const std::uint64_t* table(std::size_t position) const {
    return tables + (table_indexes != nullptr ? table_indexes[position] : 0) * shape.glwe_words();
  }

  // Writes one coefficient of a position's final accumulator into each of its results.
  CISTERN_SHARED void extract(std::size_t position, std::uint32_t part, std::uint32_t index,
                              std::uint64_t value) const {
    std::uint64_t* result = outputs.at(position, shape.output_dimension());
    for (std::uint32_t function = 0; function < functions; ++function) {
      extract_coefficient(
          result + std::size_t{function} * (count + sliced_off) * (shape.output_dimension() + 1),
          shape.glwe_dimension, shape.polynomial_size, function * function_stride, part, index,
          value);
    }
  }
};

}  // namespace cistern::detail
