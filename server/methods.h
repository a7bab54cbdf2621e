#ifndef ROBUSTNN_SERVER_METHODS_H_
#define ROBUSTNN_SERVER_METHODS_H_

#include <span>

#include "absl/status/status.h"
#include "google/protobuf/descriptor.h"
#include "server/api_keys.h"
#include "server/exchange.h"
#include "server/gates.h"
#include "server/handlers.h"

namespace robustnn::server {

// All that the server knows of one method of service.proto, whatever the transport.
struct Method {
  const google::protobuf::MethodDescriptor* descriptor = nullptr;
  Access access = Access::kWrite;
  AdmissionGate Gates::* gate = nullptr;
  // Its gate in a cluster, if that is another.
  AdmissionGate Gates::* cluster_gate = nullptr;
  // Parses the request, handles it and encodes the reply. For a stream, that is one message.
  absl::Status (*serve)(const Call& call, Access access, Exchange& exchange) = nullptr;

  AdmissionGate Gates::* GateOn(const Backend& backend) const;
};

// Every method, each at its descriptor's index.
std::span<const Method> Methods();

}  // namespace robustnn::server

#endif  // ROBUSTNN_SERVER_METHODS_H_
