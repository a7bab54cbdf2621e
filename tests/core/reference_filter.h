#ifndef ROBUSTNN_TESTS_CORE_REFERENCE_FILTER_H_
#define ROBUSTNN_TESTS_CORE_REFERENCE_FILTER_H_

#include <string>

#include "core/records/filter.h"
#include "tests/core/properties.h"

// Filters, written to be read rather than to be fast.
namespace robustnn::testing {

// Exact for numbers that a double holds.
bool ReferenceMatches(const Filter& filter, const std::string& id, const Payload& payload);

// Both draw from the same few fields and values, so that conditions often hold. Ids are numbers below `ids`.
Payload AnyPayload(Random& random);
Filter AnyFilter(Random& random, size_t ids, int depth = 3);

}  // namespace robustnn::testing

#endif  // ROBUSTNN_TESTS_CORE_REFERENCE_FILTER_H_
