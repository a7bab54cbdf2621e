#include "server/state_collector.h"

#include <unistd.h>

#include <cstdint>
#include <fstream>
#include <span>
#include <string>
#include <utility>

#include "core/collection/collection.h"

namespace robustnn::server {
namespace {

using prometheus::ClientMetric;
using prometheus::MetricFamily;
using prometheus::MetricType;

size_t ResidentBytes() {
  size_t mapped_pages = 0;
  size_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  return resident_pages * static_cast<size_t>(sysconf(_SC_PAGESIZE));
}

MetricFamily ServerGauge(const char* name, const char* help, size_t value) {
  return {name, help, MetricType::Gauge, {ClientMetric{.gauge = {static_cast<double>(value)}}}};
}

template <typename Number>
MetricFamily CollectionGauge(const char* name, const char* help, std::span<const CollectionInfo> collections,
                             Number CollectionInfo::* field) {
  MetricFamily family{name, help, MetricType::Gauge};
  for (const CollectionInfo& info : collections) {
    family.metric.push_back({.label = {{"collection", info.name}}, .gauge = {static_cast<double>(info.*field)}});
  }
  return family;
}

MetricFamily DistanceEvaluations(std::span<const CollectionInfo> collections) {
  MetricFamily family{"robustnn_distance_evaluations_total", "Distances computed for searches.", MetricType::Counter};
  for (const CollectionInfo& info : collections) {
    const auto add = [&](const char* kind, uint64_t count) {
      family.metric.push_back(
          {.label = {{"collection", info.name}, {"kind", kind}}, .counter = {static_cast<double>(count)}});
    };
    add("embedding", info.evaluations.embedding);
    add("capped", info.evaluations.capped);
    add("exact", info.evaluations.exact);
  }
  return family;
}

}  // namespace

std::vector<MetricFamily> StateCollector::Collect() const {
  std::vector<CollectionInfo> collections;
  for (const auto& collection : catalog_.List()) collections.push_back(collection->Describe());
  const AdmissionGate::Load load = gate_.load();
  return {
      ServerGauge("robustnn_queue_depth", "Calls waiting for their turn.", load.waiting),
      ServerGauge("robustnn_running_calls", "Calls that passed the queue and are running.", load.running),
      ServerGauge("robustnn_resident_memory_bytes", "Resident memory of the process.", ResidentBytes()),
      CollectionGauge("robustnn_points", "Points stored.", collections, &CollectionInfo::points),
      CollectionGauge("robustnn_indexed_points", "Points inside an index.", collections,
                      &CollectionInfo::indexed_points),
      CollectionGauge("robustnn_embeddings", "Embeddings over all segments.", collections, &CollectionInfo::embeddings),
      CollectionGauge("robustnn_memory_bytes", "Memory held by vectors, ids and indices.", collections,
                      &CollectionInfo::memory_bytes),
      CollectionGauge("robustnn_indexing_progress", "The share of the index build that is done; 1 when there is none.",
                      collections, &CollectionInfo::indexing_progress),
      DistanceEvaluations(collections),
  };
}

}  // namespace robustnn::server
