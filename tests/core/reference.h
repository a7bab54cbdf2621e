#ifndef ROBUSTNN_TESTS_CORE_REFERENCE_H_
#define ROBUSTNN_TESTS_CORE_REFERENCE_H_

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "core/collection/collection.h"
#include "core/distance/resolved_distance.h"

// The distance and the search, written to be read rather than to be fast.
namespace robustnn::testing {

// With costs it tries every subset, so keep the dimension small.
Score ReferenceScore(std::span<const float> query, std::span<const float> point, const ResolvedDistance& distance);

// Rows of floats; the id of a row is its number.
struct Table {
  size_t dimension = 0;
  std::vector<float> values;

  size_t rows() const { return values.size() / dimension; }
  std::span<const float> Row(size_t row) const { return std::span(values).subspan(row * dimension, dimension); }
  VectorsView View() const { return VectorsView::Of(values, dimension); }
};

std::vector<std::string> RowIds(size_t first, size_t count);

// Scores every point and sorts those that can be results.
std::vector<Neighbor> ReferenceSearch(std::span<const float> query, const Table& points,
                                      const ResolvedDistance& distance, size_t limit);

}  // namespace robustnn::testing

#endif  // ROBUSTNN_TESTS_CORE_REFERENCE_H_
