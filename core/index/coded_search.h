#ifndef ROBUSTNN_CORE_INDEX_CODED_SEARCH_H_
#define ROBUSTNN_CORE_INDEX_CODED_SEARCH_H_

#include <cstdint>
#include <span>
#include <vector>

#include "core/distance/capped_kernels.h"
#include "core/index/coded_query.h"
#include "core/index/point_set.h"
#include "core/index/search.h"

namespace robustnn {

// A search within one point set. It turns capped sums into hits, scoring exactly only the rows that
// the bound cannot rule out.
class CodedSearch {
 public:
  // As for CodedQuery.
  CodedSearch(const PointSet& points, const Coding& coding, Search& search, uint8_t codes,
              const Cancellation& cancellation)
      : points_(&points),
        search_(&search),
        cancellation_(&cancellation),
        query_(points, coding, *search.query, codes) {}

  const CodedQuery& query() const { return query_; }
  const CappedQuery& capped() const { return query_.capped(); }
  Search& search() const { return *search_; }

  // The rows that the bound has not ruled out.
  size_t survivors() const { return survivors_; }

  // A row can still enter the hits only if its capped sum is below this.
  uint32_t Ceiling() const;

  // As CodedQuery::AimAt.
  bool AimAt(double cut);

  // Takes rows with their capped sums. Those likely to enter the hits are scored now. The rest wait
  // for Finish, by when better hits will have ruled most of them out. Reorders `candidates`.
  void Consider(std::span<Candidate> candidates);

  // Scores the waiting rows that the bound still lets through.
  void Finish();

 private:
  uint32_t BoundCeiling(bool worst_case) const { return query_.BoundCeiling(search_->hits.reach(), worst_case); }
  // Scores `bounds` up to the first that is not below the ceiling. Returns how many.
  size_t Rescore(std::span<const Candidate> bounds, bool worst_case) const;

  const PointSet* points_;
  Search* search_;
  const Cancellation* cancellation_;
  CodedQuery query_;
  size_t survivors_ = 0;
  std::vector<Candidate> waiting_;  // With bounds in place of sums.
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_INDEX_CODED_SEARCH_H_
