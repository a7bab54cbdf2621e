#ifndef ROBUSTNN_CLIENT_CPP_CONNECTION_H_
#define ROBUSTNN_CLIENT_CPP_CONNECTION_H_

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "client/cpp/client_options.h"
#include "client/cpp/consistency.h"
#include "robustnn/v1/service.grpc.pb.h"

namespace robustnn::client {

// Whether a call may be sent again when it might already have been carried out.
enum class Repeat { kSafe, kUnsafe };

// What every call shares: the channel, credentials, deadlines, retries, consistency and the wording of
// failures. Internal to the library, and thread-safe.
class Connection {
 public:
  using Service = v1::RobustNN::Stub;
  using Deadline = std::chrono::system_clock::time_point;

  // Options that cannot be used fail each call.
  explicit Connection(ClientOptions options);

  const ClientOptions& options() const { return options_; }
  Demands& demands() const { return demands_; }

  // kSafe is for the methods that the proto gives an idempotency level.
  template <typename Request, typename Response>
  absl::StatusOr<Response> Call(grpc::Status (Service::*method)(grpc::ClientContext*, const Request&, Response*),
                                const Request& request, Repeat repeat = Repeat::kSafe) const {
    Response response;
    absl::Status status = Retry(repeat, [&](Deadline deadline) {
      return Attempt(request, response, [&](const Request& sent) {
        return (service().*method)(NewContext(deadline).get(), sent, &response);
      });
    });
    if (!status.ok()) return status;
    return response;
  }

  // One attempt, since a probe wants the state now. OK if the health service says that `name` is serving.
  absl::Status CheckHealth(const std::string& name) const;

  // Runs `attempt` until it succeeds, fails in a way that waiting will not cure, or time is up.
  absl::Status Retry(Repeat repeat, const std::function<grpc::Status(Deadline)>& attempt) const;

  // For use inside an attempt.
  Service& service() const { return *service_; }
  std::unique_ptr<grpc::ClientContext> NewContext(Deadline deadline) const;

 private:
  // Has `send` fill `response`, with the demands added to the request if it has room for them.
  template <typename Request, typename Response, typename Send>
  grpc::Status Attempt(const Request& request, const Response& response, const Send& send) const {
    static const bool is_write = Demands::IsWrite(*Request::descriptor());
    grpc::Status status;
    v1::Consistency demand;
    if constexpr (requires { request.consistency(); }) {
      demand = demands_.Next();
      status = demand.ByteSizeLong() == 0 ? send(request) : send(Demanding(request, demand));
      if (status.error_code() == grpc::StatusCode::UNAVAILABLE && !is_write && demands_.MaySettleForStale(demand)) {
        demand.clear_min_position();
        // An answer that is not stale may be behind all the same, and the first failure had another cause.
        if (send(Demanding(request, demand)).ok() && response.state().stale()) status = grpc::Status::OK;
      }
    } else {
      status = send(request);
    }
    if constexpr (requires { response.state(); }) {
      if (status.ok()) demands_.Learn(demand, response.state(), is_write);
    }
    return status;
  }

  template <typename Request>
  static Request Demanding(Request request, const v1::Consistency& demand) {
    *request.mutable_consistency() = demand;
    return request;
  }

  Deadline NewDeadline() const;
  bool MayPass(const grpc::Status& failure, Repeat repeat) const;
  absl::Status Explain(const grpc::Status& status) const;

  const ClientOptions options_;
  const absl::StatusOr<std::shared_ptr<grpc::Channel>> channel_;
  const std::unique_ptr<Service> service_;
  mutable Demands demands_;
  // Until a server has been reached, a wrong address is likelier than a restart.
  mutable std::atomic<bool> reached_ = false;
};

}  // namespace robustnn::client

#endif  // ROBUSTNN_CLIENT_CPP_CONNECTION_H_
