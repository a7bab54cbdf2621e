#include "core/index/guarantee.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/index/guaranteed_index.h"
#include "tests/core/datasets.h"

namespace robustnn::testing {
namespace {

using ::testing::HasSubstr;

constexpr size_t kDimension = 160;
constexpr double kDelta = 0.4;
constexpr size_t kQueries = 25;
constexpr size_t kDecoys = 7;
constexpr size_t kPoints = kQueries * (kDecoys + 1);
constexpr int kSeeds = 4;

ResolvedDistance Resolved(const Distance& distance) { return Resolve(distance, CoordinateNames(kDimension)).value(); }

// For each query, one point that is near once its spikes are dropped, and decoys that are nearer
// under plain L1 but just break the promise. Returning any decoy is a failure.
class Planted {
 public:
  // `damaged` coordinates among the first `fragile` get spikes.
  Planted(const Distance& distance, std::optional<double> epsilon, size_t damaged, size_t fragile)
      : distance_(Resolved(distance)),
        promise_(GuaranteeFor(kPoints, kDimension, distance_, kDelta, epsilon)),
        stretched_(distance_.Stretched(promise_.budgets).value()),
        damaged_(damaged),
        fragile_(fragile) {}

  // The share of trials that keep the promise, with embeddings sampled as for `sampling`.
  double Kept(const ResolvedDistance& sampling) const {
    size_t kept = 0;
    ForEachSeed(kSeeds, [&](Random& random) {
      const Table queries = Shifted(random);
      const Table table = Plant(random, queries);
      const PointSet points(ElementType::kFloat32, RowIds(0, kPoints), table.View(), distance_);
      Workers workers(2);
      const Cancellation never;
      BuildProgress progress;
      const GuaranteedIndex index(points, sampling, {promise_.embeddings, kDelta, random.Between(0, 1000)},
                                  {workers, never}, progress);
      for (size_t row = 0; row < kQueries; ++row) {
        const double promised = promise_.distance_factor * DistanceOf(queries.Row(row), Near(table, row), distance_);
        EXPECT_GT(DistanceOf(queries.Row(row), NearestByPlainL1(queries.Row(row), table), stretched_), promised);
        const Query query(queries.View(), row, stretched_);
        Search search{&query, TopHits(1)};
        EXPECT_TRUE(index.Find(points, GuaranteedIndex::kWidth, search, {workers, never}));
        kept += search.hits.reach() <= promised ? 1 : 0;
      }
    });
    return static_cast<double>(kept) / (kSeeds * kQueries);
  }

  double Kept() const { return Kept(distance_); }

 private:
  static double DistanceOf(std::span<const float> query, std::span<const float> point,
                           const ResolvedDistance& distance) {
    return Query(VectorsView::Of(query, kDimension), 0, distance).ScoreOf(point.data()).distance;
  }

  static std::span<const float> Near(const Table& table, size_t query) { return table.Row(query * (kDecoys + 1)); }

  static std::span<const float> NearestByPlainL1(std::span<const float> query, const Table& table) {
    return table.Row(std::stoul(ReferenceSearch(query, table, {}, 1)[0].id));
  }

  static Table Shifted(Random& random) {
    Table queries = NoiseTable(random, kQueries, kDimension);
    for (float& value : queries.values) value *= 300;
    return queries;
  }

  // `count` distinct coordinates below `end`.
  static std::vector<size_t> Some(Random& random, size_t count, size_t end) {
    std::vector<size_t> all(end);
    std::iota(all.begin(), all.end(), 0);
    for (size_t i = 0; i < count; ++i) std::swap(all[i], all[random.Between(i, end - 1)]);
    all.resize(count);
    return all;
  }

  Table Plant(Random& random, const Table& queries) const {
    const std::vector<float> origin(kDimension);
    Table table{.dimension = kDimension};
    const auto add = [&](size_t query, const std::vector<float>& gaps, double scale) {
      for (size_t i = 0; i < kDimension; ++i)
        table.values.push_back(queries.Row(query)[i] + static_cast<float>(scale * gaps[i]));
    };
    for (size_t query = 0; query < kQueries; ++query) {
      std::vector<float> gaps = NoiseTable(random, 1, kDimension).values;
      for (const size_t i : Some(random, damaged_, fragile_)) gaps[i] = 1e7;
      add(query, gaps, 1);
      const double too_far = 1.02 * promise_.distance_factor * DistanceOf(origin, gaps, distance_);
      // Some decoys are a little off everywhere, and some match exactly in a few coordinates.
      for (size_t decoy = 0; decoy < kDecoys; ++decoy) {
        for (float& gap : gaps) gap = random.OneOf({-1.0F, 1.0F});
        for (const size_t i : Some(random, decoy * 4, kDimension)) gaps[i] = 0;
        add(query, gaps, too_far / DistanceOf(origin, gaps, stretched_));
      }
    }
    return table;
  }

