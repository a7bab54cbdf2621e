#include "server/http/site_check.h"

#include <arpa/inet.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "core/runtime/refusal.h"

namespace robustnn::server {
namespace {

std::string Lower(std::string_view text) { return absl::AsciiStrToLower(std::string(text)); }

bool IsAddress(const std::string& name) {
  in6_addr parsed{};
  if (!name.starts_with('[') || !name.ends_with(']')) return inet_pton(AF_INET, name.c_str(), &parsed) == 1;
  return inet_pton(AF_INET6, name.substr(1, name.size() - 2).c_str(), &parsed) == 1;
}

std::string NameIn(std::string_view host) {
  return Lower(host.ends_with(']') ? host : host.substr(0, host.rfind(':')));
}

}  // namespace

absl::Status CheckSite(std::string_view host, std::string_view origin, std::span<const std::string> names) {
  const std::string name = NameIn(host);
  if (name.empty() || (name != "localhost" && !IsAddress(name) && std::ranges::count(names, name, NameIn) == 0)) {
    return absl::PermissionDeniedError(fmt::format(
        "the Host {} is not a name of this server; use its address, or start it with --http-host NAME", Quoted(host)));
  }
  // Either scheme, since a proxy may add TLS.
  if (origin.empty() || Lower(origin) == "http://" + Lower(host) || Lower(origin) == "https://" + Lower(host)) {
    return absl::OkStatus();
  }
  return absl::PermissionDeniedError(fmt::format("a page from {} may not call this server", Quoted(origin)));
}

absl::Status CheckIsJson(std::string_view content_type) {
  if (absl::StripAsciiWhitespace(Lower(content_type.substr(0, content_type.find(';')))) == "application/json") {
    return absl::OkStatus();
  }
  return Invalid("the Content-Type is {}; send the header Content-Type: application/json", Quoted(content_type));
}

}  // namespace robustnn::server
