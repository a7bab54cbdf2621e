#ifndef ROBUSTNN_TESTS_BENCH_COMMAND_LINE_H_
#define ROBUSTNN_TESTS_BENCH_COMMAND_LINE_H_

#include <functional>
#include <set>
#include <span>
#include <string>

#include "absl/status/status.h"
#include "tests/bench/workload.h"

namespace robustnn::bench {

using Sections = std::set<std::string>;

// The `main` of a binary whose arguments are `FOLDER [SECTION...]`; naming no section means all
// the `usual` ones and no `extra` one. Returns the exit status.
int RunSections(std::span<char*> arguments, const Sections& usual, const Sections& extra,
                const std::function<absl::Status(const Workload&, const Sections&)>& run);

}  // namespace robustnn::bench

#endif  // ROBUSTNN_TESTS_BENCH_COMMAND_LINE_H_
