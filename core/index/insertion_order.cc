#include "core/index/insertion_order.h"

#include <algorithm>
#include <random>
#include <span>
#include <utility>

#include "core/distance/capped_kernels.h"

namespace robustnn {
namespace {

// A graph this small is in cache whatever the order.
constexpr size_t kFirstRound = 1024;
constexpr size_t kSmallestGroup = 16;
constexpr size_t kSmallestShared = 4096;

std::vector<uint32_t> SumsFrom(uint32_t pivot, std::span<const uint32_t> rows, const CodeMatrix& codes,
                               const GraphSettings& settings) {
  CappedQuery query;
  query.Assign(codes.Code(pivot), settings.p, settings.cap);
  std::vector<uint32_t> sums(rows.size() + kSumsSlack);
  CappedSums(query, codes, rows, sums.data());
  return sums;
}

// Puts first the half of `rows` that leans towards one pivot rather than another, far from it.
void Halve(std::span<uint32_t> rows, const CodeMatrix& codes, const GraphSettings& settings) {
  const std::vector<uint32_t> near = SumsFrom(rows[rows.size() / 3], rows, codes, settings);
  const uint32_t other = rows[std::ranges::max_element(near.begin(), near.begin() + kSmallestGroup) - near.begin()];
  const std::vector<uint32_t> far = SumsFrom(other, rows, codes, settings);
  std::vector<std::pair<int64_t, uint32_t>> leanings(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) leanings[i] = {int64_t{near[i]} - far[i], rows[i]};
  std::ranges::nth_element(leanings, leanings.begin() + std::ssize(rows) / 2);
  for (size_t i = 0; i < rows.size(); ++i) rows[i] = leanings[i].second;
}

// NOLINTNEXTLINE(misc-no-recursion): each level halves the rows.
void GroupNearRows(std::span<uint32_t> rows, const CodeMatrix& codes, const GraphSettings& settings,
                   const Execution& execution) {
  if (rows.size() <= kSmallestGroup || execution.cancellation.Requested()) return;
  Halve(rows, codes, settings);
  Workers& workers = rows.size() < kSmallestShared ? Workers::Serial() : execution.workers;
  workers.ForEach(2, [&](size_t half) {
    GroupNearRows(half == 0 ? rows.first(rows.size() / 2) : rows.subspan(rows.size() / 2), codes, settings, execution);
  });
}

}  // namespace

std::vector<uint32_t> InsertionOrder(const CodeMatrix& codes, const Twins& twins, const GraphSettings& settings,
                                     const Execution& execution) {
  std::vector<uint32_t> rows;
  for (uint32_t row = 0; row < codes.rows(); ++row) {
    if (twins.First(row) == row) rows.push_back(row);
  }
  std::ranges::shuffle(rows, std::mt19937_64(codes.rows()));
  for (size_t end = rows.size(); end > kFirstRound; end /= 2) {
    GroupNearRows(std::span(rows).subspan(end / 2, end - (end / 2)), codes, settings, execution);
  }
  return rows;
}

}  // namespace robustnn
