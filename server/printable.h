#ifndef ROBUSTNN_SERVER_PRINTABLE_H_
#define ROBUSTNN_SERVER_PRINTABLE_H_

#include <cstddef>
#include <string>

#include "absl/strings/string_view.h"

namespace robustnn::server {

// Clients drop a call whose status message does not fit their 8 KiB of metadata.
inline constexpr size_t kPrintableBytes = 1024;

// Makes text that may quote a client safe for a log line or a status message: bytes outside
// printable ASCII become \xNN, and "..." replaces whatever follows about kPrintableBytes.
// Backslashes stay, so text that was already escaped is not escaped twice.
std::string Printable(absl::string_view text);

}  // namespace robustnn::server

#endif  // ROBUSTNN_SERVER_PRINTABLE_H_
