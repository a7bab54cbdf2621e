#include "tests/bench/command_line.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <exception>

namespace robustnn::bench {

int RunSections(std::span<char*> arguments, const Sections& usual, const Sections& extra,
                const std::function<absl::Status(const Workload&, const Sections&)>& run) {
  Sections known = usual;
  known.insert(extra.begin(), extra.end());
  const std::span<char*> named = arguments.subspan(std::min<size_t>(2, arguments.size()));
  const Sections wanted(named.begin(), named.end());
  if (arguments.size() < 2 || !std::ranges::includes(known, wanted)) {
    fmt::print(stderr, "usage: {} FOLDER [{}]\n", arguments[0], fmt::join(known, "] ["));
    return 2;
  }
  try {
    const absl::StatusOr<Workload> workload = Workload::Load(arguments[1]);
    const absl::Status status = workload.ok() ? run(*workload, wanted.empty() ? usual : wanted) : workload.status();
    if (status.ok()) return 0;
    fmt::print(stderr, "{}\n", status.ToString());
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
  }
  return 1;
}

}  // namespace robustnn::bench
