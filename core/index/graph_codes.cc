#include "core/index/graph_codes.h"

#include <cstdint>
#include <vector>

namespace robustnn {
namespace {

std::vector<uint8_t> ColumnMeans(const CodeMatrix& codes) {
  std::vector<uint64_t> sums(codes.dimension());
  std::vector<uint64_t> counts(codes.dimension());
  for (size_t row = 0; row < codes.rows(); ++row) {
    for (size_t i = 0; i < sums.size(); ++i) {
      const bool present = codes.Row(row)[i] != CodeMatrix::kHole;
      sums[i] += present ? codes.Row(row)[i] : 0;
      counts[i] += present ? 1 : 0;
    }
  }
  std::vector<uint8_t> means(sums.size());
  for (size_t i = 0; i < means.size(); ++i) means[i] = counts[i] > 0 ? sums[i] / counts[i] : 0;
  return means;
}

}  // namespace

std::optional<CodeMatrix> GraphCodes(const PointSet& points, const ResolvedDistance& distance) {
  const bool holes = points.most_holes() > 0;
  if (!holes && distance.active == points.dimension()) return std::nullopt;
  CodeMatrix codes = points.codes();
  const std::vector<uint8_t> means = ColumnMeans(codes);
  for (size_t row = 0; row < codes.rows(); ++row) {
    uint8_t* code = codes.Row(row);
    for (size_t i = 0; i < means.size(); ++i) {
      if (holes && code[i] == CodeMatrix::kHole) code[i] = means[i];
      if (distance.Weight(i) == 0) code[i] = 0;
    }
  }
  return codes;
}

}  // namespace robustnn
