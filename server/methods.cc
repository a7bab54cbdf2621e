#include "server/methods.h"

#include <algorithm>
#include <stdexcept>
#include <string>
#include <vector>

#include "core/runtime/status_macros.h"
#include "google/protobuf/descriptor.pb.h"
#include "robustnn/v1/service.grpc.pb.h"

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

template <typename Request, typename Response>
absl::Status Serve(const Call& call, Exchange& exchange) {
  Request request;
  RETURN_IF_ERROR(exchange.Parse(request));
  Response response;
  RETURN_IF_ERROR(Handle(call, request, response));
  return exchange.Reply(response);
}

template <typename Request, typename Response>
Method Bind(const std::string& name, AdmissionGate Gates::* gate) {
  const MethodDescriptor* descriptor = Service().FindMethodByName(name);
  if (descriptor == nullptr || descriptor->input_type() != Request::descriptor() ||
      descriptor->output_type() != Response::descriptor()) {
    throw std::logic_error(name + " is not as service.proto declares it");
  }
  const bool only_reads = descriptor->options().idempotency_level() == MethodOptions::NO_SIDE_EFFECTS;
  return {descriptor, only_reads ? Access::kRead : Access::kWrite, gate, &Serve<Request, Response>};
}

std::vector<Method> BindAll() {
  std::vector<Method> methods = {
      Bind<v1::CreateCollectionRequest, v1::CreateCollectionResponse>("CreateCollection", &Gates::writes),
      Bind<v1::DescribeCollectionRequest, v1::DescribeCollectionResponse>("DescribeCollection", &Gates::inspections),
      Bind<v1::ListCollectionsRequest, v1::ListCollectionsResponse>("ListCollections", &Gates::inspections),
      Bind<v1::DropCollectionRequest, v1::DropCollectionResponse>("DropCollection", &Gates::writes),
      Bind<v1::UpdateAliasesRequest, v1::UpdateAliasesResponse>("UpdateAliases", &Gates::writes),
      Bind<v1::UpsertRequest, v1::UpsertResponse>("Upsert", &Gates::writes),
      Bind<v1::UpsertRequest, v1::UpsertResponse>("UpsertStream", &Gates::writes),
      Bind<v1::PatchRequest, v1::PatchResponse>("Patch", &Gates::writes),
      Bind<v1::DeleteRequest, v1::DeleteResponse>("Delete", &Gates::writes),
      Bind<v1::GetRequest, v1::GetResponse>("Get", &Gates::reads),
      Bind<v1::CountRequest, v1::CountResponse>("Count", &Gates::reads),
      Bind<v1::ScrollRequest, v1::ScrollResponse>("Scroll", &Gates::reads),
      Bind<v1::SearchRequest, v1::SearchResponse>("Search", &Gates::reads),
      Bind<v1::SearchBatchRequest, v1::SearchBatchResponse>("SearchBatch", &Gates::reads),
      Bind<v1::TuneRequest, v1::TuneResponse>("Tune", &Gates::jobs),
      Bind<v1::RecommendRequest, v1::RecommendResponse>("Recommend", &Gates::reads),
      Bind<v1::RecommendBatchRequest, v1::RecommendBatchResponse>("RecommendBatch", &Gates::reads),
      Bind<v1::CreateSnapshotRequest, v1::CreateSnapshotResponse>("CreateSnapshot", &Gates::jobs),
      Bind<v1::ListSnapshotsRequest, v1::ListSnapshotsResponse>("ListSnapshots", &Gates::reads),
      Bind<v1::DeleteSnapshotRequest, v1::DeleteSnapshotResponse>("DeleteSnapshot", &Gates::writes),
      Bind<v1::RestoreSnapshotRequest, v1::RestoreSnapshotResponse>("RestoreSnapshot", &Gates::jobs),
      Bind<v1::DescribeServerRequest, v1::DescribeServerResponse>("DescribeServer", &Gates::inspections),
  };
  if (std::ssize(methods) != Service().method_count()) throw std::logic_error("a method has no handler");
  std::ranges::sort(methods, {}, [](const Method& method) { return method.descriptor->index(); });
  return methods;
}

}  // namespace

std::span<const Method> Methods() {
  static const std::vector<Method> methods = BindAll();
  return methods;
}

}  // namespace robustnn::server
