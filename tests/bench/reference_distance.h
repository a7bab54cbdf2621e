#ifndef ROBUSTNN_TESTS_BENCH_REFERENCE_DISTANCE_H_
#define ROBUSTNN_TESTS_BENCH_REFERENCE_DISTANCE_H_

#include <cstddef>

#include "core/distance/vectors.h"

// The distances that the rivals search by and that every answer is judged by. They share no code
// with the engine. Bytes stay bytes, and every loop vectorises.
namespace robustnn::bench {

struct DistanceShape {
  static constexpr size_t kMostDimensions = 4096;

  size_t dimension = 0;
  size_t ignore = 0;
};

// Takes two rows and a DistanceShape, as hnswlib passes them, and returns the distance's p-th power.
using DistanceFunction = float (*)(const void* left, const void* right, const void* shape);

// `p` is 1 or 2.
DistanceFunction PlainDistance(ElementType type, int p);
DistanceFunction TrimmedDistance(ElementType type, int p);

}  // namespace robustnn::bench

#endif  // ROBUSTNN_TESTS_BENCH_REFERENCE_DISTANCE_H_
