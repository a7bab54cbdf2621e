#include "core/index/point_set.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>

namespace robustnn {
namespace {

size_t TotalSize(std::span<const PointSet* const> parts) {
  size_t size = 0;
  for (const PointSet* part : parts) size += part->size();
  return size;
}

// The weight of every coordinate that is not masked, if they all have the same.
std::optional<double> EvenWeight(const ResolvedDistance& distance) {
  if (!distance.weights) return 1;
  const double largest = std::ranges::max(*distance.weights);
  if (std::cmp_equal(std::ranges::count(*distance.weights, largest), distance.active)) return largest;
  return std::nullopt;
}

}  // namespace

PointSet::PointSet(ElementType type, size_t size, size_t dimension)
    : type_(type),
      floats_(type == ElementType::kFloat32 ? size * dimension : 0),
      codebook_(Codebook::Identity(dimension)),
      codes_(size, dimension) {}

PointSet::PointSet(ElementType type, std::vector<std::string> ids, VectorsView vectors,
                   const ResolvedDistance& distance)
    : PointSet(EvenWeight(distance) ? type : ElementType::kFloat32, ids.size(), vectors.dimension) {
  ids_ = std::move(ids);
  for (size_t row = 0; row < size(); ++row) Store(row, vectors.Rows(row, 1));
  Finish(distance);
}

PointSet::PointSet(std::span<const PointSet* const> parts, const ResolvedDistance& distance)
    : PointSet(parts.front()->type(), TotalSize(parts), parts.front()->dimension()) {
  ids_.reserve(codes_.rows());
  for (const PointSet* part : parts) {
    for (size_t row = 0; row < part->size(); ++row) {
      Store(ids_.size(), part->Vector(row));
      ids_.push_back(part->id(row));
    }
  }
  Finish(distance);
}

VectorsView PointSet::Vector(size_t row) const {
  if (type_ == ElementType::kUint8) return VectorsView::Of(codes_.Code(row), dimension());
  return VectorsView::Of(std::span(floats_).subspan(row * dimension(), dimension()), dimension());
}

void PointSet::Prefetch(size_t row) const {
  if (type_ == ElementType::kFloat32) PrefetchBytes(&floats_[row * dimension()], dimension() * sizeof(float));
}

void PointSet::Store(size_t row, VectorsView vector) {
  if (type_ == ElementType::kFloat32) {
    vector.CopyRow(0, &floats_[row * dimension()]);
  } else if (vector.type == ElementType::kUint8) {
    std::memcpy(codes_.Row(row), vector.data, dimension());
  } else {
    std::vector<float> values(dimension());
    vector.CopyRow(0, values.data());
    codebook_.Encode(values, codes_.Row(row));
  }
}

void PointSet::Finish(const ResolvedDistance& distance) {
  if (type_ == ElementType::kFloat32) {
    codebook_ = Codebook::Fit(floats_, dimension(), distance);
    for (size_t row = 0; row < size(); ++row) {
      codebook_.Encode(std::span(floats_).subspan(row * dimension(), dimension()), codes_.Row(row));
      most_holes_ = std::max<size_t>(most_holes_, std::ranges::count(codes_.Code(row), CodeMatrix::kHole));
    }
  } else {
    codebook_ = Codebook::Identity(dimension(), EvenWeight(distance).value_or(1));
  }
  memory_bytes_ = HeapBytes(ids_) + HeapBytes(floats_) + codes_.MemoryBytes();
  const size_t inline_capacity = std::string().capacity();
  for (const std::string& name : ids_) memory_bytes_ += name.capacity() > inline_capacity ? name.capacity() : 0;
}

}  // namespace robustnn
