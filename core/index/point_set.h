#ifndef ROBUSTNN_CORE_INDEX_POINT_SET_H_
#define ROBUSTNN_CORE_INDEX_POINT_SET_H_

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/distance/code_matrix.h"
#include "core/distance/query.h"
#include "core/distance/vectors.h"
#include "core/index/codebook.h"
#include "core/records/id_column.h"
#include "core/records/payload_column.h"
#include "core/records/row_set.h"
#include "core/runtime/page_allocator.h"
#include "core/sparse/inverted_lists.h"
#include "core/sparse/rating_matrix.h"

namespace robustnn {

// A row of codes for each point.
struct Coding {
  Codebook codebook = Codebook::Identity(0);
  CodeMatrix codes;
  // The most that any row has.
  Rounding rounding;

  // Makes `rounding` cover a row that stands for `values`.
  void AllowFor(std::span<const float> values, size_t row);
};

// The points of one segment: their ids and payloads, their vectors as given, and byte codes of those.
// A point's position here is its row. Immutable.
class PointSet {
 public:
  // `vectors` has a row for each id, at least one, with values that `type` can hold. `distance`
  // guides the coding; any distance can be searched. Bytes under uneven weights are kept as floats,
  // since they cannot be their own codes.
  PointSet(ElementType type, std::vector<std::string> ids, VectorsView vectors, const ResolvedDistance& distance,
           std::span<const EncodedPayload> payloads = {});

  // Sparse points, which have ratings in place of vectors and codes.
  PointSet(std::vector<std::string> ids, VectorsView vectors, bool centred, std::span<const EncodedPayload> payloads);

  struct Part {
    const PointSet* points = nullptr;
    const RowMask* mask = nullptr;
  };
  // The allowed points of all `parts`, at least one, in order and coded afresh.
  PointSet(std::span<const Part> parts, const ResolvedDistance& distance);

  // The most that one point's vector and codes can come to take.
  static size_t MostVectorBytes(ElementType type, size_t dimension, const ResolvedDistance& distance);

  ElementType type() const { return type_; }
  size_t size() const { return ids_.size(); }
  size_t dimension() const { return codes().dimension(); }
  const std::string& id(size_t row) const { return ids_[row]; }
  const IdColumn& ids() const { return ids_; }
  const PayloadColumn& payloads() const { return payloads_; }
  const Coding& coding() const { return coding_; }
  const Codebook& codebook() const { return coding_.codebook; }
  const CodeMatrix& codes() const { return coding_.codes; }
  bool sparse() const { return type_ == ElementType::kSparse; }
  // These two require sparse().
  const RatingMatrix& ratings() const { return sparse_->ratings; }
  const InvertedLists& lists() const { return sparse_->lists; }
  // What the ids, payloads and ratings take, and what everything does.
  size_t RecordBytes() const {
    return ids_.MemoryBytes() + payloads_.MemoryBytes() +
           (sparse() ? ratings().MemoryBytes() + lists().MemoryBytes() : 0);
  }
  size_t MemoryBytes() const { return RecordBytes() + HeapBytes(floats_) + codes().MemoryBytes() + wider_->bytes; }

  // Codes in which a gap of `steps` usual steps does not saturate, as far as the values call for it.
  // Wider ones than coding() are coarser, and are made on first use.
  const Coding& CodingFor(double steps) const;

  // The vector as it was given. A sparse one is valid until this thread asks for another.
  VectorsView Vector(size_t row) const;

  // The most missing values in any point.
  size_t most_holes() const { return most_holes_; }

  Score ScoreOf(const Query& query, size_t row, Reach reach = {}) const {
    return type_ == ElementType::kUint8 ? query.ScoreOf(codes().Row(row), reach)
                                        : query.ScoreOf(&floats_[row * dimension()], reach);
  }

  // Starts loading what ScoreOf will read beyond the row's code.
  void Prefetch(size_t row) const;

 private:
  friend class Refill;

  struct Wider {
    static constexpr std::array<double, 2> kStretches = {3, 30};

    std::array<std::once_flag, kStretches.size()> made;
    std::array<std::optional<Coding>, kStretches.size()> codings;
    std::atomic<size_t> bytes = 0;
  };

  struct Sparse {
    Sparse(RatingMatrix given, bool centred) : ratings(std::move(given)), lists(ratings, centred) {}
    RatingMatrix ratings;
    InvertedLists lists;
  };

  // Room for the points that `coding` has rows for.
  PointSet(ElementType type, Coding coding);

  void Store(size_t row, VectorsView vector);
  void Encode(Coding& coding) const;
  void CountHoles();
  void Finish(const ResolvedDistance& distance);

  ElementType type_;
  IdColumn ids_;
  PayloadColumn payloads_;
  PageVector<float> floats_;  // Empty for bytes, which are their own codes.
  Coding coding_;
  std::unique_ptr<Wider> wider_ = std::make_unique<Wider>();
  size_t most_holes_ = 0;
  std::unique_ptr<const Sparse> sparse_;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_INDEX_POINT_SET_H_
