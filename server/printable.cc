#include "server/printable.h"

#include "absl/strings/ascii.h"
#include "fmt/core.h"

namespace robustnn::server {

std::string Printable(absl::string_view text) {
  std::string printable;
  for (const char letter : text) {
    if (printable.size() >= kPrintableBytes) return printable + "...";
    const auto byte = static_cast<unsigned char>(letter);
    if (absl::ascii_isprint(byte)) {
      printable += letter;
    } else {
      printable += fmt::format("\\x{:02x}", byte);
    }
  }
  return printable;
}

}  // namespace robustnn::server
