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
      coding_{Codebook::Identity(dimension), CodeMatrix(size, dimension)} {}

PointSet::PointSet(ElementType type, std::vector<std::string> ids, VectorsView vectors,
                   const ResolvedDistance& distance)
    : PointSet(EvenWeight(distance) ? type : ElementType::kFloat32, ids.size(), vectors.dimension) {
  ids_ = std::move(ids);
  for (size_t row = 0; row < size(); ++row) Store(row, vectors.Rows(row, 1));
  Finish(distance);
}

PointSet::PointSet(std::span<const PointSet* const> parts, const ResolvedDistance& distance)
    : PointSet(parts.front()->type(), TotalSize(parts), parts.front()->dimension()) {
  ids_.reserve(coding_.codes.rows());
  for (const PointSet* part : parts) {
    for (size_t row = 0; row < part->size(); ++row) {
      Store(ids_.size(), part->Vector(row));
      ids_.push_back(part->id(row));
    }
  }
  Finish(distance);
}

VectorsView PointSet::Vector(size_t row) const {
  if (type_ == ElementType::kUint8) return VectorsView::Of(coding_.codes.Code(row), dimension());
  return VectorsView::Of(std::span(floats_).subspan(row * dimension(), dimension()), dimension());
}

void PointSet::Prefetch(size_t row) const {
  if (type_ == ElementType::kFloat32) PrefetchBytes(&floats_[row * dimension()], dimension() * sizeof(float));
}

void PointSet::Store(size_t row, VectorsView vector) {
  if (type_ == ElementType::kFloat32) {
    vector.CopyRow(0, &floats_[row * dimension()]);
  } else if (vector.type == ElementType::kUint8) {
    std::memcpy(coding_.codes.Row(row), vector.data, dimension());
  } else {
    std::vector<float> values(dimension());
    vector.CopyRow(0, values.data());
    coding_.codebook.Encode(values, coding_.codes.Row(row));
  }
}

void PointSet::Encode(Coding& coding) const {
  for (size_t row = 0; row < size(); ++row) {
    const std::span values = std::span(floats_).subspan(row * dimension(), dimension());
    coding.codebook.Encode(values, coding.codes.Row(row));
    const Rounding rounding = coding.codebook.RoundingOf(values, coding.codes.Row(row));
    coding.rounding = {std::max(coding.rounding.l1, rounding.l1), std::max(coding.rounding.l2, rounding.l2)};
  }
}

const Coding& PointSet::CodingFor(double steps) const {
  // From a value in the middle of the range, a saturated one is half the codes away.
  const double stretch = steps / (UINT8_MAX / 2.0);
  if (stretch <= Wider::kStretches[0] / 2 || floats_.empty()) return coding_;
  const size_t level = stretch <= 2 * Wider::kStretches[0] ? 0 : 1;
  std::optional<Coding>& coding = wider_->codings[level];
  std::call_once(wider_->made[level], [&] {
    std::optional<Codebook> widened = codebook().Widened(floats_, Wider::kStretches[level]);
    if (!widened) return;
    Encode(coding.emplace(Coding{*std::move(widened), CodeMatrix(size(), dimension())}));
    wider_->bytes += coding->codes.MemoryBytes();
  });
  return coding ? *coding : coding_;
}

void PointSet::Finish(const ResolvedDistance& distance) {
  if (type_ == ElementType::kFloat32) {
    coding_.codebook = Codebook::Fit(floats_, dimension(), distance);
    Encode(coding_);
    for (size_t row = 0; row < size(); ++row) {
      most_holes_ = std::max<size_t>(most_holes_, std::ranges::count(coding_.codes.Code(row), CodeMatrix::kHole));
    }
  } else {
    coding_.codebook = Codebook::Identity(dimension(), EvenWeight(distance).value_or(1));
  }
  memory_bytes_ = HeapBytes(ids_) + HeapBytes(floats_) + coding_.codes.MemoryBytes();
  const size_t inline_capacity = std::string().capacity();
  for (const std::string& name : ids_) memory_bytes_ += name.capacity() > inline_capacity ? name.capacity() : 0;
}

}  // namespace robustnn
