#include "core/index/saved_index.h"

#include <cereal/archives/binary.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/vector.hpp>
#include <utility>

namespace robustnn {

// NOLINTBEGIN(readability-identifier-naming): the name that cereal looks for.
void serialize(auto& archive, Graph& graph) {
  archive(graph.twins, graph.degree, graph.links, graph.upper_degree, graph.upper_links, graph.entry.row,
          graph.entry.offset, graph.top_level);
}

void serialize(auto& archive, Embedding& embedding) {
  archive(embedding.coordinates, embedding.codes, embedding.graph);
}

void serialize(auto& archive, SegmentIndex& index) {
  archive(index.seed, index.p, index.cap, index.embeddings, index.whole);
}

void serialize(auto& archive, Effort& effort) {
  archive(effort.embeddings, effort.embedding_width, effort.walk_width, effort.walk_margin, effort.stop_distance);
}

void serialize(auto& archive, MeasuredPlan& measured) {
  archive(measured.plan.effort, measured.plan.scan, measured.plan.most_missing, measured.recall,
          measured.assured_recall, measured.seconds, measured.scanned);
}

void serialize(auto& archive, Calibration& calibration) {
  archive(calibration.limit, calibration.plans, calibration.scan_seconds, calibration.shared_scan_seconds,
          calibration.tuning, calibration.drifted);
}
// NOLINTEND(readability-identifier-naming)

namespace {

// Raise it whenever the layout, or the meaning of a code, a graph or a plan, changes. Saved indexes
// with another are built again.
constexpr uint32_t kIndexVersion = 2;

bool IsCurrent(cereal::BinaryInputArchive& archive) {
  uint32_t version = 0;
  archive(version);
  return version == kIndexVersion;
}

}  // namespace

void WriteIndex(const Segment& segment, std::ostream& out) {
  cereal::BinaryOutputArchive archive(out);
  const PointSet& points = *segment.points;
  archive(kIndexVersion, points.ids().all(), points.codebook(), points.codes(), *segment.index, segment.measured);
}

void WriteCalibrations(const std::vector<Calibration>& calibrations, std::ostream& out) {
  cereal::BinaryOutputArchive archive(out);
  archive(kIndexVersion, calibrations);
}

std::optional<SavedIndex> ReadIndex(std::istream& in) {
  cereal::BinaryInputArchive archive(in);
  if (!IsCurrent(archive)) return std::nullopt;
  std::vector<std::string> ids;
  Coding coding;
  SegmentIndex index;
  std::vector<Calibration> measured;
  archive(ids, coding.codebook, coding.codes, index, measured);
  return SavedIndex{Refill(std::move(ids), std::move(coding)), std::move(index), std::move(measured)};
}

std::vector<Calibration> ReadCalibrations(std::istream& in) {
  cereal::BinaryInputArchive archive(in);
  std::vector<Calibration> calibrations;
  if (IsCurrent(archive)) archive(calibrations);
  return calibrations;
}

}  // namespace robustnn
