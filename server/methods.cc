#include "server/methods.h"

#include <algorithm>
#include <stdexcept>
#include <string>
#include <vector>

#include "core/runtime/status_macros.h"
#include "google/protobuf/descriptor.pb.h"
#include "robustnn/v1/service.grpc.pb.h"
#include "server/cluster/peers.h"
#include "server/cluster/scatter.h"

namespace robustnn::server {
namespace {

using google::protobuf::MethodDescriptor;
using google::protobuf::MethodOptions;
using google::protobuf::ServiceDescriptor;

const ServiceDescriptor& Service() {
  // Nothing else refers to the file that registers the service, so the linker would drop it.
  google::protobuf::internal::StrongReference(descriptor_table_robustnn_2fv1_2fservice_2eproto);
  return *google::protobuf::DescriptorPool::generated_pool()->FindServiceByName(v1::RobustNN::service_full_name());
}

// `collection` is the one that a write needs, or empty.
absl::Status CatchUp(const Call& call, uint64_t position, const std::string& collection) {
  const Catalog& catalog = call.catalog;
  if (!catalog.ready()) return absl::OkStatus();
  if (position > 0) RETURN_IF_ERROR(catalog.Await(position, call.cancellation));
  // Another node may just have made it. If there is no telling, what this one knows stands.
  if (!collection.empty() && absl::IsNotFound(catalog.Find(collection).status())) {
    catalog.Await(UINT64_MAX, call.cancellation).IgnoreError();
  }
  return absl::OkStatus();
}

// Runs `handle` once this node is as far as the caller demands, and says how far the answer is.
absl::Status HandleInCluster(Call call, Access access, const v1::Consistency& consistency,
                             const std::string& collection, v1::ReadState& state,
                             absl::FunctionRef<absl::Status(const Call&)> handle) {
  RETURN_IF_ERROR(CatchUp(call, consistency.min_position(), collection));
  Scatter scatter(call, consistency);
  if (call.peers->shard().count > 1) call.scatter = &scatter;
  RETURN_IF_ERROR(handle(call));
  state = access == Access::kWrite ? scatter.StateOfWrite() : scatter.StateOfRead();
  return absl::OkStatus();
}

template <typename Request, typename Response>
absl::Status HandleAnywhere(const Call& call, Access access, const Request& request, Response& response) {
  if constexpr (requires { response.state(); }) {
    if (call.peers != nullptr) {
      v1::Consistency consistency;
      std::string collection;
      if constexpr (requires { request.consistency(); }) consistency = request.consistency();
      if constexpr (requires { request.collection(); } && !requires { response.collection(); }) {
        if (access == Access::kWrite) collection = request.collection();
      }
      return HandleInCluster(call, access, consistency, collection, *response.mutable_state(),
                             [&](const Call& ready) { return Handle(ready, request, response); });
    }
  }
  return Handle(call, request, response);
}

template <typename Request, typename Response>
absl::Status Serve(const Call& call, Access access, Exchange& exchange) {
  Request request;
  RETURN_IF_ERROR(exchange.Parse(request));
  Response response;
  RETURN_IF_ERROR(HandleAnywhere(call, access, request, response));
  return exchange.Reply(response);
}

template <typename Request, typename Response>
Method Bind(const std::string& name, AdmissionGate Gates::* gate, AdmissionGate Gates::* cluster_gate = nullptr) {
  const MethodDescriptor* descriptor = Service().FindMethodByName(name);
  if (descriptor == nullptr || descriptor->input_type() != Request::descriptor() ||
      descriptor->output_type() != Response::descriptor()) {
    throw std::logic_error(name + " is not as service.proto declares it");
  }
  const bool only_reads = descriptor->options().idempotency_level() == MethodOptions::NO_SIDE_EFFECTS;
  return {descriptor, only_reads ? Access::kRead : Access::kWrite, gate, cluster_gate, &Serve<Request, Response>};
}

std::vector<Method> BindAll() {
  std::vector<Method> methods = {
      Bind<v1::CreateCollectionRequest, v1::CreateCollectionResponse>("CreateCollection", &Gates::writes),
      Bind<v1::DescribeCollectionRequest, v1::DescribeCollectionResponse>("DescribeCollection", &Gates::inspections,
                                                                          &Gates::relays),
      Bind<v1::ListCollectionsRequest, v1::ListCollectionsResponse>("ListCollections", &Gates::inspections,
                                                                    &Gates::relays),
      Bind<v1::DropCollectionRequest, v1::DropCollectionResponse>("DropCollection", &Gates::writes),
      Bind<v1::UpdateAliasesRequest, v1::UpdateAliasesResponse>("UpdateAliases", &Gates::writes),
      Bind<v1::UpsertRequest, v1::UpsertResponse>("Upsert", &Gates::writes),
      Bind<v1::UpsertRequest, v1::UpsertResponse>("UpsertStream", &Gates::writes),
      Bind<v1::PatchRequest, v1::PatchResponse>("Patch", &Gates::writes),
      Bind<v1::DeleteRequest, v1::DeleteResponse>("Delete", &Gates::writes),
      Bind<v1::GetRequest, v1::GetResponse>("Get", &Gates::reads, &Gates::relays),
      Bind<v1::CountRequest, v1::CountResponse>("Count", &Gates::reads, &Gates::relays),
      Bind<v1::ScrollRequest, v1::ScrollResponse>("Scroll", &Gates::reads, &Gates::relays),
      Bind<v1::SearchRequest, v1::SearchResponse>("Search", &Gates::reads, &Gates::relays),
      Bind<v1::SearchBatchRequest, v1::SearchBatchResponse>("SearchBatch", &Gates::reads, &Gates::relays),
      Bind<v1::TuneRequest, v1::TuneResponse>("Tune", &Gates::jobs),
      Bind<v1::RecommendRequest, v1::RecommendResponse>("Recommend", &Gates::reads, &Gates::relays),
      Bind<v1::RecommendBatchRequest, v1::RecommendBatchResponse>("RecommendBatch", &Gates::reads, &Gates::relays),
      Bind<v1::CreateSnapshotRequest, v1::CreateSnapshotResponse>("CreateSnapshot", &Gates::jobs),
      Bind<v1::ListSnapshotsRequest, v1::ListSnapshotsResponse>("ListSnapshots", &Gates::reads),
      Bind<v1::DeleteSnapshotRequest, v1::DeleteSnapshotResponse>("DeleteSnapshot", &Gates::writes),
      Bind<v1::RestoreSnapshotRequest, v1::RestoreSnapshotResponse>("RestoreSnapshot", &Gates::jobs),
      Bind<v1::DescribeServerRequest, v1::DescribeServerResponse>("DescribeServer", &Gates::inspections),
      Bind<v1::AskShardRequest, v1::AskShardResponse>("AskShard", &Gates::reads),
      Bind<v1::ChangeShardRequest, v1::ChangeShardResponse>("ChangeShard", &Gates::jobs, &Gates::shard_changes),
  };
  if (std::ssize(methods) != Service().method_count()) throw std::logic_error("a method has no handler");
  std::ranges::sort(methods, {}, [](const Method& method) { return method.descriptor->index(); });
  return methods;
}

}  // namespace

AdmissionGate Gates::* Method::GateOn(const Backend& backend) const {
  if (backend.peers == nullptr || cluster_gate == nullptr) return gate;
  // With one shard there is no other to wait for, but an inspection may still wait for the store.
  return backend.peers->shard().count > 1 || gate == &Gates::inspections ? cluster_gate : gate;
}

std::span<const Method> Methods() {
  static const std::vector<Method> methods = BindAll();
  return methods;
}

}  // namespace robustnn::server
