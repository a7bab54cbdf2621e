#include "client/cli/recall.h"

#include <utility>
#include <vector>

#include "gtest/gtest.h"

namespace robustnn::cli {
namespace {

v1::SearchBatchResponse Answers(const std::vector<std::vector<std::pair<const char*, double>>>& queries) {
  v1::SearchBatchResponse response;
  for (const auto& neighbors : queries) {
    response.add_counts(neighbors.size());
    for (const auto& [id, distance] : neighbors) {
      response.add_ids(id);
      response.add_distances(distance);
    }
  }
  return response;
}

TEST(RecallTest, CountsTiesButNeitherRepeatsNorFartherPoints) {
  const auto exact = Answers({{{"a", 1}, {"b", 2}}});
  EXPECT_EQ(Recall(Answers({{{"a", 1}, {"tied", 2}}}), exact), 1);
  EXPECT_EQ(Recall(Answers({{{"a", 1}, {"a", 1}}}), exact), 0.5);
  EXPECT_EQ(Recall(Answers({{{"b", 2}, {"far", 2.001}}}), exact), 0.5);
}

TEST(RecallTest, HoldsEachQueryToItsOwnLastDistance) {
  const auto exact = Answers({{}, {{"a", 1}, {"b", 9}}, {{"c", 1}, {"d", 2}}});
  EXPECT_EQ(Recall(Answers({{}, {{"b", 9}}, {{"e", 3}, {"f", 4}}}), exact), 0.25);
}

}  // namespace
}  // namespace robustnn::cli
