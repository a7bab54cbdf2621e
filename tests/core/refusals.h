#ifndef ROBUSTNN_TESTS_CORE_REFUSALS_H_
#define ROBUSTNN_TESTS_CORE_REFUSALS_H_

#include <gmock/gmock.h>

#include <string>

#include "absl/status/status.h"

namespace robustnn::testing {

MATCHER_P2(Refused, code, text, "") {
  return arg.code() == code && std::string(arg.message()).find(text) != std::string::npos;
}

inline auto IsInvalid(const char* text) { return Refused(absl::StatusCode::kInvalidArgument, text); }

}  // namespace robustnn::testing

#endif  // ROBUSTNN_TESTS_CORE_REFUSALS_H_
