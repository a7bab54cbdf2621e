#ifndef ROBUSTNN_SERVER_TLS_H_
#define ROBUSTNN_SERVER_TLS_H_

#include <filesystem>
#include <memory>
#include <string>

#include "absl/status/statusor.h"

namespace grpc {
class ChannelCredentials;
class ServerCredentials;
}  // namespace grpc

namespace robustnn::server {

// PEM files. Each is empty if its flag was not given.
struct TlsFiles {
  std::filesystem::path certificate;
  std::filesystem::path key;
  // If set, every client must present a certificate that one of these signed.
  std::filesystem::path client_authorities;
  // Those that sign the certificates of other nodes, if not the system's.
  std::filesystem::path peer_authorities;

  bool enabled() const { return !certificate.empty(); }
};

// What the files hold. All are empty for plaintext.
struct TlsPem {
  std::string certificate;
  std::string key;
  std::string client_authorities;
  std::string peer_authorities;

  bool enabled() const { return !certificate.empty(); }
};

// Says what is wrong with the files, where a listener would only fail.
absl::StatusOr<TlsPem> LoadTls(const TlsFiles& files);

std::shared_ptr<grpc::ServerCredentials> GrpcCredentials(const TlsPem& pem);

// For calling other nodes, with this one's certificate.
std::shared_ptr<grpc::ChannelCredentials> PeerCredentials(const TlsPem& pem);

}  // namespace robustnn::server

#endif  // ROBUSTNN_SERVER_TLS_H_
