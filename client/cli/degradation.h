#ifndef ROBUSTNN_CLIENT_CLI_DEGRADATION_H_
#define ROBUSTNN_CLIENT_CLI_DEGRADATION_H_

#include <mutex>

#include "robustnn/v1/cluster.pb.h"

namespace robustnn::cli {

// Gathers what a run's stale and partial answers lacked, to say it once. Thread-safe.
class Degradation {
 public:
  void Add(const v1::ReadState& state);
  // On standard error, if there is anything to say.
  void Report() const;

 private:
  mutable std::mutex mutex_;
  v1::ReadState all_;
};

}  // namespace robustnn::cli

#endif  // ROBUSTNN_CLIENT_CLI_DEGRADATION_H_
