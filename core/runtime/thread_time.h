#ifndef ROBUSTNN_CORE_RUNTIME_THREAD_TIME_H_
#define ROBUSTNN_CORE_RUNTIME_THREAD_TIME_H_

#include <ctime>

namespace robustnn {

// The calling thread's time on the processor, which other work disturbs far less than the wall clock.
inline double ThreadSeconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + (1e-9 * static_cast<double>(now.tv_nsec));
}

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_RUNTIME_THREAD_TIME_H_
