#include "core/index/graph_builder.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/distance/capped_kernels.h"
#include "core/index/hnswlib.h"
#include "core/index/insertion_order.h"

namespace robustnn {
namespace {

class CappedSpace : public hnswlib::SpaceInterface<float> {
 public:
  CappedSpace(size_t stride, const GraphSettings& settings)
      : kernel_(ChooseCappedPairKernel(TermFor(settings.p, settings.cap), stride)),
        stride_(stride),
        cap_(settings.cap) {}

  size_t get_data_size() override { return stride_; }
  hnswlib::DISTFUNC<float> get_dist_func() override { return Distance; }
  void* get_dist_func_param() override { return this; }

 private:
  static float Distance(const void* a, const void* b, const void* self) {
    const auto& space = *static_cast<const CappedSpace*>(self);
    return static_cast<float>(
        space.kernel_(static_cast<const uint8_t*>(a), static_cast<const uint8_t*>(b), space.stride_, space.cap_));
  }

  CappedPairKernel kernel_;
  size_t stride_;
  uint8_t cap_;
};

// An hnswlib index whose labels are rows.
class LibraryGraph {
 public:
  LibraryGraph(const CodeMatrix& codes, const GraphSettings& settings, const Execution& execution)
      : codes_(codes),
        settings_(settings),
        twins_(codes),
        rows_(InsertionOrder(codes, twins_, settings, execution)),
        space_(codes.stride(), settings),
        index_(&space_, rows_.size(), settings.links, settings.construction_width) {
    index_.mult_ = 1 / std::log(settings.rows_per_tower);
    AdviseHugePages(index_.data_level0_memory_, rows_.size() * index_.size_data_per_element_);
  }

  void InsertAll(const Execution& execution, BuildProgress& progress) {
    constexpr size_t kPiece = 64;
    // Parallel inserts need an entry point to exist.
    index_.addPoint(codes_.Row(rows_[0]), rows_[0]);
    execution.workers.ForEachRange(rows_.size() - 1, kPiece, [&](size_t first, size_t end) {
      if (execution.cancellation.Requested()) return;
      for (size_t i = first + 1; i <= end; ++i) index_.addPoint(codes_.Row(rows_[i]), rows_[i]);
      progress.Advance(GraphWork(end - first, settings_));
    });
    progress.Advance(GraphWork(codes_.rows() - rows_.size() + 1, settings_));
  }

  std::vector<uint32_t> Nearest(const uint8_t* code, size_t count) {
    index_.setEf(count);
    std::vector<uint32_t> rows;
    for (auto heap = index_.searchKnn(code, count); !heap.empty(); heap.pop()) rows.push_back(heap.top().second);
    return rows;
  }

  Graph Flatten() && {
    Graph graph{.twins = std::move(twins_), .degree = settings_.degree, .upper_degree = settings_.links};
    const std::vector<Graph::Tower> towers = PlaceTowers(graph);
    graph.entry = towers[index_.enterpoint_node_];
    graph.top_level = index_.maxlevel_;
    graph.links.resize(codes_.rows() * graph.degree);
    for (uint32_t row = 0; row < codes_.rows(); ++row) std::ranges::fill(graph.Links(row), row);
    for (uint32_t node = 0; node < towers.size(); ++node) {
      std::ranges::transform(List(node, 0), graph.Links(towers[node].row).begin(),
                             [&](uint32_t link) { return towers[link].row; });
      for (int level = 1; level <= index_.element_levels_[node]; ++level) CopyUpperList(towers, node, level, graph);
    }
    return graph;
  }

 private:
  std::span<const hnswlib::tableint> List(uint32_t node, int level) const {
    hnswlib::linklistsizeint* list = index_.get_linklist_at_level(node, level);
    return {list + 1, index_.getListCount(list)};
  }

  // Indexed by hnswlib's internal ids, which parallel inserts hand out in no fixed order.
  std::vector<Graph::Tower> PlaceTowers(Graph& graph) const {
    std::vector<Graph::Tower> towers(index_.cur_element_count);
    size_t size = 0;
    for (uint32_t node = 0; node < towers.size(); ++node) {
      towers[node] = {static_cast<uint32_t>(index_.getExternalLabel(node)), static_cast<uint32_t>(size)};
      size = graph.UpperListOffset(towers[node], index_.element_levels_[node] + 1);
    }
    graph.upper_links.resize(size);
    return towers;
  }

  void CopyUpperList(const std::vector<Graph::Tower>& towers, uint32_t node, int level, Graph& graph) const {
    const std::span<const hnswlib::tableint> list = List(node, level);
    uint32_t* out = &graph.upper_links[graph.UpperListOffset(towers[node], level)];
    for (size_t i = 0; i < graph.upper_degree; ++i) {
      const Graph::Tower tower = towers[i < list.size() ? list[i] : node];
      out[i] = tower.row;
      out[graph.upper_degree + i] = tower.offset;
    }
  }

  const CodeMatrix& codes_;
  GraphSettings settings_;
  Twins twins_;
  std::vector<uint32_t> rows_;
  CappedSpace space_;
  hnswlib::HierarchicalNSW<float> index_;
};

}  // namespace

Graph BuildGraph(const CodeMatrix& codes, const GraphSettings& settings, const Execution& execution,
                 BuildProgress& progress) {
  LibraryGraph library(codes, settings, execution);
  library.InsertAll(execution, progress);
  return std::move(library).Flatten();
}

LibraryAnswers SearchWithLibrary(const CodeMatrix& codes, const GraphSettings& settings, const CodeMatrix& queries,
                                 size_t count) {
  const Cancellation never;
  const Execution execution{Workers::Serial(), never};
  LibraryGraph library(codes, settings, execution);
  BuildProgress progress;
  library.InsertAll(execution, progress);
  std::vector<std::vector<uint32_t>> nearest(queries.rows());
  for (size_t query = 0; query < queries.rows(); ++query) nearest[query] = library.Nearest(queries.Row(query), count);
  return {std::move(library).Flatten(), std::move(nearest)};
}

}  // namespace robustnn
