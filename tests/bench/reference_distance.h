#ifndef ROBUSTNN_TESTS_BENCH_REFERENCE_DISTANCE_H_
#define ROBUSTNN_TESTS_BENCH_REFERENCE_DISTANCE_H_

#include <cstddef>
#include <cstdint>
#include <limits>

#include "core/distance/vectors.h"

// The distances that the rivals search by and that every answer is judged by. They share no code
// with the engine. Bytes stay bytes where they can, and every loop vectorises.
namespace robustnn::bench {

// Stands in for infinity, which -ffast-math assumes away.
inline constexpr float kFar = std::numeric_limits<float>::max();

struct DistanceShape {
  static constexpr size_t kMostDimensions = 4096;
  // Costs are whole millionths of this.
  static constexpr float kBudget = 1e6;

  size_t dimension = 0;
  size_t ignore = 0;
  // Each is one positive cost, or one weight, for every coordinate, if the form calls for it.
  const float* costs = nullptr;
  const float* weights = nullptr;
  // A pair that is at least this far may be reported as kFar.
  float reach = kFar;
};

enum class DistanceForm : uint8_t {
  kPlain,
  kTrimmed,
  kWeighted,
  // Trimmed, where the right row holds floats and may have NaNs. `ignore` is above 0.
  kIncomplete,
  kBudgeted,
};

// Takes two rows and a DistanceShape, as hnswlib passes them, and returns the distance's p-th power.
using DistanceFunction = float (*)(const void* left, const void* right, const void* shape);

// Null unless `p` is 0.5, 1, 2 or 3.
DistanceFunction ReferenceDistance(DistanceForm form, ElementType type, double p);

}  // namespace robustnn::bench

#endif  // ROBUSTNN_TESTS_BENCH_REFERENCE_DISTANCE_H_
