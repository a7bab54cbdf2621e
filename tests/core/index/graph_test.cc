#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <set>

#include "core/index/embedding.h"
#include "core/index/graph_builder.h"
#include "core/index/link_repair.h"
#include "core/index/walker.h"
#include "tests/core/datasets.h"

namespace robustnn::testing {
namespace {

using ::testing::ElementsAre;

CodeMatrix CodesOf(const Table& table) {
  return PointSet(ElementType::kFloat32, RowIds(0, table.rows()), table.View(), {}).codes();
}

std::vector<Candidate> Nearest(const Graph& graph, const CodeMatrix& codes, std::span<const uint8_t> code,
                               const BeamShape& shape, uint32_t hidden = kNoRow) {
  CappedQuery query;
  query.Assign(code, 1, UINT8_MAX);
  Walker walker;
  walker.Start(graph, codes, query, shape, {&hidden, hidden == kNoRow ? 0U : 1U});
  walker.Descend();
  walker.Walk(Cancellation());
  std::vector<Candidate> found;
  walker.Collect(SIZE_MAX, SIZE_MAX, found);
  return found;
}

Graph Build(const CodeMatrix& codes, const GraphSettings& settings) {
  BuildProgress progress;
  return BuildGraph(codes, settings, {Workers::Serial(), Cancellation()}, progress);
}

TEST(Beam, KeepsTheWidthAndWhateverIsWithinTheMargin) {
  ForEachSeed(200, [](Random& random) {
    const size_t width = random.Between(1, 20);
    const BeamShape shape{width, random.Between(1, width), random.OneOf({0.0, 0.5, 4.0})};
    Beam beam;
    beam.Reset(shape);
    std::vector<uint32_t> sums;
    for (uint32_t row = 0; row < 100; ++row) {
      sums.push_back(random.Between(0, 200));
      if (sums.back() < beam.ceiling()) beam.Insert({sums.back(), row});
    }
    std::ranges::sort(sums);
    const auto within = static_cast<uint32_t>(sums[shape.anchor - 1] * (1 + shape.margin));
    sums.resize(std::max<size_t>(width, std::ranges::lower_bound(sums, within) - sums.begin()));
    std::vector<uint32_t> kept(beam.size());
    for (size_t rank = 0; rank < kept.size(); ++rank) kept[rank] = beam[rank].sum;
    EXPECT_EQ(kept, sums);
  });
}

TEST(Walker, FindsWhatHnswlibFindsInTheSameGraph) {
  constexpr size_t kWidth = 30;
  Random random(3);
  const CodeMatrix all = CodesOf(SmoothTable(random, 3100, 40));
  CodeMatrix codes(3000, 40);
  CodeMatrix queries(100, 40);
  std::copy_n(all.Row(0), 3000 * all.stride(), codes.Row(0));
  std::copy_n(all.Row(3000), 100 * all.stride(), queries.Row(0));
  const LibraryAnswers library = SearchWithLibrary(codes, {}, queries, kWidth);
  size_t shared = 0;
  for (size_t query = 0; query < queries.rows(); ++query) {
    for (const Candidate& found : Nearest(library.graph, codes, queries.Code(query), {.width = kWidth})) {
      shared += std::ranges::count(library.nearest[query], found.row);
    }
  }
  // They may break a tie for the last place differently.
  EXPECT_GE(shared, queries.rows() * kWidth * 99 / 100);
}

TEST(Walker, NeverReturnsTheHiddenRowEvenIfItIsTheEntryPoint) {
  Random random(4);
  const CodeMatrix codes = CodesOf(SmoothTable(random, 300, 16));
  const Graph graph = Build(codes, {});
  for (uint32_t row = 0; row < codes.rows(); ++row) {
    const std::vector<Candidate> found = Nearest(graph, codes, codes.Code(row), {.width = 5}, row);
    EXPECT_EQ(found.size(), 5);
    EXPECT_EQ(std::ranges::count(found, row, &Candidate::row), 0);
  }
}

TEST(Twins, ChainEqualRowsBehindTheFirst) {
  CodeMatrix codes(5, 3);
  codes.Row(1)[2] = 7;
  const Twins twins(codes);
  std::vector<uint32_t> chain;
  for (uint32_t row = twins.First(3); row != kNoRow; row = twins.Next(row)) chain.push_back(row);
  EXPECT_THAT(chain, ElementsAre(0, 2, 3, 4));
  EXPECT_FALSE(twins.Has(1));
  EXPECT_EQ(twins.First(1), 1);
}

TEST(Graph, HoldsOneRowOfManyEqualOnes) {
  const CodeMatrix codes(500, 8);
  EXPECT_EQ(Nearest(Build(codes, {}), codes, codes.Code(0), {}).size(), 500);
}

TEST(LinkRepair, LeavesNoRowWithoutIncomingLinks) {
  Random random(5);
  Table table = NoiseTable(random, 3000, 64);
  // Rows of very different lengths make hubs of the short ones and orphans of the long ones.
  for (size_t i = 0; i < table.values.size(); ++i) table.values[i] *= static_cast<float>(1 + (i / 64 % 4));
  const CodeMatrix codes = CodesOf(table);
  const GraphSettings settings{.links = 6, .construction_width = 30, .degree = 18};
  Graph graph = Build(codes, settings);
  const auto orphans = [&] {
    std::set<uint32_t> linked;
    for (uint32_t row = 0; row < codes.rows(); ++row) {
      std::ranges::copy_if(graph.Links(row), std::inserter(linked, linked.end()),
                           [&](uint32_t to) { return to != row; });
    }
    return codes.rows() - linked.size();
  };
  ASSERT_GT(orphans(), 100);
  RepairLinks(graph, codes, settings, 5, {Workers::Serial(), Cancellation()});
  EXPECT_EQ(orphans(), 0);
}

TEST(Embeddings, NumberTheCeilingOfNToTheDelta) {
  EXPECT_EQ(EmbeddingCount(100'000, 0.15), 6);
  EXPECT_EQ(EmbeddingCount(1'000'000, 0.15), 8);
  EXPECT_EQ(EmbeddingCount(10'000, 0.25), 10);
}

TEST(Embeddings, SampleOnlyVaryingCoordinatesAndFitOneNarrowRow) {
  ForEachSeed(30, [](Random& random) {
    Table table = NoiseTable(random, 200, 2 * random.Between(1, 150));
    for (size_t i = 0; i < table.values.size(); i += 2) table.values[i] = 0;
    const CodeMatrix codes = CodesOf(table);
    const ResolvedDistance distance{.ignore = static_cast<uint32_t>(random.Between(0, table.dimension - 1))};
    const auto samples = SampleCoordinates(codes, 50, distance, 0.3, 1);
    EXPECT_EQ(samples, SampleCoordinates(codes, 50, distance, 0.3, 1));
    for (const std::vector<uint32_t>& sample : samples) {
      EXPECT_GE(sample.size(), std::min<size_t>(6, (table.dimension + 2) / 4));
      EXPECT_LE(sample.size(), CodeMatrix::kNarrowStride);
      EXPECT_TRUE(std::ranges::all_of(sample, [](uint32_t i) { return i % 2 == 1; }));
    }
  });
}

TEST(Embeddings, FavourTheCoordinatesThatAreDearToDrop) {
  Random random(6);
  std::vector<double> costs(60, 0.01);
  std::fill_n(costs.begin(), 20, 0.2);
  std::fill_n(costs.begin() + 20, 20, 0);
  const ResolvedDistance distance = Resolve({.costs = {costs}}, CoordinateNames(60)).value();
  std::array<size_t, 3> drawn = {};
  for (const auto& sample : SampleCoordinates(CodesOf(NoiseTable(random, 2000, 60)), 50, distance, 0.35, 1)) {
    for (const uint32_t coordinate : sample) ++drawn[coordinate / 20];
  }
  EXPECT_GT(drawn[0], 8 * drawn[2]);
  EXPECT_EQ(drawn[1], 0);
}

}  // namespace
}  // namespace robustnn::testing
