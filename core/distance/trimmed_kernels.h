#ifndef ROBUSTNN_CORE_DISTANCE_TRIMMED_KERNELS_H_
#define ROBUSTNN_CORE_DISTANCE_TRIMMED_KERNELS_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/distance/distance.h"

// The true distance of one pair. Each kernel runs on the best instruction set of the machine.
namespace robustnn {

struct Score {
  double distance = 0;
  // The distance with nothing dropped, which orders ties.
  double untrimmed = 0;
  // The largest gap kept: the cap at which a capped sum bounds this distance most tightly.
  double cut = 0;
};

// `query` and `point` are laid out as rows of a CodeMatrix.
Score TrimBytes(const uint8_t* query, const uint8_t* point, size_t stride, const ResolvedDistance& distance);

// Works in doubles, where neither a gap between floats nor its square can overflow.
Score TrimFloats(std::span<const float> query, const float* point, const ResolvedDistance& distance);

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_DISTANCE_TRIMMED_KERNELS_H_
