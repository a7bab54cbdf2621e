#ifndef ROBUSTNN_SERVER_MEMORY_PLAN_H_
#define ROBUSTNN_SERVER_MEMORY_PLAN_H_

#include <cstddef>

namespace robustnn::server {

inline constexpr size_t kMebibyte = size_t{1} << 20;
inline constexpr size_t kSmallestAllowance = 128 * kMebibyte;

// How the memory that the whole process may use is divided, in bytes. docs/server.md tabulates it.
struct MemoryPlan {
  // These add up to the allowance.
  size_t overhead = 0;   // Code, stacks, each thread's search scratch and what the allocator keeps.
  size_t store = 0;      // Its write buffers and caches.
  size_t transport = 0;  // Connections, and requests from their first byte until they are parsed.
  size_t reads = 0;      // What the running calls of each gate allocate.
  size_t writes = 0;
  size_t jobs = 0;
  size_t relays = 0;
  size_t shard_changes = 0;
  size_t engine = 0;  // The collections, and the room to merge them.

  // Within `transport`: the largest request, and the requests waiting at any one gate.
  size_t message = 0;
  size_t queued = 0;
  // The default for --max-queue, since each waiting call holds a thread.
  size_t queue_length = 0;
};

// `allowance` is at least kSmallestAllowance. `shards` is 0 for a server with its own store.
MemoryPlan PlanMemory(size_t allowance, size_t shards = 0);

// Makes glibc give back what a burst freed. Call it before starting any thread.
void TuneAllocator(size_t threads);

}  // namespace robustnn::server

#endif  // ROBUSTNN_SERVER_MEMORY_PLAN_H_
