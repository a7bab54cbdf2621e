#ifndef ROBUSTNN_CORE_INDEX_CODEBOOK_H_
#define ROBUSTNN_CORE_INDEX_CODEBOOK_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/distance/distance.h"
#include "core/distance/query.h"

namespace robustnn {

// Maps coordinates to byte codes: an offset for each coordinate and one step for all, so that gaps
// between codes can be added across coordinates. Values beyond the coded range saturate, which
// only ever shortens a gap. Immutable.
class Codebook {
 public:
  // Float codes stop one short of a byte's range, which leaves this code to mark a missing value.
  static constexpr uint8_t kReservedCode = UINT8_MAX;

  // For points that are bytes already.
  static Codebook Identity(size_t dimension);

  // Covers the bulk of each column of `values`, and lets spikes saturate.
  static Codebook Fit(std::span<const float> values, size_t dimension, const ResolvedDistance& distance);

  // Whether points are their own codes.
  bool lossless() const { return top_ == UINT8_MAX; }
  // The change in a coordinate that one code stands for.
  double step() const { return step_; }

  void EncodePoint(std::span<const float> values, uint8_t* code) const;

  // Returns the coding error: no distance between this code and a point's exceeds the true
  // distance, in steps, by more.
  double EncodeQuery(const Query& query, uint8_t* code) const;

  // The value in the middle of those with this code.
  float Decode(uint8_t code, size_t coordinate) const { return Representable(offsets_[coordinate] + (code * step_)); }
  // The nearest value that a point could hold.
  float Representable(double value) const;

 private:
  Codebook(std::vector<double> offsets, double step, uint8_t top);

  // Where `value` falls between the lowest code and the highest.
  double Position(float value, size_t coordinate) const;

  std::vector<double> offsets_;
  double step_;
  double codes_per_unit_;
  uint8_t top_;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_INDEX_CODEBOOK_H_
