#include "server/listen_address.h"

#include <netdb.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <limits>
#include <memory>
#include <system_error>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "core/runtime/status_macros.h"
#include "fmt/core.h"

namespace robustnn::server {
namespace {

using AddressList = std::unique_ptr<addrinfo, decltype(&freeaddrinfo)>;

absl::StatusOr<AddressList> LookUp(const std::string& host, uint16_t port) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* list = nullptr;
  if (const int error = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &list); error != 0) {
    return absl::InvalidArgumentError(fmt::format("cannot resolve '{}': {}", host, gai_strerror(error)));
  }
  return AddressList(list, &freeaddrinfo);
}

const addrinfo& PreferIpv4(const AddressList& list) {
  for (const addrinfo* entry = list.get(); entry != nullptr; entry = entry->ai_next) {
    if (entry->ai_family == AF_INET) return *entry;
  }
  return *list;
}

std::string NumericHost(const addrinfo& entry) {
  std::array<char, NI_MAXHOST> host{};
  getnameinfo(entry.ai_addr, entry.ai_addrlen, host.data(), host.size(), nullptr, 0, NI_NUMERICHOST);
  return host.data();
}

}  // namespace

std::string ListenAddress::ToString() const {
  return IsIpv6() ? fmt::format("[{}]:{}", host, port) : fmt::format("{}:{}", host, port);
}

absl::StatusOr<ListenAddress> ResolveListenAddress(const std::string& text) {
  const size_t colon = text.rfind(':');
  const bool port_alone = colon == std::string::npos;
  std::string host = port_alone ? "" : text.substr(0, colon);
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  uint32_t number = 0;
  if (!absl::SimpleAtoi(port_alone ? text : text.substr(colon + 1), &number) ||
      number > std::numeric_limits<uint16_t>::max() || (!bracketed && absl::StrContains(host, ':'))) {
    return absl::InvalidArgumentError(
        fmt::format("'{}' is not HOST:PORT, [IPV6]:PORT or PORT, with a port from 0 to 65535", text));
  }
  if (bracketed) host = host.substr(1, host.size() - 2);
  const auto port = static_cast<uint16_t>(number);
  ASSIGN_OR_RETURN(const AddressList list, LookUp(host.empty() ? "127.0.0.1" : host, port));
  return ListenAddress{.host = NumericHost(PreferIpv4(list)), .port = port};
}

absl::StatusOr<int> Bind(const ListenAddress& address) {
  ASSIGN_OR_RETURN(const AddressList list, LookUp(address.host, address.port));
  const int bound = socket(list->ai_family, list->ai_socktype | SOCK_CLOEXEC, 0);
  // So that the closed connections of a previous run do not count.
  const int enabled = 1;
  if (bound >= 0 && setsockopt(bound, SOL_SOCKET, SO_REUSEADDR, &enabled, sizeof(enabled)) == 0 &&
      bind(bound, list->ai_addr, list->ai_addrlen) == 0) {
    return bound;
  }
  const std::string cause = std::generic_category().message(errno);
  if (bound >= 0) close(bound);
  return absl::UnavailableError(fmt::format("cannot listen on {}: {}", address.ToString(), cause));
}

absl::Status CheckBindable(const ListenAddress& address) {
  ASSIGN_OR_RETURN(const int bound, Bind(address));
  close(bound);
  return absl::OkStatus();
}

}  // namespace robustnn::server
