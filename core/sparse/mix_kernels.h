#ifndef ROBUSTNN_CORE_SPARSE_MIX_KERNELS_H_
#define ROBUSTNN_CORE_SPARSE_MIX_KERNELS_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/sparse/rating_tally.h"

// The loops of pooling. A mix has a value for every item. No result depends on how the items are numbered.
namespace robustnn {

struct Moments {
  double sum = 0;
  double squares = 0;
};

// Sets `values` to the ratings, brought within the scale and less the indifferent one.
Moments Standardize(std::span<const float> ratings, RatingScale scale, float* values);

double DotWithMix(std::span<const uint32_t> items, const float* values, const float* mix);

// Sets each of `b` to a_times * a + b_times * b, and returns the sum of their squares.
double Combine(float a_times, std::span<const float> a, float b_times, float* b);

// Sets each score to `times` itself, and then adds `step` times its correction, as far as that keeps it
// between the multiples `least` and `most` of what it was.
struct Correction {
  float times = 1;
  float step = 0;
  float least = 1;
  float most = 1;
};
void Correct(std::span<float> scores, const float* corrections, Correction by);

// The first place from `first` on whose score is at least `least` and not 0, or the end.
size_t FindScore(std::span<const float> scores, size_t first, float least);

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_SPARSE_MIX_KERNELS_H_
