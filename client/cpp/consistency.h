#ifndef ROBUSTNN_CLIENT_CPP_CONSISTENCY_H_
#define ROBUSTNN_CLIENT_CPP_CONSISTENCY_H_

#include <atomic>
#include <cstdint>

#include "client/cpp/client_options.h"
#include "google/protobuf/descriptor.h"
#include "robustnn/v1/cluster.pb.h"

namespace robustnn::client {

// Makes `state` that of an answer joined from its own and from `more`.
void MergeState(const v1::ReadState& more, v1::ReadState& state);

// What a connection demands of a cluster, and what it learns from the answers. Internal to the library, and
// thread-safe.
class Demands {
 public:
  explicit Demands(const ConsistencyOptions& options) : options_(options), position_(options.min_position) {}

  uint64_t position() const { return position_; }
  void set_position(uint64_t position) { position_ = position; }

  // For the next request.
  v1::Consistency Next() const;
  // Whether a read that asked for `demand` and found the cluster unavailable may take a stale answer instead.
  bool MaySettleForStale(const v1::Consistency& demand) const;
  // Takes in the answer to a request that asked for `demand`.
  void Learn(const v1::Consistency& demand, const v1::ReadState& state, bool is_write);

  // By the proto's idempotency level for the method that takes `request`.
  static bool IsWrite(const google::protobuf::Descriptor& request);

 private:
  const ConsistencyOptions options_;
  std::atomic<uint64_t> position_;
};

}  // namespace robustnn::client

#endif  // ROBUSTNN_CLIENT_CPP_CONSISTENCY_H_
