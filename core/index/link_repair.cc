#include "core/index/link_repair.h"

#include <algorithm>
#include <vector>

#include "core/index/walker.h"

namespace robustnn {
namespace {

constexpr size_t kNearPoints = 32;
// Near points are found for this many rows in parallel, and then the links are added by one thread.
constexpr size_t kRoundRows = 16'384;
constexpr size_t kPiece = 64;

std::vector<uint32_t> CountIncoming(const Graph& graph, size_t rows) {
  std::vector<uint32_t> counts(rows);
  for (uint32_t row = 0; row < rows; ++row) {
    for (const uint32_t link : graph.Links(row)) counts[link] += link != row ? 1 : 0;
  }
  return counts;
}

void FindNear(const Graph& graph, const CodeMatrix& codes, const GraphSettings& settings, uint32_t row,
              std::vector<Candidate>& near) {
  thread_local CappedQuery query;
  thread_local Walker walker;
  query.Assign(codes.Code(row), settings.p, settings.cap);
  walker.Start(graph, codes, query, {.width = kNearPoints + 1});
  walker.Seed({&row, 1});
  walker.Walk(Cancellation());
  walker.Collect(kNearPoints + 1, 0, near);
  std::erase_if(near, [&](Candidate candidate) { return candidate.row == row; });
}

void LinkTo(uint32_t row, std::span<const Candidate> near, size_t wanted, Graph& graph, std::vector<uint32_t>& counts) {
  for (const Candidate& source : near) {
    if (counts[row] >= wanted) return;
    const std::span<uint32_t> links = graph.Links(source.row);
    const auto slot = std::ranges::find_if(links, [&](uint32_t link) { return link == row || link == source.row; });
    if (slot == links.end() || *slot == row) continue;
    *slot = row;
    ++counts[row];
  }
  if (counts[row] > 0 || near.empty()) return;
  uint32_t& richest =
      *std::ranges::max_element(graph.Links(near[0].row), {}, [&](uint32_t link) { return counts[link]; });
  if (counts[richest] < 2) return;
  --counts[std::exchange(richest, row)];
  ++counts[row];
}

}  // namespace

void RepairLinks(Graph& graph, const CodeMatrix& codes, const GraphSettings& settings, size_t incoming,
                 const Execution& execution) {
  std::vector<uint32_t> counts = CountIncoming(graph, codes.rows());
  std::vector<uint32_t> needy;
  for (uint32_t row = 0; row < codes.rows(); ++row) {
    if (counts[row] < incoming && graph.twins.First(row) == row) needy.push_back(row);
  }
  // The neediest get the first pick of the free room.
  std::ranges::stable_sort(needy, {}, [&](uint32_t row) { return counts[row]; });

  std::vector<std::vector<Candidate>> near(std::min(kRoundRows, needy.size()));
  for (size_t start = 0; start < needy.size(); start += kRoundRows) {
    const std::span round = std::span(needy).subspan(start, std::min(kRoundRows, needy.size() - start));
    execution.workers.ForEachRange(round.size(), kPiece, [&](size_t first, size_t end) {
      if (execution.cancellation.Requested()) return;
      for (size_t i = first; i < end; ++i) FindNear(graph, codes, settings, round[i], near[i]);
    });
    if (execution.cancellation.Requested()) return;
    for (size_t i = 0; i < round.size(); ++i) LinkTo(round[i], near[i], incoming, graph, counts);
  }
}

}  // namespace robustnn
