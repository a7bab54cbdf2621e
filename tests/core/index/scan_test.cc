#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "core/collection/catalog.h"
#include "tests/core/datasets.h"

namespace robustnn::testing {
namespace {

// Sums of whole numbers are exact, so ties among them must come out in the same order. Other sums
// differ from the reference by rounding, which can swap points that all but tie.
bool SumsAreExact(std::span<const float> values) {
  return std::ranges::all_of(values, [](float value) { return value == std::round(value) && std::abs(value) < 1e5; });
}

void ExpectNearest(const SearchResult& result, std::span<const float> query, const Table& points,
                   const ResolvedDistance& distance, size_t limit, double radius = kInfinity) {
  std::vector<Neighbor> expected = ReferenceSearch(query, points, distance, limit);
  std::erase_if(expected, [&](const Neighbor& neighbor) { return neighbor.distance > radius; });
  ASSERT_EQ(result.neighbors.size(), expected.size());
  EXPECT_TRUE(result.exact);
  const bool plain = (distance.p == 1 || distance.p == 2) && !distance.weights && !distance.costs;
  const bool same_order = plain && SumsAreExact(query) && SumsAreExact(points.values);
  std::set<std::string> seen;
  for (size_t rank = 0; rank < expected.size(); ++rank) {
    const Neighbor& found = result.neighbors[rank];
    const double tolerance = 1e-9 * expected[rank].distance;
    ASSERT_NEAR(found.distance, expected[rank].distance, tolerance) << "rank " << rank;
    ASSERT_NEAR(found.distance, ReferenceScore(query, points.Row(std::stoul(found.id)), distance).distance, tolerance);
    ASSERT_TRUE(seen.insert(found.id).second);
    ASSERT_TRUE(!same_order || found.id == expected[rank].id) << "rank " << rank;
  }
}

void AddInBatches(Random& random, const Table& points, Collection& collection) {
  for (size_t first = 0; first < points.rows();) {
    const size_t count = random.Chance(0.5) ? points.rows() - first : random.Between(1, points.rows() - first);
    ASSERT_EQ(collection.Upsert(RowIds(first, count), points.View().Rows(first, count)).status(), absl::OkStatus());
    first += count;
  }
}

TEST(ExactSearch, EqualsASortOfAllPoints) {
  ForEachTargetAndSeed(120, [](Random& random) {
    const size_t dimension = random.Dimension();
    const bool bytes = random.Chance(0.4);
    // Enough rows for several blocks, since the bound only prunes from the second on.
    const Table points =
        AwkwardTable(random, random.Between(1, std::min<size_t>(1500, 150'000 / dimension)), dimension, bytes);
    const Table queries = AwkwardQueries(random, points, random.OneOf<size_t>({1, 2, 3, 11}));
    const auto ignore = static_cast<uint32_t>(random.Between(0, (dimension - 1) / random.OneOf<size_t>({1, 4, 20})));
    const ResolvedDistance distance{.p = random.OneOf({1.0, 2.0}), .ignore = ignore};
    const auto limit = random.OneOf<uint32_t>({1, 3, 10, 200});

    Catalog catalog({.threads = random.Between(1, 2)});
    const auto collection =
        catalog.Create("test", {dimension, bytes ? ElementType::kUint8 : ElementType::kFloat32}).value();
    AddInBatches(random, points, *collection);
    const std::vector<SearchResult> results =
        collection->Search(queries.View(), {.limit = limit, .distance = {distance.p, ignore}, .exact = true}).value();
    for (size_t row = 0; row < queries.rows(); ++row)
      ExpectNearest(results[row], queries.Row(row), points, distance, limit);
  });
}

bool AnyRefused(const Table& queries, const ResolvedDistance& distance) {
  for (size_t row = 0; row < queries.rows(); ++row) {
    if (!Query(queries.View(), row, distance).Check().ok()) return true;
  }
  return false;
}

// The collection's own distance shapes the codes, and the search's decides the bound.
TEST(ExactSearch, AgreesWithTheReferenceUnderAnyOptions) {
  ForEachTargetAndSeed(120, [](Random& random) {
    const size_t dimension = random.Chance(0.5) ? random.Between(2, 8) : random.Between(9, 70);
    const bool bytes = random.Chance(0.3);
    const size_t rows = random.Between(1, dimension <= 8 ? 700 : 1100);
    Table points = bytes || random.Chance(0.5) ? AwkwardTable(random, rows, dimension, bytes)
                                               : SmoothTable(random, rows, dimension);
    Table queries = AwkwardQueries(random, points, random.OneOf<size_t>({1, 1, 4}));
    if (!bytes) Blank(random, points, random.OneOf({0.0, 0.0, 0.3}), random.OneOf({0.0, 0.02}));
    Blank(random, queries, random.OneOf({0.0, 0.0, 0.2}), random.OneOf({0.0, 0.0, 0.02}));
    const CollectionSettings settings{dimension, bytes ? ElementType::kUint8 : ElementType::kFloat32,
                                      random.Chance(0.5) ? AnyDistance(random, dimension) : Distance()};
    SearchOptions options{.limit = random.OneOf<uint32_t>({1, 10}), .exact = true};
    if (random.Chance(0.6)) options.distance = AnyDistance(random, dimension);
    const CoordinateNames names(dimension);
    const auto distance = Resolve(options.distance, names, Resolve(settings.distance, names).value());
    if (!distance.ok()) return;
    const std::vector<Neighbor> near = ReferenceSearch(queries.Row(0), points, *distance, 4);
    if (!near.empty() && random.Chance(0.3)) options.radius = near.back().distance * random.OneOf({0.4321, 1.0001});

    Catalog catalog({});
    const auto collection = catalog.Create("test", settings).value();
    AddInBatches(random, points, *collection);
    const auto results = collection->Search(queries.View(), options);
    const bool refused = AnyRefused(queries, *distance);
    ASSERT_EQ(results.ok(), !refused);
    for (size_t row = 0; !refused && row < queries.rows(); ++row) {
      ExpectNearest((*results)[row], queries.Row(row), points, *distance, options.limit,
                    options.radius.value_or(kInfinity));
    }
  });
}

// An engine that never gets round to indexing.
EngineOptions ScanningEngine(size_t threads) {
  return {.threads = threads, .times = {.quiet = std::chrono::hours(1), .overdue = std::chrono::hours(1)}};
}

TEST(ExactSearch, ThreadsThatShareOneQueryFindTheSame) {
  Random random(1);
  const Table points = SmoothTable(random, 70'000, 33);
  const Table queries = SmoothTable(random, 3, 33);
  Catalog catalog(ScanningEngine(2));
  const auto collection = catalog.Create("test", {.dimension = 33}).value();
  ASSERT_EQ(collection->Upsert(RowIds(0, points.rows()), points.View()).status(), absl::OkStatus());
  const std::vector<SearchResult> results = SearchEach(*collection, queries, {});
  for (size_t row = 0; row < queries.rows(); ++row)
    ExpectNearest(results[row], queries.Row(row), points, {.ignore = 1}, 10);
}

TEST(ExactSearch, TheBoundStillPrunesWhenSpikesAreKept) {
  constexpr size_t kRows = 30'000;
  Random random(3);
  Table points = NoiseTable(random, kRows, 40);
  Table queries = NoiseTable(random, 4, 40);
  Spike(random, points, 3);
  Spike(random, queries, 3);
  Catalog catalog(ScanningEngine(1));
  const auto collection = catalog.Create("test", {.dimension = 40, .distance = {.ignore = 6U}}).value();
  ASSERT_EQ(collection->Upsert(RowIds(0, kRows), points.View()).status(), absl::OkStatus());
  const std::vector<SearchResult> results = collection->Search(queries.View(), {.distance = {.ignore = 0U}}).value();
  for (size_t row = 0; row < queries.rows(); ++row) ExpectNearest(results[row], queries.Row(row), points, {}, 10);
  EXPECT_LT(collection->Describe().evaluations.exact, queries.rows() * kRows / 3);
}

TEST(ExactSearch, TheBoundSparesNearlyAllExactDistancesEvenOnSortedRows) {
  constexpr size_t kRows = 40'000;
  Random random(2);
  Table points = NoiseTable(random, kRows, 24);
  for (size_t i = 0; i < points.values.size(); ++i) points.values[i] += 20 * static_cast<float>(i) / (kRows * 24);
  Spike(random, points, 1);
  Catalog catalog(ScanningEngine(1));
  const auto collection = catalog.Create("test", {.dimension = 24, .distance = {.ignore = 2U}}).value();
  ASSERT_EQ(collection->Upsert(RowIds(0, kRows), points.View()).status(), absl::OkStatus());
  ExpectNearest(collection->Search(points.View().Rows(kRows - 1, 1), {}).value()[0], points.Row(kRows - 1), points,
                {.ignore = 2}, 10);
  EXPECT_EQ(collection->Describe().evaluations.capped, kRows);
  EXPECT_LT(collection->Describe().evaluations.exact, kRows / 20);
}

}  // namespace
}  // namespace robustnn::testing
