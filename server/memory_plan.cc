#include "server/memory_plan.h"

#include <malloc.h>

#include <algorithm>

#include "core/collection/limits.h"

namespace robustnn::server {

MemoryPlan PlanMemory(size_t allowance, size_t shards) {
  // The engine's share grows with the allowance, as the others reach sizes beyond which they gain nothing.
  const auto share = [&](size_t divisor, size_t most_mebibytes) {
    return std::min(allowance / divisor, most_mebibytes * kMebibyte);
  };
  MemoryPlan plan;
  plan.message = std::min(allowance / 64, limits::kMessageBytes);
  plan.queued = share(32, 256);
  plan.queue_length = std::min<size_t>(allowance / (4 * kMebibyte), 256);

  plan.overhead = 32 * kMebibyte + allowance / 16;
  plan.store = std::max(share(16, 256), 16 * kMebibyte);
  // Room for requests to go on arriving while the read and write queues are full.
  plan.transport = 3 * plan.queued;
  plan.reads = share(16, 2048);
  plan.writes = share(8, 2048);
  plan.jobs = 3 * plan.message;
  if (shards == 1) plan.relays = 4 * kMebibyte;
  if (shards > 1) {
    plan.transport += plan.queued;
    plan.relays = plan.reads;
    plan.shard_changes = plan.jobs;
  }
  plan.engine = allowance - plan.overhead - plan.store - plan.transport - plan.reads - plan.writes - plan.jobs -
                plan.relays - plan.shard_changes;
  return plan;
}

void TuneAllocator(size_t threads) {
  // The default is eight arenas for each of the host's cores. Hundreds of threads take turns at the
  // gates, so every arena would come to hold its own peak.
  mallopt(M_ARENA_MAX, static_cast<int>(threads) + 2);
  // Left alone, these two rise to 32 and 64 MiB after one large request, and freed buffers stay resident.
  mallopt(M_MMAP_THRESHOLD, kMebibyte);
  mallopt(M_TRIM_THRESHOLD, 2 * kMebibyte);
}

}  // namespace robustnn::server
