#ifndef ROBUSTNN_CORE_SPARSE_GAIN_KERNELS_H_
#define ROBUSTNN_CORE_SPARSE_GAIN_KERNELS_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace robustnn {

// The loops over inverted lists. Each runs on the best instruction set of the machine.

// A column holds a code of four bits for every row, in blocks of this many rows. Within a block, the low half of
// byte 2i has row i, that of byte 2i + 1 has row i + 32, and the high halves have the rows 64 further on.
inline constexpr size_t kColumnBlockRows = 128;

// What a row gains for each code.
using Gains = std::array<uint8_t, 16>;

struct GainColumn {
  alignas(16) Gains gains = {};
  const uint8_t* codes = nullptr;
};

// Sets each row's sum to its gains in all `columns`. `sums` is whole blocks, aligned to a cache line.
void SumColumns(std::span<const GainColumn> columns, std::span<uint16_t> sums);

// Sets places[i] to that of the last of `sorted` that is at most keys[i], or to 0.
void FindLastAtMost(std::span<const uint32_t> sorted, std::span<const uint32_t> keys, uint32_t* places);

// The largest of `sums` in each block.
void FindPeaks(std::span<const uint16_t> sums, uint16_t* peaks);

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_SPARSE_GAIN_KERNELS_H_
