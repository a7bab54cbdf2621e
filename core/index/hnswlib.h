#ifndef ROBUSTNN_CORE_INDEX_HNSWLIB_H_
#define ROBUSTNN_CORE_INDEX_HNSWLIB_H_

// With its own vector code, hnswlib defines functions in its header and reads one id past the end of
// a full link list.
#define NO_MANUAL_VECTORIZATION
#include <hnswlib/hnswlib.h>  // IWYU pragma: export

#endif  // ROBUSTNN_CORE_INDEX_HNSWLIB_H_
