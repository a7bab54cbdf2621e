#ifndef ROBUSTNN_CORE_STORAGE_LOG_MARK_H_
#define ROBUSTNN_CORE_STORAGE_LOG_MARK_H_

#include <cstdint>

namespace robustnn {

// A place in one history of changes. A database that is rewound or replaced uses its positions again,
// but never a token, which is random.
struct LogMark {
  // The database's identity, drawn when its tables are made. A backup keeps it.
  uint64_t database = 0;
  uint64_t position = 0;
  uint64_t token = 0;

  bool operator==(const LogMark&) const = default;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_STORAGE_LOG_MARK_H_
