#include "core/records/matching.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "tests/core/reference.h"
#include "tests/core/reference_filter.h"

namespace robustnn::testing {
namespace {

TEST(Payload, ComesBackFromItsEncodingWithItsTypes) {
  const Payload payload{{"whole", 3.0},
                        {"least", INT64_MIN},
                        {"most", INT64_MAX},
                        {"third", 1.0 / 3},
                        {std::string("\0\xff", 2), std::string("\xff\0", 2)},
                        {"empty", std::vector<Scalar>()}};
  EXPECT_EQ(DecodePayload(EncodePayload(payload)), payload);
  EXPECT_EQ(EncodePayload({}), "");
}

TEST(Payload, NumbersCompareWithoutRounding) {
  constexpr int64_t kOdd = (int64_t{1} << 53) + 1;
  const std::vector<Scalar> rising = {true, -1e300, INT64_MIN, -0.5, int64_t{0}, 0x1p53, kOdd, INT64_MAX, 0x1p63, ""};
  for (size_t i = 0; i < rising.size(); ++i) {
    for (size_t j = 0; j < rising.size(); ++j) EXPECT_EQ(Compare(rising[i], rising[j]), i <=> j) << i << " " << j;
  }
  EXPECT_TRUE(std::is_eq(Compare(INT64_MIN, -0x1p63)));
  EXPECT_TRUE(std::is_eq(Compare(-0.0, int64_t{0})));
}

TEST(MatchingRows, AgreesWithTestingEachPayload) {
  ForEachSeed(40, [](Random& random) {
    // The largest has runs long enough to be kept as sets.
    const auto rows = random.OneOf<size_t>({1, 63, 64, 65, 300, 6000});
    std::vector<Payload> payloads(rows);
    std::ranges::generate(payloads, [&] { return AnyPayload(random); });
    std::vector<EncodedPayload> encoded(rows);
    std::ranges::transform(payloads, encoded.begin(), EncodePayload);
    const IdColumn ids(RowIds(0, rows));
    const PayloadColumn column(std::vector<std::string_view>(encoded.begin(), encoded.end()));
    for (int round = 0; round < 60; ++round) {
      const Filter filter = AnyFilter(random, rows);
      const size_t first = random.Between(0, rows);
      const size_t end = random.Between(first, rows);
      std::vector<uint32_t> expected;
      for (uint32_t row = 0; row < rows; ++row) {
        if (ReferenceMatches(filter, ids[row], payloads[row])) expected.push_back(row);
      }
      const RowSet matching = MatchingRows(filter, ids, column, {});
      ASSERT_EQ(matching.Count(), expected.size());
      std::erase_if(expected, [&](size_t row) { return row < first || row >= end; });
      std::vector<uint32_t> found;
      matching.ForEach(first, end, [&](uint32_t row) { found.push_back(row); });
      ASSERT_EQ(found, expected);
    }
  });
}

}  // namespace
}  // namespace robustnn::testing