  ResolvedDistance distance_;
  Guarantee promise_;
  ResolvedDistance stretched_;
  size_t damaged_;
  size_t fragile_;
};

TEST(Promise, HoldsForL1) { EXPECT_GE(Planted({.ignore = 8U}, std::nullopt, 8, kDimension).Kept(), 0.95); }

TEST(Promise, HoldsForLp) { EXPECT_GE(Planted({.p = 3, .ignore = 8U}, std::nullopt, 8, kDimension).Kept(), 0.95); }

TEST(Promise, HoldsForOnePlusEpsilon) { EXPECT_GE(Planted({.ignore = 4U}, 1.0, 4, kDimension).Kept(), 0.95); }

TEST(Promise, HoldsForBudgetsButNotIfCheapCoordinatesAreSampledMost) {
  std::vector<double> costs(kDimension, 0.25);
  std::fill_n(costs.begin(), kDimension / 2, 0.025);
  const Planted planted({.costs = {costs}}, std::nullopt, 40, kDimension / 2);
  EXPECT_GE(planted.Kept(), 0.95);
  std::ranges::reverse(costs);
  EXPECT_LT(planted.Kept(Resolved({.costs = {costs}})), 0.1);
}

TEST(Guarantee, HasTheDerivedConstants) {
  const Guarantee l1 = GuaranteeFor(1'000'000, 1000, {.ignore = 10}, 0.5, std::nullopt);
  EXPECT_EQ(l1.embeddings, 11'983);
  EXPECT_DOUBLE_EQ(l1.distance_factor, 8);
  EXPECT_NEAR(l1.budgets, 6.40, 0.01);
  EXPECT_DOUBLE_EQ(GuaranteeFor(1000, 100, {.p = 3, .ignore = 1}, 0.5, std::nullopt).distance_factor, 2);
  EXPECT_DOUBLE_EQ(GuaranteeFor(1000, 100, {.p = 3, .ignore = 1}, 0.5, 0.1).distance_factor, 1.1);
}

TEST(Guarantee, ACollectionThatCannotFitIsRefusedWithTheEstimate) {
  Catalog catalog({.memory_bytes = 100 << 20});
  CollectionSettings settings{.dimension = 20, .profile = Profile::kGuaranteed, .expected_points = 1'000'000};
  const absl::Status refusal = catalog.Create("test", settings).status();
  EXPECT_TRUE(absl::IsResourceExhausted(refusal));
  EXPECT_THAT(std::string(refusal.message()), HasSubstr("96 embeddings for 1000000 points"));
  settings.expected_points = 0;
  const auto collection = catalog.Create("test", settings).value();
  Random random(1);
  EXPECT_TRUE(
      absl::IsResourceExhausted(collection->Upsert(RowIds(0, 20'000), NoiseTable(random, 20'000, 20).View()).status()));
  EXPECT_EQ(collection->Describe().points, 0);
}

TEST(Guarantee, ABicriteriaSearchReportsWhatItDropsAndIsRefusedIfThatIsEverything) {
  Catalog catalog({});
  const auto collection =
      catalog.Create("test", {.dimension = 40, .distance = {.ignore = 2U}, .profile = Profile::kGuaranteed}).value();
  const Table query{40, std::vector<float>(40)};
  const double budgets = collection->Describe().guarantee.value_or(Guarantee()).budgets;
  EXPECT_EQ(collection->Search(query.View(), {.bicriteria = true}).value()[0].ignore, std::ceil(2 * budgets));
  const absl::Status refusal =
      collection->Search(query.View(), {.distance = {.ignore = 3U}, .bicriteria = true}).status();
  EXPECT_THAT(std::string(refusal.message()), HasSubstr("would drop every coordinate"));
}

}  // namespace
}  // namespace robustnn::testing
