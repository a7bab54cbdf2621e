#include "server/gates.h"

#include <algorithm>
#include <array>
#include <cstdint>

namespace robustnn::server {
namespace {

// Writes that run together share a sync.
constexpr size_t kRunningWrites = 64;
constexpr size_t kRunningJobs = 2;
constexpr size_t kWaitingJobs = 16;
constexpr size_t kOpenStreams = 64;
constexpr size_t kFewestRunningRelays = 16;
constexpr size_t kRunningShardChanges = 8;

// A gate with no memory is not in use, and needs no threads.
AdmissionLimits IfUsed(const AdmissionLimits& limits) {
  return limits.working_bytes > 0 ? limits : AdmissionLimits{.running = 0};
}

}  // namespace

Gates::Gates(size_t threads, size_t max_queue, const MemoryPlan& plan)
    : inspections({.running = SIZE_MAX, .working_bytes = 4 * kMebibyte}),
      reads({.running = threads, .waiting = max_queue, .working_bytes = plan.reads, .waiting_bytes = plan.queued}),
      writes({.running = kRunningWrites,
              .waiting = max_queue,
              .working_bytes = plan.writes,
              .waiting_bytes = plan.queued}),
      jobs({.running = kRunningJobs,
            .waiting = std::min(max_queue, kWaitingJobs),
            .working_bytes = plan.jobs,
            .waiting_bytes = plan.message}),
      relays(IfUsed({.running = std::max(kFewestRunningRelays, 2 * threads),
                     .waiting = max_queue,
                     .working_bytes = plan.relays,
                     .waiting_bytes = plan.queued})),
      shard_changes(IfUsed({.running = kRunningShardChanges,
                            .waiting = max_queue,
                            .working_bytes = plan.shard_changes,
                            .waiting_bytes = plan.message})),
      streams({.running = kOpenStreams}) {}

size_t Gates::MostThreads() const {
  size_t threads = 0;
  for (const AdmissionGate* gate : {&reads, &writes, &jobs, &relays, &shard_changes, &streams}) {
    threads += gate->limits().running + gate->limits().waiting;
  }
  return threads;
}

bool Gates::Drain(std::chrono::milliseconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  // An open stream is not waited for: it may be idle for ever, and its next message is refused.
  streams.Close();
  const std::array working = {&relays, &reads, &writes, &jobs, &shard_changes};
  for (AdmissionGate* gate : working) {
    // The relays that were accepted have yet to read from this node's own shard.
    if (gate != &reads) gate->Close();
  }
  relays.WaitUntilIdle(deadline);
  reads.Close();
  return std::ranges::all_of(working, [&](AdmissionGate* gate) { return gate->WaitUntilIdle(deadline); });
}

}  // namespace robustnn::server
