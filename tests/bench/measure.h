#ifndef ROBUSTNN_TESTS_BENCH_MEASURE_H_
#define ROBUSTNN_TESTS_BENCH_MEASURE_H_

#include <array>
#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

#include "tests/bench/judge.h"

// How ours and the rivals alike are timed. Results go to standard output as JSON lines.
namespace robustnn::bench {

inline constexpr double kWantedRecall = 0.95;
inline constexpr std::array<double, 2> kReportedRecalls = {kWantedRecall, 0.99};

// For each reported recall, the rate below which a way of searching is of no interest.
using BestRates = std::array<double, kReportedRecalls.size()>;

// Processor time of every thread of this process.
double CpuSeconds();
double WallSeconds();

// One way of searching at one setting.
struct Trial {
  std::string setting;
  // One pass over the queries.
  std::function<Answers()> run;
};

struct Measurement {
  double recall = 0;
  // Queries per CPU second.
  double rate = 0;
};

// A way of searching whose recall and cost grow with a width.
struct Widths {
  size_t first = 1;
  size_t last = 1;
  std::function<Trial(size_t width)> trial;
  double growth = 1.5;
};

// A pass that answers the first `count` queries one at a time. `search` takes a query's number.
std::function<Answers()> OneAtATime(size_t count, std::function<Hits(size_t)> search);

// How many queries to time a graph search on: wide ones are slow.
size_t QueriesAtWidth(const Workload& workload, size_t width);

// Times `trial` for half a second or one pass, whichever is longer, and prints the result as
// `name`. Every pass starts with cold caches.
Measurement Measure(const Judge& judge, std::string_view name, const Trial& trial);

// Widens step by step, and prints as `name` the rate interpolated at each reported recall, raising `best`
// to it. If the widths run out or the rate falls below `best` first, it prints the step of best recall.
void Sweep(const Judge& judge, std::string_view name, const Widths& widths, BestRates& best);

// Raises the rates of the recalls that `measured` reached.
void Raise(BestRates& best, Measurement measured);

// Prints a result that was timed some other way.
void PrintSearch(std::string_view name, std::string_view setting, Measurement measured);

// Prints a figure that is not a search's.
void PrintFigure(std::string_view name, double value);

}  // namespace robustnn::bench

#endif  // ROBUSTNN_TESTS_BENCH_MEASURE_H_
