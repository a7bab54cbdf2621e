#include "client/cli/load.h"

#include <sys/prctl.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <thread>

#include "client/cli/progress.h"

namespace robustnn::cli {
namespace {

using Clock = std::chrono::steady_clock;

void Count(const absl::Status& status, LoadOutcome& outcome) {
  ++(status.ok() ? outcome.answered : outcome.failed);
  if (absl::IsResourceExhausted(status)) ++outcome.refused;
  outcome.first_failure.Update(status);
}

// Runs `work` on each of `threads` threads with an outcome of its own, and adds those up.
LoadOutcome OnThreads(size_t threads, const std::function<void(LoadOutcome&)>& work) {
  std::vector<LoadOutcome> parts(threads);
  {
    std::vector<std::jthread> running;
    running.reserve(threads);
    for (LoadOutcome& part : parts) running.emplace_back(work, std::ref(part));
  }
  LoadOutcome all;
  for (const LoadOutcome& part : parts) {
    all.answered += part.answered;
    all.failed += part.failed;
    all.refused += part.refused;
    all.unsent += part.unsent;
    all.first_failure.Update(part.first_failure);
    all.latencies.insert(all.latencies.end(), part.latencies.begin(), part.latencies.end());
  }
  return all;
}

}  // namespace

LoadOutcome RunClosedLoop(const Load& load) {
  std::atomic<size_t> next = 0;
  const Clock::time_point start = Clock::now();
  LoadOutcome all = OnThreads(load.concurrency, [&](LoadOutcome& outcome) {
    while (next == 0 || SecondsSince(start) < load.seconds) Count(load.call(next++), outcome);
  });
  all.seconds = SecondsSince(start);
  return all;
}

LoadOutcome RunOnSchedule(const Load& load, double calls_per_second) {
  const size_t calls = std::max<size_t>(std::llround(load.seconds * calls_per_second), 1);
  std::atomic<size_t> next = 0;
  // Starting the threads must not make the first calls late.
  const Clock::time_point start = Clock::now() + std::chrono::milliseconds(10);
  LoadOutcome all = OnThreads(load.concurrency, [&](LoadOutcome& outcome) {
    // Linux otherwise wakes a sleeper up to 50 microseconds late, which is as long as some searches take.
    prctl(PR_SET_TIMERSLACK, 1UL);
    for (size_t call = next++; call < calls; call = next++) {
      const std::chrono::duration<double> offset(static_cast<double>(call) / calls_per_second);
      const Clock::time_point due = start + std::chrono::duration_cast<Clock::duration>(offset);
      std::this_thread::sleep_until(due);
      if (call > 0 && SecondsSince(start) > 2 * load.seconds) {
        ++outcome.unsent;
      } else {
        const absl::Status status = load.call(call);
        Count(status, outcome);
        if (!status.ok() && !absl::IsDeadlineExceeded(status)) continue;
      }
      outcome.latencies.push_back(SecondsSince(due));
    }
  });
  // The last call has an interval of its own too.
  all.seconds = std::max(SecondsSince(start), static_cast<double>(calls) / calls_per_second);
  return all;
}

}  // namespace robustnn::cli
