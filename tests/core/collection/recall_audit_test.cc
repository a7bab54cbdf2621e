#include "core/collection/recall_audit.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <chrono>
#include <thread>
#include <vector>

#include "core/collection/catalog.h"
#include "tests/core/datasets.h"

namespace robustnn::testing {
namespace {

using std::chrono::milliseconds;

// With fewer candidates than `limit`, the search would give way to the scan.
constexpr Effort kFeeble = {.embeddings = 1, .embedding_width = 20, .walk_width = 0};

EngineOptions AuditedEngine(double share) {
  EngineOptions options = EagerEngine();
  options.recall_check_share = share;
  return options;
}

// Repeats a search until it has been checked, and returns what one check added.
template <typename Function>
LiveRecall Checked(const Collection& collection, Function search) {
  const LiveRecall before = collection.Describe().recall;
  const auto deadline = Clock::now() + std::chrono::seconds(60);
  while (collection.Describe().recall.checks == before.checks && Clock::now() < deadline) {
    search();
    std::this_thread::sleep_for(milliseconds(100));
  }
  const LiveRecall after = collection.Describe().recall;
  const size_t checks = std::max<size_t>(after.checks - before.checks, 1);
  return {.expected = (after.expected - before.expected) / checks, .found = (after.found - before.found) / checks};
}

TEST(RecallAudit, TheGaugeForgetsOldChecksAndTheTotalsDoNot) {
  RecallTally tally;
  tally.Add(0, 0);
  EXPECT_EQ(tally.Read().recent, std::nullopt);
  tally.Add(10, 5);
  EXPECT_EQ(tally.Read().recent, 0.5);
  for (size_t i = 0; i < RecallTally::kRecentChecks; ++i) tally.Add(1, 1);
  EXPECT_EQ(tally.Read().recent, 1);
  EXPECT_EQ(tally.Read().expected - tally.Read().found, 5);
}

TEST(RecallAudit, AgreesWithAnExactSearchOfTheSameOptions) {
  Random random(1);
  const Table points = NoiseTable(random, 4000, 24);
  const std::vector<std::string> id = {"7"};
  const double radius = [&] {
    Catalog catalog(EagerEngine());
    return Load(catalog, points, 2)->SearchByIds(id, {.exact = true}).value()[0].neighbors[3].distance;
  }();
  for (SearchOptions options : {SearchOptions{.limit = 7}, {.distance = {.p = 2}}, {.radius = radius}}) {
    Catalog catalog(AuditedEngine(1));
    const auto collection = Load(catalog, points, 2);
    options.exact = true;
    const auto truth = collection->SearchByIds(id, options).value();
    options.exact = false;
    options.effort = kFeeble;
    std::vector<SearchResult> found;
    const LiveRecall check = Checked(*collection, [&] { found = collection->SearchByIds(id, options).value(); });
    EXPECT_EQ(check.expected, truth[0].neighbors.size());
    EXPECT_DOUBLE_EQ(static_cast<double>(check.found) / static_cast<double>(check.expected), Recall(found, truth));
  }
}

TEST(RecallAudit, KeepsToItsShareAndSkipsExactAnswers) {
  Random random(2);
  const Table points = NoiseTable(random, 4000, 24);
  for (const double share : {0.0, 1e-300}) {
    Catalog catalog(AuditedEngine(share));
    const auto collection = Load(catalog, points, 2);
    const auto search = [&](const SearchOptions& options) {
      EXPECT_TRUE(collection->Search(points.View().Rows(0, 5), options).ok());
      std::this_thread::sleep_for(milliseconds(5));
    };
    for (int i = 0; i < 10; ++i) search({.exact = true});
    EXPECT_EQ(collection->Describe().recall.checks, 0);
    if (share > 0) Checked(*collection, [&] { search({.effort = kFeeble}); });
    for (int i = 0; i < 10; ++i) search({.effort = kFeeble});
    EXPECT_EQ(collection->Describe().recall.checks, share > 0 ? 1 : 0);
  }
}

TEST(Concurrency, RecallChecksRaceWithSearchesDeletesAndADrop) {
  Random random(3);
  const Table points = NoiseTable(random, 4000, 24);
  Catalog catalog(AuditedEngine(1));
  const auto collection = Load(catalog, points, 2);
  const auto search = [&](const std::stop_token& stop) {
    for (size_t row = 0; !stop.stop_requested(); row = (row + 4) % points.rows()) {
      EXPECT_TRUE(collection->Search(points.View().Rows(row, 4), {.effort = kFeeble}).ok());
    }
  };
  const std::jthread first(search);
  const std::jthread second(search);
  for (size_t row = 0; row < 6000 && collection->Describe().recall.checks < 30; ++row) {
    EXPECT_TRUE(collection->Delete(RowIds(row % 200, 1)).ok());
    std::this_thread::sleep_for(milliseconds(10));
  }
  const LiveRecall recall = collection->Describe().recall;
  EXPECT_GE(recall.checks, 30);
  EXPECT_EQ(recall.expected, 10 * recall.checks);
  EXPECT_LT(recall.recent.value_or(1), 0.8);
  EXPECT_TRUE(catalog.Drop("test").ok());
}

}  // namespace
}  // namespace robustnn::testing
