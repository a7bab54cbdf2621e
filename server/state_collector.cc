#include "server/state_collector.h"

#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "core/collection/collection_info.h"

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

MetricFamily ServerGauge(const char* name, const char* help, double value) {
  return {name, help, MetricType::Gauge, {ClientMetric{.gauge = {value}}}};
}

// `field` is a member of CollectionInfo, or a function of it. A collection for which it is unset has no series.
template <typename Field>
MetricFamily PerCollection(MetricType type, const char* name, const char* help,
                           std::span<const CollectionInfo> collections, Field field) {
  MetricFamily family{name, help, type};
  for (const CollectionInfo& info : collections) {
    const std::optional<double> value = std::invoke(field, info);
    if (!value) continue;
    // The family's type says which of the two is read.
    family.metric.push_back({.label = {{"collection", info.name}}, .counter = {*value}, .gauge = {*value}});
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

void AddGates(const Gates& gates, std::vector<MetricFamily>& out) {
  const AdmissionGate::Load reads = gates.reads.load();
  const AdmissionGate::Load writes = gates.writes.load();
  const AdmissionGate::Load jobs = gates.jobs.load();
  out.insert(
      out.end(),
      {
          ServerGauge("robustnn_queue_depth", "Reads waiting for their turn.", reads.waiting),
          ServerGauge("robustnn_running_calls", "Reads that passed the queue and are running.", reads.running),
          ServerGauge("robustnn_write_queue_depth", "Writes waiting for their turn.", writes.waiting),
          ServerGauge("robustnn_running_writes", "Writes that passed the queue and are running.", writes.running),
          ServerGauge("robustnn_job_queue_depth", "Snapshots, restores and tunings waiting for their turn.",
                      jobs.waiting),
          ServerGauge("robustnn_running_jobs", "Snapshots, restores and tunings that are running.", jobs.running),
          ServerGauge("robustnn_open_streams", "Streams of writes that are open.", gates.streams.load().running),
      });
}

void AddCluster(const StoreProgress& progress, AdmissionGate::Load relays, std::vector<MetricFamily>& out) {
  out.insert(
      out.end(),
      {
          ServerGauge("robustnn_store_position", "The position of the last change applied.", progress.position),
          ServerGauge("robustnn_store_stale", "1 while the store is out of reach.", progress.stale ? 1 : 0),
          ServerGauge("robustnn_replica_lag_seconds", "Time since the node last knew that it had every change.",
                      progress.lag_seconds),
          ServerGauge("robustnn_replica_lag_changes", "Changes known to exist and not yet applied.",
                      std::max(progress.latest, progress.position) - progress.position),
          ServerGauge("robustnn_relay_queue_depth", "Reads waiting for their turn to ask the shards.", relays.waiting),
          ServerGauge("robustnn_running_relays", "Reads that are asking the shards.", relays.running),
      });
}

void AddCollections(std::vector<CollectionInfo> collections, std::vector<MetricFamily>& out) {
  // The counts of a damaged collection are unknown, which zeros would hide.
  const size_t damaged = std::erase_if(collections, [](const CollectionInfo& info) { return !info.damage.empty(); });
  const auto gauge = [&](const char* name, const char* help, auto field) {
    return PerCollection(MetricType::Gauge, name, help, collections, field);
  };
  const auto counter = [&](const char* name, const char* help, auto field) {
    return PerCollection(MetricType::Counter, name, help, collections, field);
  };
  out.insert(
      out.end(),
      {
          ServerGauge("robustnn_damaged_collections", "Stored collections that cannot be read.", damaged),
          gauge("robustnn_points", "Points stored.", &CollectionInfo::points),
          gauge("robustnn_indexed_points", "Points inside an index.", &CollectionInfo::indexed_points),
          gauge("robustnn_deleted_points", "Deleted or replaced points that await a merge.",
                &CollectionInfo::deleted_points),
          gauge("robustnn_segments", "Indexed segments.", &CollectionInfo::segments),
          gauge("robustnn_embeddings", "Embeddings over all segments.", &CollectionInfo::embeddings),
          gauge("robustnn_memory_bytes", "Memory held by vectors, ids and indices.", &CollectionInfo::memory_bytes),
          gauge("robustnn_indexing_progress", "The share of the index build that is done; 1 when there is none.",
                &CollectionInfo::indexing_progress),
          counter("robustnn_built_points_total", "Points indexed, once for each build that they were in.",
                  &CollectionInfo::built_points),
          counter("robustnn_slowed_seconds_total", "Time that writers waited for indexing to catch up.",
                  &CollectionInfo::slowed_seconds),
          DistanceEvaluations(collections),
          counter("robustnn_recall_checks_total", "Approximate answers checked against the exact scan.",
                  [](const CollectionInfo& info) { return info.recall.checks; }),
          counter("robustnn_recall_expected_total", "True results of the checked queries.",
                  [](const CollectionInfo& info) { return info.recall.expected; }),
          counter("robustnn_recall_found_total", "True results that the checked answers had or tied with.",
                  [](const CollectionInfo& info) { return info.recall.found; }),
          gauge("robustnn_live_recall", "Found over expected in the latest checks.",
                [](const CollectionInfo& info) { return info.recall.recent; }),
      });
}

}  // namespace

std::vector<MetricFamily> StateCollector::Collect() const {
  const MemoryUse memory = catalog_.memory();
  std::vector<MetricFamily> families = {
      ServerGauge("robustnn_ready", "1 once the stored collections are loaded.", catalog_.ready() ? 1 : 0),
      ServerGauge("robustnn_resident_memory_bytes", "Resident memory of the process.", ResidentBytes()),
      ServerGauge("robustnn_memory_budget_bytes", "The collections' share of the memory budget.", memory.budget_bytes),
      ServerGauge("robustnn_memory_needed_bytes", "What the collections take once indexed, and the room to merge.",
                  memory.needed_bytes),
  };
  AddGates(gates_, families);
  if (shared_store_) AddCluster(catalog_.progress(), gates_.relays.load(), families);
  AddCollections(catalog_.List(), families);
  return families;
}

}  // namespace robustnn::server
