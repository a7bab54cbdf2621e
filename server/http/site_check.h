#ifndef ROBUSTNN_SERVER_HTTP_SITE_CHECK_H_
#define ROBUSTNN_SERVER_HTTP_SITE_CHECK_H_

#include <span>
#include <string>
#include <string_view>

#include "absl/status/status.h"

// Keeps another site's page from using a browser to reach the server. The arguments are headers, each
// empty if it is absent.
namespace robustnn::server {

// A site can point its own name at this server's address, so `host` must be an address, localhost or
// one of `names`. A browser says which page made it call, and that must be one of this server's.
absl::Status CheckSite(std::string_view host, std::string_view origin, std::span<const std::string> names);

// A browser asks the server first before it sends JSON for another site, and this one never agrees.
absl::Status CheckIsJson(std::string_view content_type);

}  // namespace robustnn::server

#endif  // ROBUSTNN_SERVER_HTTP_SITE_CHECK_H_
