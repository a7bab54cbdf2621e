#include "core/index/segment_index.h"

#include <algorithm>
#include <utility>

#include "core/index/coded_query.h"
#include "core/index/graph_builder.h"
#include "core/index/graph_codes.h"
#include "core/index/link_repair.h"
#include "core/index/probes.h"

namespace robustnn {
namespace {

constexpr GraphSettings kWhole = {.links = 16, .construction_width = 100, .degree = 40};
constexpr GraphSettings kEmbedded = {.links = 8, .construction_width = 24, .degree = 16, .rows_per_tower = 28};
constexpr size_t kIncomingLinks = 14;
// The build cap, as a multiple of the typical largest kept gap between near neighbours.
constexpr double kCapFactor = 1.5;

uint8_t BuildCap(const PointSet& points, const ResolvedDistance& distance, const Execution& execution) {
  constexpr size_t kProbes = 64;
  constexpr size_t kNeighbors = 10;
  if (distance.UsuallyDropped() == 0) return UINT8_MAX;
  Probes probes = NeighborProbes(points, distance, kProbes);
  FindTruth(points, probes, kNeighbors, execution);
  // Neighbours that agree in every kept coordinate say nothing about the size of a real gap.
  std::vector<double> cuts;
  for (const Probe& probe : probes) {
    for (const Score& score : probe.truth) {
      if (score.cut > 0) cuts.push_back(score.cut);
    }
  }
  if (cuts.empty()) return CapFor(points.codebook(), 0);
  std::ranges::sort(cuts);
  return CapFor(points.codebook(), kCapFactor * cuts[cuts.size() / 2] / points.codebook().step());
}

}  // namespace

size_t SegmentIndex::MemoryBytes() const {
  size_t bytes = whole.MemoryBytes();
  for (const Embedding& embedding : embeddings) bytes += embedding.MemoryBytes();
  return bytes;
}

size_t MostIndexBytes(size_t points, double delta) {
  // The upper levels, and the chains of twins.
  constexpr size_t kExtraBytes = 18;
  const auto graph = [](const GraphSettings& settings) { return (settings.degree * sizeof(uint32_t)) + kExtraBytes; };
  return points * (graph(kWhole) + (EmbeddingCount(points, delta) * (graph(kEmbedded) + CodeMatrix::kNarrowStride)));
}

size_t MostBuildBytes(size_t points, size_t dimension) {
  // hnswlib's links, locks and labels. It also copies the codes, which may be a copy already.
  constexpr size_t kLibraryBytes = 300;
  // The probes, each with its query and its true neighbours.
  constexpr size_t kProbes = 1500;
  const size_t probe_bytes = (16 * dimension) + 8000;
  return (points * (kLibraryBytes + (2 * CodeMatrix::StrideFor(dimension)))) + (kProbes * probe_bytes);
}

std::optional<SegmentIndex> BuildIndex(const PointSet& points, const ResolvedDistance& distance, double delta,
                                       const Execution& execution, BuildProgress& progress) {
  const std::optional<CodeMatrix> adjusted = GraphCodes(points, distance);
  const CodeMatrix& codes = adjusted ? *adjusted : points.codes();
  const uint64_t seed = points.size();
  const uint8_t cap = BuildCap(points, distance, execution);
  const auto under_cap = [&](GraphSettings settings) {
    settings.p = GraphNorm(distance);
    settings.cap = cap;
    return settings;
  };
  std::vector<std::vector<uint32_t>> samples = SampleCoordinates(codes, cap, distance, delta, seed);
  // The repair and the measurement that follow take about a third as long as the whole graph.
  progress.Start((GraphWork(codes.rows(), kWhole) * 4 / 3) + (samples.size() * GraphWork(codes.rows(), kEmbedded)));

  std::vector<Embedding> embeddings;
  for (std::vector<uint32_t>& coordinates : samples) {
    CodeMatrix projected = Project(codes, coordinates);
    Graph graph = BuildGraph(projected, under_cap(kEmbedded), execution, progress);
    if (execution.cancellation.Requested()) return std::nullopt;
    embeddings.push_back({std::move(coordinates), std::move(projected), std::move(graph)});
  }
  Graph whole = BuildGraph(codes, under_cap(kWhole), execution, progress);
  if (execution.cancellation.Requested()) return std::nullopt;
  RepairLinks(whole, codes, under_cap(kWhole), kIncomingLinks, execution);
  if (execution.cancellation.Requested()) return std::nullopt;
  return SegmentIndex{seed, GraphNorm(distance), cap, std::move(embeddings), std::move(whole)};
}

}  // namespace robustnn
