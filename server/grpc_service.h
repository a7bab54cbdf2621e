#ifndef ROBUSTNN_SERVER_GRPC_SERVICE_H_
#define ROBUSTNN_SERVER_GRPC_SERVICE_H_

#include <string>

#include "core/collection/catalog.h"
#include "grpcpp/server_context.h"
#include "grpcpp/support/server_callback.h"
#include "grpcpp/support/status.h"
#include "prometheus/registry.h"
#include "robustnn/v1/service.grpc.pb.h"
#include "server/admission_gate.h"
#include "server/call_runner.h"
#include "server/caller_watch.h"
#include "server/handlers.h"

namespace robustnn::server {

// Binds the handlers to gRPC's synchronous API, where a call runs on the thread that received it.
// A burst can use up those threads, so the two methods that only look use the callback API, as
// health does. They must not block.
class GrpcService final : public v1::RobustNN::WithCallbackMethod_DescribeCollection<
                              v1::RobustNN::WithCallbackMethod_ListCollections<v1::RobustNN::Service>> {
 public:
  // All three must outlive the service.
  GrpcService(Catalog& catalog, AdmissionGate& gate, prometheus::Registry& registry)
      : catalog_(catalog),
        create_("CreateCollection", /*gate=*/nullptr, registry),
        describe_("DescribeCollection", /*gate=*/nullptr, registry),
        list_("ListCollections", /*gate=*/nullptr, registry),
        drop_("DropCollection", /*gate=*/nullptr, registry),
        add_("AddPoints", &gate, registry),
        search_("Search", &gate, registry),
        search_batch_("SearchBatch", &gate, registry),
        tune_("Tune", &gate, registry) {}

  grpc::Status CreateCollection(grpc::ServerContext* context, const v1::CreateCollectionRequest* request,
                                v1::CreateCollectionResponse* response) override {
    return Serve(create_, *context, *request, *response);
  }
  grpc::ServerUnaryReactor* DescribeCollection(grpc::CallbackServerContext* context,
                                               const v1::DescribeCollectionRequest* request,
                                               v1::DescribeCollectionResponse* response) override {
    return Finish(*context, Serve(describe_, *context, *request, *response));
  }
  grpc::ServerUnaryReactor* ListCollections(grpc::CallbackServerContext* context,
                                            const v1::ListCollectionsRequest* request,
                                            v1::ListCollectionsResponse* response) override {
    return Finish(*context, Serve(list_, *context, *request, *response));
  }
  grpc::Status DropCollection(grpc::ServerContext* context, const v1::DropCollectionRequest* request,
                              v1::DropCollectionResponse* response) override {
    return Serve(drop_, *context, *request, *response);
  }
  grpc::Status AddPoints(grpc::ServerContext* context, const v1::AddPointsRequest* request,
                         v1::AddPointsResponse* response) override {
    return Serve(add_, *context, *request, *response);
  }
  grpc::Status Search(grpc::ServerContext* context, const v1::SearchRequest* request,
                      v1::SearchResponse* response) override {
    return Serve(search_, *context, *request, *response);
  }
  grpc::Status SearchBatch(grpc::ServerContext* context, const v1::SearchBatchRequest* request,
                           v1::SearchBatchResponse* response) override {
    return Serve(search_batch_, *context, *request, *response);
  }
  grpc::Status Tune(grpc::ServerContext* context, const v1::TuneRequest* request, v1::TuneResponse* response) override {
    return Serve(tune_, *context, *request, *response);
  }

 private:
  static grpc::ServerUnaryReactor* Finish(grpc::CallbackServerContext& context, const grpc::Status& status) {
    grpc::ServerUnaryReactor* reactor = context.DefaultReactor();
    reactor->Finish(status);
    return reactor;
  }

  template <typename Request, typename Response>
  grpc::Status Serve(CallRunner& runner, const grpc::ServerContextBase& context, const Request& request,
                     Response& response) {
    CallerWatch caller(context.deadline(), [&context] { return context.IsCancelled(); });
    const absl::Status status = runner.Run(request.ByteSizeLong(), caller, [&](const Cancellation& cancellation) {
      return Handle({.catalog = catalog_, .cancellation = cancellation}, request, response);
    });
    // Abseil's codes are gRPC's, number for number.
    return {static_cast<grpc::StatusCode>(status.code()), std::string(status.message())};
  }

  Catalog& catalog_;
  CallRunner create_;
  CallRunner describe_;
  CallRunner list_;
  CallRunner drop_;
  CallRunner add_;
  CallRunner search_;
  CallRunner search_batch_;
  CallRunner tune_;
};

}  // namespace robustnn::server

#endif  // ROBUSTNN_SERVER_GRPC_SERVICE_H_
