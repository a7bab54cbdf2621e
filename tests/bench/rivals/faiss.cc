#include "tests/bench/rivals/faiss.h"

#include <faiss/IndexFlat.h>
#include <faiss/IndexHNSW.h>
#include <faiss/index_io.h>
#include <fmt/format.h>
#include <omp.h>

#include <algorithm>
#include <filesystem>
#include <memory>
#include <vector>

#include "tests/bench/rivals/graph.h"
#include "tests/bench/rivals/scan.h"

namespace robustnn::bench {
namespace {

using Row = faiss::Index::idx_t;

std::vector<float> AsFloats(const Matrix& matrix) {
  std::vector<float> values(matrix.rows * matrix.dimension);
  if (matrix.type == ElementType::kUint8) std::ranges::copy(matrix.bytes, values.begin());
  if (matrix.type == ElementType::kFloat32) std::copy_n(matrix.Floats(0), values.size(), values.begin());
  return values;
}

void Fill(faiss::Index& index, const Workload& workload) {
  const std::vector<float> base = AsFloats(workload.base);
  omp_set_num_threads(1);
  index.train(static_cast<Row>(std::min<size_t>(workload.base.rows, 50'000)), base.data());
  index.add(static_cast<Row>(workload.base.rows), base.data());
}

std::unique_ptr<faiss::IndexHNSW> NewGraph(const Workload& workload, const std::string& name) {
  const auto dimension = static_cast<int>(workload.base.dimension);
  if (name == "faiss-l1") return std::make_unique<faiss::IndexHNSWFlat>(dimension, kRivalLinks, faiss::METRIC_L1);
  auto graph = std::make_unique<faiss::IndexHNSWSQ>(dimension, faiss::ScalarQuantizer::QT_8bit, kRivalLinks);
  faiss::ScalarQuantizer& quantizer = dynamic_cast<faiss::IndexScalarQuantizer&>(*graph->storage).sq;
  quantizer.rangestat = faiss::ScalarQuantizer::RS_quantiles;
  quantizer.rangestat_arg = 0.03F;
  return graph;
}

std::unique_ptr<faiss::Index> LoadOrBuild(const Workload& workload, const std::string& name) {
  const std::filesystem::path file = workload.folder / (name + ".faiss");
  if (!std::filesystem::exists(file)) {
    const std::unique_ptr<faiss::IndexHNSW> graph = NewGraph(workload, name);
    graph->hnsw.efConstruction = kRivalBuildWidth;
    Fill(*graph, workload);
    const std::string partial = file.string() + ".partial";
    faiss::write_index(graph.get(), partial.c_str());
    std::filesystem::rename(partial, file);
  }
  return std::unique_ptr<faiss::Index>(faiss::read_index(file.c_str()));
}

// Answers the first `count` queries in calls of `together`.
Answers Rerank(const Workload& workload, const faiss::Index& index, std::span<const float> queries, size_t count,
               size_t together, size_t fetch) {
  Answers answers(count);
  std::vector<float> distances(together * fetch);
  std::vector<Row> rows(distances.size());
  for (size_t first = 0; first < count; first += together) {
    index.search(static_cast<Row>(together), &queries[first * workload.base.dimension], static_cast<Row>(fetch),
                 distances.data(), rows.data());
    for (size_t i = 0; i < rows.size(); ++i) {
      const size_t query = first + (i / fetch);
      if (rows[i] >= 0)
        Offer(answers[query], workload.limit, workload.Trimmed(query, workload.base.Row(rows[i])), rows[i]);
    }
  }
  return answers;
}

}  // namespace

void MeasureFaissFlat(const Workload& workload, const Judge& judge, BestRates& best) {
  const std::vector<float> queries = AsFloats(workload.queries);
  const auto sweep = [&](const char* name, faiss::MetricType metric, size_t count, size_t together, BestRates& bar) {
    faiss::IndexFlat index(static_cast<Row>(workload.base.dimension), metric);
    Fill(index, workload);
    const auto trial = [&](size_t fetch) {
      return Trial{.setting = fmt::format("fetch={}", fetch),
                   .run = [&, fetch] { return Rerank(workload, index, queries, count, together, fetch); }};
    };
    // The scan costs the same whatever is fetched, so long steps lose little.
    Sweep(judge, name, {.first = workload.limit, .last = 1000 * workload.limit, .trial = trial, .growth = 10}, bar);
  };
  sweep("faiss-flat", workload.p == 1 ? faiss::METRIC_L1 : faiss::METRIC_L2, 20, 1, best);
  // Only L2 is a matrix product.
  BestRates batches = {};
  sweep("faiss-flat batch", faiss::METRIC_L2, workload.queries.rows / 2, workload.queries.rows / 2, batches);
}

void MeasureFaissGraph(const Workload& workload, const Judge& judge, const std::string& name, BestRates* best) {
  const std::unique_ptr<faiss::Index> index = LoadOrBuild(workload, name);
  if (best == nullptr) return;
  omp_set_num_threads(1);
  const std::vector<float> queries = AsFloats(workload.queries);
  const auto trial = [&](size_t width) {
    const auto run = [&, width] {
      dynamic_cast<faiss::IndexHNSW&>(*index).hnsw.efSearch = static_cast<int>(width);
      return Rerank(workload, *index, queries, QueriesAtWidth(workload, width), 1, width);
    };
    return Trial{.setting = fmt::format("ef={}", width), .run = run};
  };
  Sweep(judge, name, {.first = workload.limit, .last = workload.base.rows / 4, .trial = trial}, *best);
}

}  // namespace robustnn::bench
