#include "core/distance/capped_kernels.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>

#include "core/collection/limits.h"
#include "tests/core/properties.h"

namespace robustnn::testing {
namespace {

CodeMatrix RandomCodes(Random& random, size_t rows, size_t dimension) {
  CodeMatrix codes(rows, dimension);
  for (size_t row = 0; row < rows; ++row) {
    std::generate_n(codes.Row(row), dimension,
                    [&] { return random.Chance(0.3) ? random.OneOf<size_t>({0, 255}) : random.Between(0, 255); });
  }
  return codes;
}

uint8_t RandomCap(Random& random) { return random.OneOf<size_t>({1, 127, 128, 255, random.Between(0, 255)}); }

uint32_t PlainSum(std::span<const uint8_t> a, std::span<const uint8_t> b, double p, uint8_t cap) {
  uint32_t sum = 0;
  for (size_t i = 0; i < a.size(); ++i) {
    const uint32_t gap = std::min<int>(std::abs(a[i] - b[i]), cap);
    sum += p == 2 ? gap * gap : gap;
  }
  return sum;
}

TEST(CappedKernels, RowsAndPairsEqualAPlainLoop) {
  ForEachTargetAndSeed(200, [](Random& random) {
    const CodeMatrix codes = RandomCodes(random, 10, random.Dimension());
    const auto p = random.OneOf({1.0, 2.0});
    const uint8_t cap = RandomCap(random);
    CappedQuery query;
    query.Assign(codes.Code(0), p, cap);
    std::vector<uint32_t> rows(random.Between(0, 13));
    for (uint32_t& row : rows) row = random.Between(0, 9);
    std::vector<uint32_t> sums(rows.size() + kSumsSlack);
    CappedSums(query, codes, rows, sums.data());
    const CappedPairKernel pair = ChooseCappedPairKernel(TermFor(p, cap), codes.stride());
    for (size_t i = 0; i < rows.size(); ++i) {
      const uint32_t expected = PlainSum(codes.Code(0), codes.Code(rows[i]), p, cap);
      EXPECT_EQ(sums[i], expected);
      EXPECT_EQ(pair(codes.Row(0), codes.Row(rows[i]), codes.stride(), cap), expected);
    }
  });
}

TEST(CappedKernels, AGroupReportsExactlyTheRowsBelowEachCeiling) {
  ForEachTargetAndSeed(100, [](Random& random) {
    const CodeMatrix codes = RandomCodes(random, random.Between(9, 40), random.Dimension());
    const CodeMatrix queries = RandomCodes(random, random.Between(1, QueryGroup::kQueries), codes.dimension());
    const auto p = random.OneOf({1.0, 2.0});
    const auto first = random.OneOf<uint32_t>({0, CodeMatrix::kTileRows});
    const auto most_cap = random.OneOf<uint8_t>({INT8_MAX, UINT8_MAX});
    QueryGroup group(codes.dimension());
    std::array<std::vector<Candidate>, QueryGroup::kQueries> expected;
    for (size_t lane = 0; lane < queries.rows(); ++lane) {
      CappedQuery query;
      query.Assign(queries.Code(lane), p, std::min(RandomCap(random), most_cap));
      // The first coordinate has a lower cap of its own.
      const uint8_t first_cap = random.Between(0, query.cap());
      query.LowerCap(0, first_cap);
      const auto sum = [&](size_t row) {
        return PlainSum(queries.Code(lane).first(1), codes.Code(row), p, first_cap) +
               PlainSum(queries.Code(lane).subspan(1), codes.Code(row).subspan(1), p, query.cap());
      };
      const uint32_t ceiling = random.Chance(0.2) ? UINT32_MAX : sum(first) + random.Between(0, 1);
      group.SetQuery(lane, query);
      group.SetCeiling(lane, ceiling);
      for (uint32_t row = first; row < codes.rows(); ++row) {
        if (sum(row) < ceiling) expected[lane].push_back({sum(row), row});
      }
    }
    std::array<std::vector<Candidate>, QueryGroup::kQueries> survivors;
    FilterRows(group, codes, first, codes.rows(), survivors);
    EXPECT_EQ(survivors, expected);
  });
}

TEST(CappedKernels, TheLargestSumFitsBelowTheOpenCeiling) {
  ForEachTargetAndSeed(1, [](Random& /*random*/) {
    CodeMatrix codes(2, limits::kDimension);
    std::fill_n(codes.Row(1), limits::kDimension, UINT8_MAX);
    CappedQuery query;
    query.Assign(codes.Code(0), 2, UINT8_MAX);
    const uint32_t row = 1;
    std::array<uint32_t, 1 + kSumsSlack> sums = {};
    CappedSums(query, codes, {&row, 1}, sums.data());
    EXPECT_EQ(sums[0], uint64_t{limits::kDimension} * 255 * 255);
    EXPECT_LT(sums[0], UINT32_MAX);
  });
}

}  // namespace
}  // namespace robustnn::testing
