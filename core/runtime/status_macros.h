#ifndef ROBUSTNN_CORE_RUNTIME_STATUS_MACROS_H_
#define ROBUSTNN_CORE_RUNTIME_STATUS_MACROS_H_

#include <utility>

#include "absl/status/status.h"

// Returns from the enclosing function if `expression`, an absl::Status, is an error.
#define RETURN_IF_ERROR(expression)                                         \
  do {                                                                      \
    if (absl::Status checked = (expression); !checked.ok()) return checked; \
  } while (false)

// Assigns the value of `expression`, an absl::StatusOr, to `target`, or returns its error.
#define ASSIGN_OR_RETURN(target, expression) \
  ROBUSTNN_ASSIGN_OR_RETURN(ROBUSTNN_JOIN(status_or_, __LINE__), target, expression)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarations.
#define ROBUSTNN_ASSIGN_OR_RETURN(holder, target, expression) \
  auto holder = (expression);                                 \
  if (!holder.ok()) return holder.status();                   \
  target = *std::move(holder)
// NOLINTEND(bugprone-macro-parentheses)
#define ROBUSTNN_JOIN(left, right) ROBUSTNN_PASTE(left, right)
#define ROBUSTNN_PASTE(left, right) left##right

#endif  // ROBUSTNN_CORE_RUNTIME_STATUS_MACROS_H_
