#ifndef ROBUSTNN_CORE_SPARSE_GAIN_KERNELS_H_
#define ROBUSTNN_CORE_SPARSE_GAIN_KERNELS_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace robustnn {

// Sums over the inverted lists of popular items. Each runs on the best instruction set of the machine.

// A column holds a code of four bits for every row, in blocks of this many rows. Within a block, byte i has
// row i in its low half and row i + 64 in its high half.
inline constexpr size_t kColumnBlockRows = 128;

// What a row gains for each code.
using Gains = std::array<uint8_t, 16>;

struct GainColumn {
  alignas(16) Gains gains = {};
  const uint8_t* codes = nullptr;
};

// Sets each row's sum to its gains in all `columns`. `sums` is whole blocks, aligned to a cache line.
void SumColumns(std::span<const GainColumn> columns, std::span<uint16_t> sums);

// The largest of `sums` in each block.
void FindPeaks(std::span<const uint16_t> sums, uint16_t* peaks);

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_SPARSE_GAIN_KERNELS_H_
