#include "core/index/refill.h"

#include <algorithm>
#include <cmath>

namespace robustnn {
namespace {

ElementType TypeOf(const Coding& coding) {
  return coding.codebook.lossless() ? ElementType::kUint8 : ElementType::kFloat32;
}

}  // namespace

Refill::Refill(std::vector<std::string> ids, Coding coding)
    : points_([&] {
        const ElementType type = TypeOf(coding);
        return PointSet(type, std::move(coding));
      }()),
      placed_(ids.size()),
      values_(points_.dimension()),
      code_(points_.dimension()) {
  points_.ids_ = IdColumn(std::move(ids));
}

bool Refill::Place(const HashedId& id, VectorsView vector, const EncodedPayload& payload) {
  const uint32_t row = points_.ids().Find(id);
  if (row == kNoRow) return false;
  vector.CopyRow(0, values_.data());
  points_.codebook().Encode(values_, code_.data());
  if (!std::ranges::equal(code_, points_.codes().Code(row))) return false;
  if (points_.type() == ElementType::kFloat32) {
    points_.Store(row, vector);
    points_.coding_.AllowFor(values_, row);
  }
  if (!payload.empty()) {
    payloads_.resize(points_.size());
    payloads_[row] = payload;
  }
  placed_.Add(row);
  return true;
}

std::pair<PointSet, RowSet> Refill::Finish() && {
  for (size_t row = 0; row < points_.size() && points_.type() == ElementType::kFloat32; ++row) {
    if (placed_.Contains(row)) continue;
    const uint8_t* code = points_.codes().Row(row);
    for (size_t i = 0; i < values_.size(); ++i) {
      values_[i] = code[i] == CodeMatrix::kHole ? NAN : points_.codebook().Decode(code[i], i);
    }
    points_.Store(row, VectorsView::Of(values_, values_.size()));
  }
  points_.CountHoles();
  points_.payloads_ = PayloadColumn(std::vector<std::string_view>(payloads_.begin(), payloads_.end()));
  return {std::move(points_), std::move(placed_)};
}

}  // namespace robustnn
