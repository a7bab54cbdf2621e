#include "tests/bench/measure.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <ctime>
#include <optional>
#include <utility>
#include <vector>

namespace robustnn::bench {
namespace {

constexpr double kSteadySeconds = 0.5;

// Without this, a repeated pass would find the very rows that it needs left in cache by the last.
void EvictCaches() {
  constexpr size_t kLineBytes = 64;
  constexpr int64_t kMebibyte = 1 << 20;
  static std::vector<uint8_t> buffer(
      std::clamp<int64_t>(3 * sysconf(_SC_LEVEL3_CACHE_SIZE), 96 * kMebibyte, 512 * kMebibyte));
  volatile uint8_t* bytes = buffer.data();
  for (size_t i = 0; i < buffer.size(); i += kLineBytes) bytes[i] = bytes[i] + 1;
}

Measurement Time(const Judge& judge, const Trial& trial, double seconds) {
  const double deadline = CpuSeconds() + seconds;
  Answers answers;
  double spent = 0;
  size_t answered = 0;
  do {
    answers.clear();
    EvictCaches();
    const double start = CpuSeconds();
    answers = trial.run();
    spent += CpuSeconds() - start;
    answered += answers.size();
  } while (CpuSeconds() < deadline);
  return {.recall = judge.Recall(answers), .rate = static_cast<double>(answered) / spent};
}

void PrintLine(const std::string& line) {
  std::puts(line.c_str());
  std::fflush(stdout);
}

// `kind` is "step" for the steps of a sweep and "search" for a result.
Measurement Print(std::string_view kind, std::string_view name, std::string_view setting, Measurement measured) {
  PrintLine(fmt::format(R"({{"kind": "{}", "name": "{}", "setting": "{}", "recall": {:.6f}, "rate": {:.2f}}})", kind,
                        name, setting, measured.recall, measured.rate));
  return measured;
}

// Geometric in the rate, which falls by a steady factor from step to step.
Measurement Interpolate(Measurement below, Measurement above, double recall) {
  const double part = (recall - below.recall) / (above.recall - below.recall);
  return {.recall = recall, .rate = std::pow(below.rate, 1 - part) * std::pow(above.rate, part)};
}

}  // namespace

double CpuSeconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

double WallSeconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

std::function<Answers()> OneAtATime(size_t count, std::function<Hits(size_t)> search) {
  return [count, search = std::move(search)] {
    Answers answers(count);
    for (size_t query = 0; query < count; ++query) answers[query] = search(query);
    return answers;
  };
}

size_t QueriesAtWidth(const Workload& workload, size_t width) {
  return width < 500 ? workload.queries.rows : workload.queries.rows / 5;
}

Measurement Measure(const Judge& judge, std::string_view name, const Trial& trial) {
  return Print("search", name, trial.setting, Time(judge, trial, kSteadySeconds));
}

// Steps get one pass each, and only those that decide the result are timed at length.
void Sweep(const Judge& judge, std::string_view name, const Widths& widths, BestRates& best) {
  std::optional<Trial> previous;
  std::pair<std::string, Measurement> closest;
  size_t goal = 0;
  for (size_t width = widths.first; width <= widths.last && goal < best.size();
       width = std::max(width + 1, static_cast<size_t>(widths.growth * static_cast<double>(width)))) {
    Trial trial = widths.trial(width);
    const Measurement step = Print("step", name, trial.setting, Time(judge, trial, 0));
    for (; goal < best.size() && step.recall >= kReportedRecalls[goal]; ++goal) {
      Measurement measured = Time(judge, trial, kSteadySeconds);
      if (previous) measured = Interpolate(Time(judge, *previous, kSteadySeconds), measured, kReportedRecalls[goal]);
      Raise(best, Print("search", name, trial.setting, measured));
    }
    if (step.recall >= closest.second.recall) closest = {trial.setting, step};
    if (step.rate < best.back()) break;
    previous = std::move(trial);
  }
  if (goal < best.size()) Print("search", name, closest.first, closest.second);
}

void Raise(BestRates& best, Measurement measured) {
  for (size_t i = 0; i < best.size(); ++i) {
    if (measured.recall >= kReportedRecalls[i]) best[i] = std::max(best[i], measured.rate);
  }
}

void PrintSearch(std::string_view name, std::string_view setting, Measurement measured) {
  Print("search", name, setting, measured);
}

void PrintFigure(std::string_view name, double value) {
  PrintLine(fmt::format(R"({{"kind": "figure", "name": "{}", "value": {}}})", name, value));
}

}  // namespace robustnn::bench
