#include "tests/bench/rivals/graph.h"

#include <fmt/format.h>
#include <hnswlib/hnswlib.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <memory>
#include <optional>

#include "tests/bench/measure.h"
#include "tests/bench/rivals/scan.h"

namespace robustnn::bench {
namespace {

using Graph = hnswlib::HierarchicalNSW<float>;

class Space : public hnswlib::SpaceInterface<float> {
 public:
  Space(const Workload& workload, DistanceFunction distance)
      : row_bytes_(workload.base.View().row_bytes()), distance_(distance), shape_(workload.shape) {}

  size_t get_data_size() override { return row_bytes_; }
  DistanceFunction get_dist_func() override { return distance_; }
  void* get_dist_func_param() override { return &shape_; }

 private:
  size_t row_bytes_;
  DistanceFunction distance_;
  DistanceShape shape_;
};

std::unique_ptr<Graph> LoadOrBuild(const Workload& workload, const std::string& name,
                                   hnswlib::SpaceInterface<float>& space) {
  const std::filesystem::path graph_file = workload.folder / (name + ".hnsw");
  // Written last, so it marks the graph's file as complete.
  const std::filesystem::path seconds_file = workload.folder / (name + ".seconds");
  std::unique_ptr<Graph> graph;
  double seconds = 0;
  if (std::ifstream(seconds_file) >> seconds && std::filesystem::exists(graph_file)) {
    graph = std::make_unique<Graph>(&space, graph_file.string());
    graph->num_deleted_ = 0;  // hnswlib 0.6.2 leaves it unset when loading.
  } else {
    std::filesystem::remove(seconds_file);
    graph = std::make_unique<Graph>(&space, workload.base.rows, kRivalLinks, kRivalBuildWidth);
    const double start = CpuSeconds();
    for (size_t row = 0; row < workload.base.rows; ++row) graph->addPoint(workload.base.Row(row), row);
    seconds = CpuSeconds() - start;
    std::filesystem::remove(graph_file);
    graph->saveIndex(graph_file.string());
    std::ofstream(seconds_file) << seconds << '\n';
  }
  PrintFigure(name + " build seconds", seconds);
  return graph;
}

Trial SearchAt(const Workload& workload, Graph& graph, size_t ef, std::optional<size_t> fetch_divisor) {
  const bool rerank = fetch_divisor.has_value();
  const size_t fetch = rerank ? std::max(workload.limit, ef / *fetch_divisor) : workload.limit;
  const auto search = [&workload, &graph, ef, fetch, rerank](size_t query) {
    const void* target = workload.queries.Row(query);
    graph.setEf(ef);
    Hits hits;
    for (auto heap = graph.searchKnn(target, fetch); !heap.empty(); heap.pop()) {
      const auto [found, row] = heap.top();
      // The graph's copy of the row is the one in cache. After a serial build, labels equal internal ids.
      Offer(hits, workload.limit, rerank ? workload.Trimmed(query, graph.getDataByInternalId(row)) : found, row);
    }
    return hits;
  };
  return {.setting = fmt::format("ef={} fetch={}", ef, fetch), .run = OneAtATime(QueriesAtWidth(workload, ef), search)};
}

void MeasureInSpace(const Workload& workload, const Judge& judge, const GraphRival& rival,
                    hnswlib::SpaceInterface<float>& space, BestRates* best) {
  const std::unique_ptr<Graph> graph = LoadOrBuild(workload, rival.name, space);
  if (best == nullptr) return;
  const auto sweep = [&](std::optional<size_t> fetch_divisor) {
    const auto trial = [&](size_t ef) { return SearchAt(workload, *graph, ef, fetch_divisor); };
    const Widths widths{.first = workload.limit, .last = workload.base.rows / 4, .trial = trial};
    Sweep(judge, rival.name, widths, *best);
  };
  if (rival.fetch_divisors.empty()) sweep(std::nullopt);
  for (const size_t divisor : rival.fetch_divisors) sweep(divisor);
}

}  // namespace

void MeasureGraph(const Workload& workload, const Judge& judge, const GraphRival& rival, BestRates* best) {
  Space space(workload, rival.distance);
  MeasureInSpace(workload, judge, rival, space, best);
}

void MeasureStockGraph(const Workload& workload, const Judge& judge, BestRates* best) {
  const GraphRival rival{.name = "hnswlib", .distance = ReferenceDistance(DistanceForm::kPlain, workload.base.type, 2)};
  MeasureGraph(workload, judge, rival, best);
  if (workload.base.type != ElementType::kFloat32) return;
  hnswlib::L2Space space(workload.base.dimension);
  MeasureInSpace(workload, judge, rival, space, best);
}

}  // namespace robustnn::bench
