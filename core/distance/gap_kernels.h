#ifndef ROBUSTNN_CORE_DISTANCE_GAP_KERNELS_H_
#define ROBUSTNN_CORE_DISTANCE_GAP_KERNELS_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/distance/score.h"

// The steps of a true distance. Each runs on the best instruction set of the machine. They work in
// doubles, where neither a gap between floats nor its square can overflow. Arrays of doubles are
// aligned to a cache line and padded with zeros, which change no result.
namespace robustnn {

constexpr size_t PaddedGaps(size_t dimension) { return (dimension + 7) / 8 * 8; }

// The whole distance between two rows of a CodeMatrix, for a p of 1 or 2.
Score TrimBytes(const uint8_t* query, const uint8_t* point, size_t stride, double p, uint32_t ignore);

// Fills `gaps` with the weighted gaps, and returns how many coordinates of nonzero weight the point
// lacks; those get `missing_gap`. `query` is padded like `gaps`. Null `weights` are all 1.
size_t FindGaps(const float* query, const double* weights, std::span<const float> point, double missing_gap,
                std::span<double> gaps);

// The smallest of `keys` such that those above it have prices of at most `budget` in all. Null
// `prices` are all 1, which gives the largest key left after dropping `budget` of them.
double FindCut(std::span<const double> keys, const double* prices, double budget);

// The Lp norm of `gaps` without the `dropped` largest, where `cut` is the largest of the rest. Only
// kept gaps enter the sum: subtracting a dropped 1e30 would erase them.
double NormBelow(std::span<const double> gaps, double cut, size_t dropped, double p);

// The sum of min((gaps[i] / unit)^p, caps[i]). Null `caps` are all 1.
double SumCapped(std::span<const double> gaps, double unit, const double* caps, double p);

// terms[i] = min((gaps[i] / unit)^p, largest) and ratios[i] = terms[i] * inverse_prices[i].
void FindTerms(std::span<const double> gaps, double unit, double p, double largest, const double* inverse_prices,
               double* terms, double* ratios);

// The sum of the amounts whose keys are above `pivot`.
double SumAbove(std::span<const double> keys, double pivot, const double* amounts);

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_DISTANCE_GAP_KERNELS_H_
