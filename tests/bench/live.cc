// robustnn's engine on a store on disk, in process, on every core. The collection holds a quarter of the
// workload's points, and the rest replace them. Recall is against its own exact search.
//
//   filters   searches under filters of several shares, spread evenly and gathered in one region
//   trickle   searches at full speed beside 200 upserts a second, for as long as a quarter takes to replace
//   replaced  searches while everything is replaced three times, as fast as the engine allows

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <numeric>
#include <random>
#include <thread>

#include "absl/cleanup/cleanup.h"
#include "core/runtime/status_macros.h"
#include "core/storage/rocks_store.h"
#include "tests/bench/command_line.h"
#include "tests/bench/engine.h"
#include "tests/bench/measure.h"

namespace robustnn::bench {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr size_t kBatchPoints = 500;
constexpr size_t kUpsertsPerSecond = 200;
constexpr size_t kWindows = 12;

class LiveCollection {
 public:
  LiveCollection(const Workload& workload, Collection& collection)
      : workload_(workload),
        collection_(collection),
        points_(workload.base.rows / 4),
        options_{.limit = static_cast<uint32_t>(workload.limit)},
        window_(static_cast<double>(points_) / 4 / kUpsertsPerSecond / kWindows) {}

  void Load() {
    // A point's rank by distance from the first one makes filters that gather in one region.
    std::vector<size_t> order(points_);
    std::vector<float> distances(points_);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::transform(order, distances.begin(),
                           [&](size_t row) { return workload_.Trimmed(0, workload_.base.Row(row)); });
    std::ranges::sort(order, {}, [&](size_t row) { return distances[row]; });
    std::vector<Payload> payloads(points_);
    for (size_t rank = 0; rank < points_; ++rank) {
      payloads[order[rank]] = {{"gathered", static_cast<int64_t>(rank)}, {"spread", static_cast<int64_t>(order[rank])}};
    }
    Write(0, points_, payloads);
    collection_.WaitUntilIndexed();
    settled_rate_ = Rate(options_, window_);
    PrintFigure("points", static_cast<double>(points_));
    Print("settled", settled_rate_, Recall(options_));
  }

  void MeasureFilters() const {
    for (const char* field : {"spread", "gathered"}) {
      for (const double percent : {0.1, 1.0, 10.0, 50.0}) {
        SearchOptions options = options_;
        options.filter = {Filter::Range{field, {}, {{percent / 100 * static_cast<double>(points_), false}}}};
        Print(fmt::format("filter, {}% {}", percent, field), Rate(options, window_ / 5), Recall(options));
      }
    }
  }

  void MeasureTrickle() {
    const std::jthread writer([&](const std::stop_token& stop) {
      std::mt19937_64 random(points_);
      for (auto turn = Clock::now(); !stop.stop_requested();
           turn += std::chrono::microseconds(1'000'000 / kUpsertsPerSecond)) {
        std::this_thread::sleep_until(turn);
        Write(random() % points_, 1);
      }
    });
    const auto start = Clock::now();
    const size_t written_before = written_;
    std::vector<double> rates(kWindows);
    double recall = 1;
    for (double& rate : rates) {
      rate = Rate(options_, window_);
      recall = std::min(recall, Recall(options_));
    }
    Print("trickle, mean", std::reduce(rates.begin(), rates.end()) / kWindows, recall);
    Print("trickle, worst window", std::ranges::min(rates), recall);
    PrintFigure("trickle upserts a second",
                static_cast<double>(written_ - written_before) / Seconds(Clock::now() - start).count());
  }

  void MeasureReplacing() {
    double recall = 1;
    for (size_t batch = 0; batch * kBatchPoints < 3 * points_; ++batch) {
      const size_t first = batch * kBatchPoints % points_;
      Write(first, std::min(kBatchPoints, points_ - first));
      if (batch % 20 == 0) recall = std::min(recall, Recall(options_));
    }
    Print("just replaced", Rate(options_, window_ / 5), std::min(recall, Recall(options_)));
    collection_.WaitUntilIndexed();
    Print("replaced and indexed", Rate(options_, window_), Recall(options_));
  }

 private:
  void Print(const std::string& name, double rate, double recall) const {
    PrintSearch(name, fmt::format("{:.2f}", rate / settled_rate_), {recall, rate});
  }

  // Gives the ids from `first` on the next vectors of the workload.
  void Write(size_t first, size_t count, std::span<const Payload> payloads = {}) {
    std::vector<std::string> ids(count);
    std::ranges::generate(ids, [&] { return std::to_string(first++); });
    const size_t row = std::min(written_.fetch_add(count) % workload_.base.rows, workload_.base.rows - count);
    const absl::Status status =
        collection_.Upsert(std::move(ids), workload_.base.View().Rows(row, count), payloads).status();
    if (!status.ok()) throw std::runtime_error(status.ToString());
  }

  SearchResult Search(size_t query, const SearchOptions& options) const {
    return SearchOrThrow(collection_, workload_.queries.View().Rows(query % workload_.queries.rows, 1), options)
        .front();
  }

  // Queries a second by the clock, from one thread on each core.
  double Rate(const SearchOptions& options, Seconds length) const {
    std::atomic<size_t> done = 0;
    const auto end = Clock::now() + length;
    std::vector<std::jthread> threads(std::thread::hardware_concurrency());
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        while (Clock::now() < end) Search(done++, options);
      });
    }
    threads.clear();
    return static_cast<double>(done) / length.count();
  }

  double Recall(const SearchOptions& options) const {
    SearchOptions exact = options;
    exact.exact = true;
    const std::vector<SearchResult> truths = SearchOrThrow(collection_, workload_.queries.View(), exact);
    double right = 0;
    double wanted = 0;
    for (size_t query = 0; query < truths.size(); ++query) {
      const std::vector<Neighbor>& truth = truths[query].neighbors;
      for (const Neighbor& found : Search(query, options).neighbors)
        right += found.distance <= truth.back().distance ? 1 : 0;
      wanted += static_cast<double>(truth.size());
    }
    return right / wanted;
  }

  const Workload& workload_;
  Collection& collection_;
  const size_t points_;
  const SearchOptions options_;
  const Seconds window_;
  std::atomic<size_t> written_ = 0;
  double settled_rate_ = 0;
};

absl::Status MeasureLive(const Workload& workload, const Sections& sections) {
  const std::filesystem::path folder = workload.folder / "live-data";
  std::filesystem::remove_all(folder);
  const absl::Cleanup remove = [&] { std::filesystem::remove_all(folder); };
  ASSIGN_OR_RETURN(std::unique_ptr<Store> store, OpenRocksStore({.folder = folder / "store"}));
  Catalog catalog({.threads = std::thread::hardware_concurrency(), .index_folder = folder / "indexes"},
                  std::move(store));
  RETURN_IF_ERROR(catalog.Load());
  ASSIGN_OR_RETURN(const auto collection, catalog.Create("live", SettingsOf(workload)));
  LiveCollection live(workload, *collection);
  live.Load();
  if (sections.contains("filters")) live.MeasureFilters();
  if (sections.contains("trickle")) live.MeasureTrickle();
  if (sections.contains("replaced")) live.MeasureReplacing();
  return absl::OkStatus();
}

}  // namespace
}  // namespace robustnn::bench

int main(int argc, char** argv) {
  return robustnn::bench::RunSections({argv, argv + argc}, {"filters", "trickle", "replaced"}, {},
                                      robustnn::bench::MeasureLive);
}
