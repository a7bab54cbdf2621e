#include "tests/core/datasets.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

namespace robustnn::testing {
namespace {

float AwkwardFloat(Random& random, double scale, bool whole, double spikes) {
  if (random.Chance(spikes)) {
    constexpr float kLargest = std::numeric_limits<float>::max();
    return random.OneOf<float>({1e30F, -1e30F, kLargest, -kLargest, 1e-42F, 1e6F});
  }
  return static_cast<float>(scale * (whole ? std::round(2 * random.Normal()) : random.Normal()));
}

void AppendRandomRow(Random& random, const Table& from, Table& to) {
  const size_t first = random.Between(0, from.rows() - 1) * from.dimension;
  for (size_t i = 0; i < from.dimension; ++i) to.values.push_back(float{from.values[first + i]});
}

}  // namespace

Table AwkwardTable(Random& random, size_t rows, size_t dimension, bool bytes) {
  const auto top = random.OneOf<size_t>({1, 5, 255});
  const bool whole = random.Chance(0.4);
  const auto spikes = random.OneOf({0.0, 0.0, 0.02, 0.3});
  const bool uneven = random.Chance(0.3);
  const auto shared_scale = random.OneOf({1.0, 1.0, 0x1p-100, 0x1p60});
  std::vector<double> scales(dimension);
  for (double& scale : scales) {
    if (random.Chance(0.9)) scale = shared_scale * (uneven ? 1 << random.Between(0, 20) : 1);
  }

  Table table{.dimension = dimension};
  while (table.rows() < rows) {
    if (table.rows() > 0 && random.Chance(0.1)) {
      AppendRandomRow(random, table, table);
      continue;
    }
    for (const double scale : scales) {
      const auto byte = static_cast<float>(scale == 0 ? top : random.Between(0, top));
      table.values.push_back(bytes ? byte : AwkwardFloat(random, scale, whole, spikes));
    }
  }
  return table;
}

Table AwkwardQueries(Random& random, const Table& points, size_t count) {
  Table queries{.dimension = points.dimension};
  while (queries.rows() < count) {
    AppendRandomRow(random, points, queries);
    const auto changed = random.OneOf({0.0, 0.1, 1.0});
    const size_t kind = random.Between(0, 2);
    for (float& value : std::span(queries.values).last(points.dimension)) {
      if (!random.Chance(changed)) continue;
      if (kind == 0) value = points.values[random.Between(0, points.values.size() - 1)];
      if (kind == 1) value += static_cast<float>(random.Normal());
      if (kind == 2) value = AwkwardFloat(random, 500, true, 0.1);
    }
  }
  return queries;
}

void Blank(Random& random, Table& table, double missing, double infinite) {
  for (float& value : table.values) {
    if (random.Chance(infinite)) value = random.OneOf({INFINITY, -INFINITY});
    if (random.Chance(missing)) value = NAN;
  }
}

Distance AnyDistance(Random& random, size_t dimension) {
  const auto each = [&](std::initializer_list<double> choices, double noise) {
    PerCoordinate all{.values = std::vector<double>(dimension)};
    for (double& value : all.values) value = random.OneOf(choices) * std::exp(noise * random.Normal());
    return all;
  };
  while (true) {
    Distance distance{.p = random.OneOf({1.0, 1.0, 2.0, 2.0, 0.25, 0.5, 3.0, 16.0})};
    if (dimension <= 8 && random.Chance(0.6)) {
      distance.costs =
          random.Chance(0.2) ? each({1.0 / 3}, 0) : each({0, 0.2, 0.3, 0.5, 0.5, 2}, random.OneOf({0.0, 0.3}));
      distance.budget = random.OneOf({0.0, 0.5, 1.0, 1.0});
    } else if (random.Chance(0.6)) {
      distance.ignore = static_cast<uint32_t>(random.Between(0, dimension / 3));
    } else {
      distance.ignore = IgnoreShare{random.OneOf({0.05, 0.29})};
    }
    if (random.Chance(0.5))
      distance.weights = random.Chance(0.5) ? each({0, 3, 3}, 0) : each({0, 1, 1}, random.OneOf({0.5, 4.0}));
    if (random.Chance(0.3)) distance.missing_gap = random.OneOf({0.0, 1.0, 40.0, kInfinity});
    if (random.Chance(0.3)) distance.min_overlap = random.OneOf({0.0, 0.9, 1.0});
    if (Resolve(distance, CoordinateNames(dimension)).ok()) return distance;
  }
}

Table SmoothTable(Random& random, size_t rows, size_t dimension) {
  constexpr size_t kLatent = 6;
  Random fixed(dimension);
  const Table axes = NoiseTable(fixed, dimension, kLatent);
  const Table latent = NoiseTable(random, rows, kLatent);
  Table table = NoiseTable(random, rows, dimension);
  for (size_t i = 0; i < table.values.size(); ++i) {
    table.values[i] *= 0.05F;
    for (size_t k = 0; k < kLatent; ++k) table.values[i] += latent.Row(i / dimension)[k] * axes.Row(i % dimension)[k];
  }
  return table;
}

Table NoiseTable(Random& random, size_t rows, size_t dimension) {
  Table table{dimension, std::vector<float>(rows * dimension)};
  for (float& value : table.values) value = static_cast<float>(random.Normal());
  return table;
}

void Spike(Random& random, Table& table, size_t count) {
  for (size_t i = 0; i < table.rows() * count; ++i) {
    table.values[(i / count * table.dimension) + random.Between(0, table.dimension - 1)] =
        static_cast<float>(100 * random.Normal());
  }
}

Table DamagedCopies(Random& random, const Table& points, size_t count, size_t damaged) {
  Table copies{.dimension = points.dimension};
  while (copies.rows() < count) AppendRandomRow(random, points, copies);
  for (float& value : copies.values) value += static_cast<float>(0.05 * random.Normal());
  Spike(random, copies, damaged);
  return copies;
}

EngineOptions EagerEngine(size_t threads) { return {.threads = threads, .times = {.quiet = {}}}; }

std::shared_ptr<Collection> Load(Catalog& catalog, const Table& points, uint32_t ignore, double p) {
  auto collection =
      catalog.Create("test", {.dimension = points.dimension, .distance = {.p = p, .ignore = ignore}}).value();
  EXPECT_EQ(collection->Upsert(RowIds(0, points.rows()), points.View()).status(), absl::OkStatus());
  collection->WaitUntilIndexed();
  return collection;
}

double Recall(std::span<const SearchResult> found, std::span<const SearchResult> truth) {
  size_t right = 0;
  size_t wanted = 0;
  for (size_t query = 0; query < truth.size(); ++query) {
    std::set<std::string> distinct;
    for (const Neighbor& neighbor : found[query].neighbors) {
      if (neighbor.distance <= truth[query].neighbors.back().distance) distinct.insert(neighbor.id);
    }
    right += distinct.size();
    wanted += truth[query].neighbors.size();
  }
  return static_cast<double>(right) / static_cast<double>(wanted);
}

std::vector<SearchResult> SearchEach(const Collection& collection, const Table& queries, const SearchOptions& options) {
  std::vector<SearchResult> results(queries.rows());
  for (size_t row = 0; row < queries.rows(); ++row) {
    results[row] = collection.Search(queries.View().Rows(row, 1), options).value()[0];
  }
  return results;
}

}  // namespace robustnn::testing
