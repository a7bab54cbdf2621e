#ifndef ROBUSTNN_CORE_RUNTIME_REFUSAL_H_
#define ROBUSTNN_CORE_RUNTIME_REFUSAL_H_

#include <fmt/core.h>

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/escaping.h"

// Wording the refusal of a request.
namespace robustnn {

template <class... Arguments>
absl::Status Invalid(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  return absl::InvalidArgumentError(fmt::format(format, std::forward<Arguments>(arguments)...));
}

// Refuses NaN too.
template <class Number>
absl::Status CheckRange(std::string_view field, Number value, std::type_identity_t<Number> lowest,
                        std::type_identity_t<Number> highest) {
  if (value >= lowest && value <= highest) return absl::OkStatus();
  return Invalid("{} is {}; it must be from {} to {}", field, value, lowest, highest);
}

// A user's text as it may stand in a message: quoted, escaped and cut short.
inline std::string Quoted(std::string_view text) {
  constexpr size_t kShown = 64;
  return fmt::format("\"{}\"{}", absl::CEscape(std::string(text.substr(0, kShown))), text.size() > kShown ? "..." : "");
}

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_RUNTIME_REFUSAL_H_
