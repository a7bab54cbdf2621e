#ifndef ROBUSTNN_CORE_INDEX_CODEBOOK_H_
#define ROBUSTNN_CORE_INDEX_CODEBOOK_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/distance/resolved_distance.h"

namespace robustnn {

// How far a code is from the values that it stands for, in steps, under each norm.
struct Rounding {
  double l1 = 0;
  double l2 = 0;
};

// Maps coordinates to byte codes. Each has its own offset, and a scale that folds in the collection's
// weight, so that one step of any code is the same weighted gap. Values beyond the coded range
// saturate, which only ever shortens a gap. Immutable.
class Codebook {
 public:
  // For points that are bytes already, under weights that are 0 or `step`.
  static Codebook Identity(size_t dimension, double step = 1);

  // Covers the bulk of each column of `values`, and lets spikes saturate.
  static Codebook Fit(std::span<const float> values, size_t dimension, const ResolvedDistance& distance);

  // The same steps, stretched by up to `most` to cover the spikes in `values`; nothing if they are covered already.
  std::optional<Codebook> Widened(std::span<const float> values, double most) const;

  // Whether points are their own codes.
  bool lossless() const { return top_ == UINT8_MAX; }
  // The gap that one code stands for under the collection's weights.
  double step() const { return step_; }
  // The change in a coordinate's own value that one code stands for.
  double RawStep(size_t coordinate) const { return raw_steps_[coordinate]; }
  // Whether all raw steps are the same.
  bool even() const { return even_; }

  // A missing value becomes CodeMatrix::kHole.
  void Encode(std::span<const float> values, uint8_t* code) const;
  // Leaves out saturation, which only shortens gaps, and missing values.
  Rounding RoundingOf(std::span<const float> values, const uint8_t* code) const;

  // The value in the middle of those with this code.
  float Decode(uint8_t code, size_t coordinate) const {
    return Representable(offsets_[coordinate] + (code * raw_steps_[coordinate]));
  }
  // The nearest value that a point could hold.
  float Representable(double value) const;

  void serialize(auto& archive) { archive(offsets_, raw_steps_, scales_, step_, top_, even_); }

 private:
  Codebook(std::vector<double> offsets, std::vector<double> raw_steps, double step, uint8_t top);

  // Where `value` falls between the lowest code and the highest, before rounding.
  double Position(float value, size_t coordinate) const {
    const double position = (value - offsets_[coordinate]) * scales_[coordinate];
    const double floored = position > 0 ? position : 0;
    return floored < top_ ? floored : top_;
  }

  std::vector<double> offsets_;
  std::vector<double> raw_steps_;
  std::vector<double> scales_;  // Their inverses.
  double step_;
  uint8_t top_;
  bool even_;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_INDEX_CODEBOOK_H_
