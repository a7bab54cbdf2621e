#ifndef ROBUSTNN_CORE_INDEX_WALKER_H_
#define ROBUSTNN_CORE_INDEX_WALKER_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/distance/capped_query.h"
#include "core/distance/code_matrix.h"
#include "core/index/beam.h"
#include "core/index/graph.h"
#include "core/index/visited_rows.h"
#include "core/records/row_set.h"
#include "core/runtime/cancellation.h"

namespace robustnn {

// Best-first search of a Graph under a capped distance. It keeps its memory from one search to
// the next, and belongs to one thread.
class Walker {
 public:
  // Begins a search that avoids the `hidden` rows. It passes through the rows that `mask` excludes,
  // but only the others are candidates. The references must stay valid until the next Start.
  void Start(const Graph& graph, const CodeMatrix& codes, const CappedQuery& query, const BeamShape& shape,
             std::span<const uint32_t> hidden = {}, const RowMask* mask = nullptr);

  // Scores rows found by other means.
  void Seed(std::span<const uint32_t> rows);

  // Seeds the search by a greedy descent through the upper levels.
  void Descend();

  // Descends and walks to the end with each of `walkers`, which have no mask. They take turns, so that each
  // waits for memory while the others work.
  static void SearchTogether(std::span<Walker> walkers, const Cancellation& cancellation);
  // Scores the candidates again, after the query's cap has changed.
  void Refresh();

  struct Bounds {
    size_t depth = SIZE_MAX;
    size_t evaluations = SIZE_MAX;
  };
  // Follows links until the best `depth` candidates have all been expanded. Returns false if it
  // was cancelled, passed `evaluations` or strayed among excluded rows first.
  bool Walk(const Cancellation& cancellation, const Bounds& bounds);
  void Walk(const Cancellation& cancellation) { Walk(cancellation, {SIZE_MAX, SIZE_MAX}); }

  // The best `count` candidates, in order, with up to `twins` of their twins among them.
  void Collect(size_t count, size_t twins, std::vector<Candidate>& out) const;

  const Beam& beam() const { return mask_ == nullptr ? beam_ : allowed_; }
  // Capped sums computed since Start.
  uint64_t evaluations() const { return evaluations_; }

 private:
  // Where a descent stands.
  struct Descent {
    Graph::Tower tower;
    int level = 0;
    uint32_t sum = UINT32_MAX;
  };

  // Makes these the links to follow next, and starts loading them.
  void Aim(std::span<const uint32_t> links, uint32_t owner);
  void AimAtBest();
  // Sets `fetched_` to the new rows among those links, and starts loading their codes.
  void Fetch();
  void StartDescent();
  // Offers the fetched rows, and aims at the next links of the descent. False if it has ended.
  bool StepDown();
  // Fills `sums_`.
  void Sum(std::span<const uint32_t> rows);
  // Offers the beam each of `rows`, and returns the best of them.
  Candidate Offer(std::span<const uint32_t> rows);
  // Of `row` and the twins that follow it; kNoRow if there is none.
  uint32_t FirstAllowed(uint32_t row) const;
  bool Strayed() const;
  void Resum(Beam& beam);

  const Graph* graph_ = nullptr;
  const CodeMatrix* codes_ = nullptr;
  const CappedQuery* query_ = nullptr;
  uint64_t evaluations_ = 0;
  const RowMask* mask_ = nullptr;
  // The rows to expand. Under a mask, `allowed_` has the candidates and sets the ceiling of both.
  Beam beam_;
  Beam allowed_;
  VisitedRows visited_;
  Descent descent_;
  std::span<const uint32_t> links_;
  uint32_t owner_ = kNoRow;
  std::span<const uint32_t> fetched_;
  std::vector<uint32_t> waiting_;
  std::vector<uint32_t> rows_;
  std::vector<uint32_t> sums_;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_INDEX_WALKER_H_
