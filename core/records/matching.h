#ifndef ROBUSTNN_CORE_RECORDS_MATCHING_H_
#define ROBUSTNN_CORE_RECORDS_MATCHING_H_

#include "core/records/filter.h"
#include "core/records/id_column.h"
#include "core/records/payload_column.h"
#include "core/records/row_set.h"
#include "core/runtime/cancellation.h"

namespace robustnn {

// The rows of one segment that match a filter, which has been checked.
RowSet MatchingRows(const Filter& filter, const IdColumn& ids, const PayloadColumn& payloads,
                    const Cancellation& cancellation);

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_RECORDS_MATCHING_H_
