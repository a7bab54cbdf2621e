#include "core/index/point_set.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>

namespace robustnn {
namespace {

size_t TotalSize(std::span<const PointSet::Part> parts) {
  size_t size = 0;
  for (const PointSet::Part& part : parts) size += CountAllowed(part.mask, part.points->size());
  return size;
}

Coding Blank(size_t rows, size_t dimension) { return {Codebook::Identity(dimension), CodeMatrix(rows, dimension)}; }

// The weight of every coordinate that is not masked, if they all have the same.
std::optional<double> EvenWeight(const ResolvedDistance& distance) {
  if (!distance.weights) return 1;
  const double largest = std::ranges::max(*distance.weights);
  if (std::cmp_equal(std::ranges::count(*distance.weights, largest), distance.active)) return largest;
  return std::nullopt;
}

ElementType HeldAs(ElementType type, const ResolvedDistance& distance) {
  return EvenWeight(distance) ? type : ElementType::kFloat32;
}

}  // namespace

void Coding::AllowFor(std::span<const float> values, size_t row) {
  const Rounding own = codebook.RoundingOf(values, codes.Row(row));
  rounding = {std::max(rounding.l1, own.l1), std::max(rounding.l2, own.l2)};
}

PointSet::PointSet(ElementType type, Coding coding)
    : type_(type),
      floats_(type == ElementType::kFloat32 ? coding.codes.rows() * coding.codes.dimension() : 0),
      coding_(std::move(coding)) {}

PointSet::PointSet(ElementType type, std::vector<std::string> ids, VectorsView vectors,
                   const ResolvedDistance& distance, std::span<const EncodedPayload> payloads)
    : PointSet(HeldAs(type, distance), Blank(ids.size(), vectors.dimension)) {
  ids_ = IdColumn(std::move(ids));
  payloads_ = PayloadColumn(std::vector<std::string_view>(payloads.begin(), payloads.end()));
  for (size_t row = 0; row < size(); ++row) Store(row, vectors.Rows(row, 1));
  Finish(distance);
}

PointSet::PointSet(std::vector<std::string> ids, VectorsView vectors, bool centred,
                   std::span<const EncodedPayload> payloads)
    : type_(ElementType::kSparse),
      ids_(std::move(ids)),
      payloads_(std::vector<std::string_view>(payloads.begin(), payloads.end())),
      sparse_(std::make_unique<Sparse>(RatingMatrix(vectors), centred)) {}

PointSet::PointSet(std::span<const Part> parts, const ResolvedDistance& distance)
    : PointSet(parts.front().points->type(),
               Blank(parts.front().points->sparse() ? 0 : TotalSize(parts), parts.front().points->dimension())) {
  std::vector<std::string> ids;
  std::vector<std::string_view> payloads;
  ids.reserve(TotalSize(parts));
  payloads.reserve(TotalSize(parts));
  for (const Part& part : parts) {
    ForEachAllowed(part.mask, part.points->size(), [&](uint32_t row) {
      if (!sparse()) Store(ids.size(), part.points->Vector(row));
      ids.push_back(part.points->id(row));
      payloads.push_back(part.points->payloads()[row]);
    });
  }
  ids_ = IdColumn(std::move(ids));
  payloads_ = PayloadColumn(payloads);
  if (!sparse()) {
    Finish(distance);
    return;
  }
  std::vector<RatingMatrix::Part> matrices;
  for (const Part& part : parts) matrices.push_back({&part.points->ratings(), part.mask});
  sparse_ = std::make_unique<Sparse>(RatingMatrix(matrices), parts.front().points->lists().centred());
}

size_t PointSet::MostVectorBytes(ElementType type, size_t dimension, const ResolvedDistance& distance) {
  const size_t code = CodeMatrix::StrideFor(dimension);
  if (HeldAs(type, distance) == ElementType::kUint8) return code;
  return (dimension * sizeof(float)) + ((1 + Wider::kStretches.size()) * code);
}

VectorsView PointSet::Vector(size_t row) const {
  if (sparse()) {
    thread_local SparseRows encoded;
    encoded = {};
    encoded.Add(ratings().RatingsOf(row));
    return encoded.view();
  }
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
    coding.AllowFor(values, row);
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

void PointSet::CountHoles() {
  for (size_t row = 0; row < size() && !floats_.empty(); ++row) {
    most_holes_ = std::max<size_t>(most_holes_, std::ranges::count(coding_.codes.Code(row), CodeMatrix::kHole));
  }
}

void PointSet::Finish(const ResolvedDistance& distance) {
  if (type_ == ElementType::kFloat32) {
    coding_.codebook = Codebook::Fit(floats_, dimension(), distance);
    Encode(coding_);
    CountHoles();
  } else {
    coding_.codebook = Codebook::Identity(dimension(), EvenWeight(distance).value_or(1));
  }
}

}  // namespace robustnn
