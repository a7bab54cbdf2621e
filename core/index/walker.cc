#include "core/index/walker.h"

#include <algorithm>

namespace robustnn {
namespace {

constexpr size_t kExpansionsPerPoll = 128;
// The rest of a wider row is fetched as it is read.
constexpr size_t kMostBytesFetched = 1024;

}  // namespace

void Walker::Start(const Graph& graph, const CodeMatrix& codes, const CappedQuery& query, const BeamShape& shape,
                   std::span<const uint32_t> hidden, const RowMask* mask) {
  graph_ = &graph;
  codes_ = &codes;
  query_ = &query;
  evaluations_ = 0;
  mask_ = mask;
  beam_.Reset(mask == nullptr ? shape : BeamShape{.width = SIZE_MAX});
  allowed_.Reset(shape);
  visited_.Reset(codes.rows());
  // A lone row with twins stays reachable for their sake. Several are a family, twins included.
  if (hidden.size() != 1 || !graph.twins.Has(hidden[0])) visited_.Admit(hidden, kNoRow);
}

void Walker::Sum(std::span<const uint32_t> rows) {
  if (sums_.size() < rows.size() + kSumsSlack) sums_.resize(rows.size() + kSumsSlack);
  CappedSums(*query_, *codes_, rows, sums_.data());
  evaluations_ += rows.size();
}

Candidate Walker::Offer(std::span<const uint32_t> rows) {
  if (rows.empty()) return {UINT32_MAX, kNoRow};
  Sum(rows);
  Candidate best{UINT32_MAX, kNoRow};
  uint32_t ceiling = beam_.ceiling();
  for (size_t i = 0; i < rows.size(); ++i) {
    if (sums_[i] >= ceiling) continue;
    const Candidate candidate{sums_[i], rows[i]};
    __builtin_prefetch(graph_->Links(candidate.row).data());
    beam_.Insert(candidate);
    if (mask_ != nullptr && FirstAllowed(candidate.row) != kNoRow) {
      allowed_.Insert(candidate);
      beam_.Follow(allowed_);
    }
    ceiling = beam_.ceiling();
    if (candidate.sum < best.sum) best = candidate;
  }
  return best;
}

void Walker::Seed(std::span<const uint32_t> rows) {
  rows_.resize(rows.size());
  std::ranges::transform(rows, rows_.begin(), [&](uint32_t row) { return graph_->twins.First(row); });
  Offer(visited_.Admit(rows_, kNoRow));
}

void Walker::Aim(std::span<const uint32_t> links, uint32_t owner) {
  links_ = links;
  owner_ = owner;
  PrefetchBytes(links.data(), links.size_bytes());
}

void Walker::AimAtBest() {
  const uint32_t row = beam_.Expand();
  Aim(graph_->Links(row), row);
}

void Walker::Fetch() {
  fetched_ = visited_.Admit(links_, owner_);
  for (const uint32_t row : fetched_) PrefetchBytes(codes_->Row(row), std::min(codes_->stride(), kMostBytesFetched));
}

void Walker::StartDescent() {
  descent_ = {graph_->entry, graph_->top_level + 1};
  Aim({&graph_->entry.row, 1}, kNoRow);
}

bool Walker::StepDown() {
  auto& [tower, level, sum] = descent_;
  const Candidate best = Offer(fetched_);
  if (level > 0 && best.sum < sum && owner_ != kNoRow) {
    tower = {best.row, *(&*std::ranges::find(links_, best.row) + graph_->upper_degree)};
  } else {
    --level;
  }
  sum = std::min(sum, best.sum);
  if (level > 0) {
    Aim({&graph_->upper_links[graph_->UpperListOffset(tower, level)], graph_->upper_degree}, tower.row);
  } else if (level == 0 && beam_.size() == 0) {
    // Only a hidden entry point leaves the beam empty.
    Aim(graph_->Links(tower.row), tower.row);
  } else {
    level = -1;
  }
  return level >= 0;
}

void Walker::Descend() {
  StartDescent();
  do {
    Fetch();
  } while (StepDown());
}

void Walker::SearchTogether(std::span<Walker> walkers, const Cancellation& cancellation) {
  thread_local std::vector<Walker*> active;
  active.clear();
  for (Walker& walker : walkers) {
    walker.StartDescent();
    active.push_back(&walker);
  }
  const auto ends = [](Walker* walker) {
    if (walker->descent_.level < 0) {
      walker->Offer(walker->fetched_);
    } else if (walker->StepDown()) {
      return false;
    }
    if (!walker->beam_.HasUnexpanded()) return true;
    walker->AimAtBest();
    return false;
  };
  for (size_t turn = 1; !active.empty() && (turn % kExpansionsPerPoll != 0 || !cancellation.Requested()); ++turn) {
    for (Walker* walker : active) walker->Fetch();
    std::erase_if(active, ends);
  }
}

void Walker::Resum(Beam& beam) {
  rows_.resize(beam.size());
  for (size_t rank = 0; rank < rows_.size(); ++rank) rows_[rank] = beam[rank].row;
  Sum(rows_);
  beam.Reorder(sums_.data());
}

void Walker::Refresh() {
  Resum(beam_);
  if (mask_ == nullptr) return;
  Resum(allowed_);
  beam_.Follow(allowed_);
}

uint32_t Walker::FirstAllowed(uint32_t row) const {
  while (row != kNoRow && !Allows(mask_, row)) row = graph_->twins.Next(row);
  return row;
}

// Plans were measured among points spread evenly. Where the allowed rows are much rarer than in the
// segment as a whole, the nearest of them may lie beyond any path that the walk would take.
bool Walker::Strayed() const {
  constexpr double kRarer = 2.5;
  constexpr size_t kLuck = 4;
  if (mask_ == nullptr) return false;
  const auto allowed = static_cast<double>(std::max(allowed_.size(), allowed_.width()) + kLuck);
  return static_cast<double>(beam_.size()) * mask_->share() > kRarer * allowed;
}

// Rows are scored one expansion late, by when they have arrived.
bool Walker::Walk(const Cancellation& cancellation, const Bounds& bounds) {
  waiting_.clear();
  for (size_t expansions = 1; beam_.HasUnexpanded(bounds.depth) || !waiting_.empty(); ++expansions) {
    if (evaluations_ > bounds.evaluations || Strayed()) return false;
    if (expansions % kExpansionsPerPoll == 0 && cancellation.Requested()) return false;
    fetched_ = {};
    if (beam_.HasUnexpanded(bounds.depth)) {
      AimAtBest();
      if (beam_.HasUnexpanded()) PrefetchBytes(graph_->Links(beam_.Peek()).data(), links_.size_bytes());
      Fetch();
    }
    Offer(waiting_);
    waiting_.assign(fetched_.begin(), fetched_.end());
  }
  return true;
}

void Walker::Collect(size_t count, size_t twins, std::vector<Candidate>& out) const {
  out.clear();
  for (size_t rank = 0; rank < std::min(count, beam().size()); ++rank) {
    Candidate candidate = beam()[rank];
    candidate.row = FirstAllowed(candidate.row);
    out.push_back(candidate);
    for (; twins > 0 && (candidate.row = FirstAllowed(graph_->twins.Next(candidate.row))) != kNoRow; --twins) {
      out.push_back(candidate);
    }
  }
}

}  // namespace robustnn
