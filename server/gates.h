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

  // Calls that never block, and so are answered under any load.
  AdmissionGate inspections;
  // Calls that keep a processor busy.
  AdmissionGate reads;
  // Calls that mostly wait for the disk, or for indexing to catch up.
  AdmissionGate writes;
  // Calls that may take minutes.
  AdmissionGate jobs;
  // A place for each open stream. Its messages pass another gate, one by one.
  AdmissionGate streams;
};

}  // namespace robustnn::server

#endif  // ROBUSTNN_SERVER_GATES_H_
