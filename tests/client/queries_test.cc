#include "client/cli/queries.h"

#include <algorithm>
#include <numeric>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace robustnn::cli {
namespace {

using ::testing::ElementsAre;

// Row i is the single number i.
class CountingReader final : public files::VectorReader {
 public:
  explicit CountingReader(size_t rows) : info_{.rows = rows, .dimension = 1} {}

  const files::VectorFileInfo& info() const override { return info_; }

  absl::StatusOr<files::VectorBatch> Read(size_t max_rows) override {
    std::vector<float> values(std::min(max_rows, *info_.rows - next_));
    std::iota(values.begin(), values.end(), static_cast<float>(next_));
    next_ += values.size();
    return files::VectorBatch{.values = values};
  }

 private:
  files::VectorFileInfo info_;
  size_t next_ = 0;
};

std::vector<float> Sample(size_t rows, size_t count) {
  CountingReader reader(rows);
  return std::get<std::vector<float>>(ReadEvenSample(reader, count).value().values);
}

TEST(QueriesTest, ASampleIsSpreadOverTheWholeFile) {
  EXPECT_THAT(Sample(3, 4), ElementsAre(0, 1, 2));
  EXPECT_THAT(Sample(7, 4), ElementsAre(0, 1, 3, 5));
  EXPECT_THAT(Sample(100'000, 4), ElementsAre(0, 25'000, 50'000, 75'000));
}

}  // namespace
}  // namespace robustnn::cli
