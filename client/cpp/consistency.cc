#include "client/cpp/consistency.h"

#include <algorithm>

#include "absl/algorithm/container.h"
#include "google/protobuf/descriptor.pb.h"
#include "robustnn/v1/service.grpc.pb.h"

namespace robustnn::client {

void MergeState(const v1::ReadState& more, v1::ReadState& state) {
  state.set_position(std::min(state.position(), more.position()));
  if (more.stale()) state.set_stale(true);
  auto& missing = *state.mutable_missing_shards();
  for (const uint32_t shard : more.missing_shards()) {
    if (std::ranges::count(missing, shard) == 0) missing.Add(shard);
  }
  absl::c_sort(missing);
}

v1::Consistency Demands::Next() const {
  v1::Consistency demand;
  demand.set_min_position(position_);
  demand.set_allow_partial(options_.allow_partial);
  return demand;
}

bool Demands::MaySettleForStale(const v1::Consistency& demand) const {
  return options_.latest_may_be_stale && demand.min_position() == kLatestPosition;
}

void Demands::Learn(const v1::Consistency& demand, const v1::ReadState& state, bool is_write) {
  uint64_t known = kLatestPosition;
  // A number costs later calls nothing, while the latest costs each a question to the database.
  if (demand.min_position() == kLatestPosition && !state.stale()) {
    position_.compare_exchange_strong(known, state.position());
  }
  if (is_write && options_.read_your_writes) {
    known = position_;
    while (known < state.position() && !position_.compare_exchange_weak(known, state.position())) {
    }
  }
  if (options_.on_degraded && (state.stale() || !state.missing_shards().empty())) options_.on_degraded(state);
}

bool Demands::IsWrite(const google::protobuf::Descriptor& request) {
  // Nothing else keeps the linker from leaving out the service's descriptor.
  google::protobuf::internal::StrongReference(descriptor_table_robustnn_2fv1_2fservice_2eproto);
  const auto& service = *request.file()->pool()->FindServiceByName(v1::RobustNN::service_full_name());
  for (int i = 0; i < service.method_count(); ++i) {
    const google::protobuf::MethodDescriptor& method = *service.method(i);
    if (method.input_type() != &request) continue;
    return method.options().idempotency_level() != google::protobuf::MethodOptions::NO_SIDE_EFFECTS;
  }
  return true;
}

}  // namespace robustnn::client
