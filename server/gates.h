#ifndef ROBUSTNN_SERVER_GATES_H_
#define ROBUSTNN_SERVER_GATES_H_

#include <chrono>
#include <cstddef>

#include "server/admission_gate.h"
#include "server/memory_plan.h"

namespace robustnn::server {

// One gate for each kind of call, so that no kind can starve another. Thread-safe.
struct Gates {
  // `threads` reads run at once, and `max_queue` reads and as many writes may wait.
  Gates(size_t threads, size_t max_queue, const MemoryPlan& plan);

  // The threads that calls may hold while they wait or run.
  size_t MostThreads() const;

  // Refuses all but inspections from now on. Returns whether the calls already accepted finished in time.
  bool Drain(std::chrono::milliseconds patience);

  // Calls that never block, and so are answered while the queues are full.
  AdmissionGate inspections;
  // Calls that keep a processor busy.
  AdmissionGate reads;
  // Calls that mostly wait for the disk, or for indexing to catch up.
  AdmissionGate writes;
  // Calls that may take minutes.
  AdmissionGate jobs;
  // In a cluster, reads that wait for other shards. Were they to hold the places of reads, two nodes could each
  // wait for the other.
  AdmissionGate relays;
  // Likewise apart, what the writes and jobs of other nodes ask of this one.
  AdmissionGate shard_changes;
  // A place for each open stream. Its messages pass another gate, one by one.
  AdmissionGate streams;
};

}  // namespace robustnn::server

#endif  // ROBUSTNN_SERVER_GATES_H_
