#ifndef ROBUSTNN_SERVER_HTTP_JSON_EXCHANGE_H_
#define ROBUSTNN_SERVER_HTTP_JSON_EXCHANGE_H_

#include <cstddef>
#include <string>
#include <utility>

#include "server/exchange.h"

namespace robustnn::server {

// A request and its reply in protobuf's JSON mapping. An empty request stands for {}.
class JsonExchange final : public Exchange {
 public:
  explicit JsonExchange(std::string request) : request_(std::move(request)) {}

  size_t request_bytes() const override { return request_.size(); }
  absl::StatusOr<size_t> Weigh(const google::protobuf::Descriptor& type, size_t enough) override;
  absl::Status Parse(google::protobuf::Message& request) override;
  absl::Status Reply(const google::protobuf::Message& response) override;

  std::string TakeReply() { return std::move(reply_); }

 private:
  std::string request_;
  std::string reply_;
};

// {"code": "NOT_FOUND", "message": "..."}
std::string ErrorJson(const absl::Status& status);
unsigned HttpStatusOf(const absl::Status& status);

}  // namespace robustnn::server

#endif  // ROBUSTNN_SERVER_HTTP_JSON_EXCHANGE_H_
