// The engine's columns of the matrix: each named operation on one thread, over a store on disk, one at a time and
// in batches. matrix_cases.py writes the folder. `recommend` needs a folder of ratings, and goes alone.

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "core/runtime/status_macros.h"
#include "core/sparse/ratings.h"
#include "core/storage/rocks_store.h"
#include "tests/bench/command_line.h"
#include "tests/bench/engine.h"
#include "tests/bench/measure.h"

namespace robustnn::bench {
namespace {

// These four are as in matrix_cases.py.
constexpr size_t kSearchBatch = 100;
constexpr size_t kWriteBatch = 1000;
constexpr size_t kLoadBatch = 5000;
constexpr size_t kGroups = 10;

// Does something to `count` rows from `first`.
using Call = std::function<absl::Status(size_t first, size_t count)>;

// Adds up the time that calls take.
class Tally {
 public:
  absl::Status Time(const Call& call, size_t first, size_t count) {
    const double cpu_start = CpuSeconds();
    const double start = WallSeconds();
    RETURN_IF_ERROR(call(first, count));
    seconds_ += WallSeconds() - start;
    cpu_seconds_ += CpuSeconds() - cpu_start;
    done_ += count;
    return absl::OkStatus();
  }

  double seconds() const { return seconds_; }
  size_t done() const { return done_; }

  void Print(std::string_view operation, size_t batch) const {
    const std::string cell = fmt::format("{}/{}", operation, batch == 1 ? "engine" : "engine batch");
    PrintFigure(cell + "/clock", static_cast<double>(done_) / seconds_);
    PrintFigure(cell + "/cpu", static_cast<double>(done_) / cpu_seconds_);
  }

 private:
  double seconds_ = 0;
  double cpu_seconds_ = 0;
  size_t done_ = 0;
};

struct Parameters {
  // For each cell.
  double seconds = 0;
  double radius = 0;
  std::vector<double> costs;
  std::vector<std::string> mask;
};

absl::StatusOr<Parameters> ReadParameters(const Workload& workload) {
  Parameters parameters{.costs = std::vector<double>(workload.base.dimension)};
  std::ifstream file(workload.folder / "matrix.txt");
  file >> parameters.seconds >> parameters.radius;
  for (double& cost : parameters.costs) file >> cost;
  if (!file) return absl::NotFoundError("cannot read the seconds, radius and costs from matrix.txt");
  for (std::string coordinate; file >> coordinate;) parameters.mask.push_back(coordinate);
  return parameters;
}

std::vector<std::string> Ids(size_t first, size_t count) {
  std::vector<std::string> ids(count);
  for (size_t i = 0; i < count; ++i) ids[i] = std::to_string(first + i);
  return ids;
}

class Cells {
 public:
  Cells(const Workload& workload, Parameters parameters, std::filesystem::path folder)
      : workload_(workload),
        parameters_(std::move(parameters)),
        folder_(std::move(folder)),
        points_(workload.base.rows) {
    for (size_t query = 0; query < workload.queries.rows; ++query)
      stored_ids_.push_back(std::to_string(query % points_));
  }

  absl::Status MeasureBuild(bool ratings) {
    RETURN_IF_ERROR(Open());
    const CollectionSettings sparse{.element_type = ElementType::kSparse};
    ASSIGN_OR_RETURN(collection_, catalog_->Create("matrix", ratings ? sparse : SettingsOf(workload_)));
    return MeasureOnce("build", [&] {
      for (size_t first = 0; first < points_; first += kLoadBatch) {
        const size_t count = std::min(kLoadBatch, points_ - first);
        RETURN_IF_ERROR(ratings ? StoreRatings(first, count) : StorePoints(first, count));
      }
      return absl::OkStatus();
    });
  }

  absl::Status MeasureReads(const Sections& sections) const {
    const std::map<std::string, Call> reads = {
        {"indexed", Search({})},
        {"exact", Search({.exact = true})},
        {"filtered", Search({.filter = Filter{Filter::AnyOf{"group", {int64_t{0}}}}})},
        {"budgeted", Search({.distance = {.costs = {.values = parameters_.costs}}})},
        {"masked", Search({.distance = {.mask = parameters_.mask}})},
        {"explain", Search({.explain = true})},
        {"radius", Search({.radius = parameters_.radius})},
        {"limit-100", Search({.limit = 100})},
        {"by-id",
         [&](size_t first, size_t count) { return collection_->SearchByIds(StoredIds(first, count), {}).status(); }},
        {"recommend",
         [&](size_t first, size_t count) { return collection_->RecommendByIds(StoredIds(first, count), {}).status(); }},
    };
    for (const auto& [operation, call] : reads) {
      if (!sections.contains(operation)) continue;
      RETURN_IF_ERROR(call(0, kSearchBatch));
      collection_->WaitUntilIndexed();
      RETURN_IF_ERROR(MeasureRead(operation, call, 1));
      RETURN_IF_ERROR(MeasureRead(operation, call, kSearchBatch));
    }
    return absl::OkStatus();
  }

  absl::Status MeasureRestart() {
    collection_.reset();
    catalog_.reset();
    return MeasureOnce("restart", [&]() -> absl::Status {
      RETURN_IF_ERROR(Open());
      ASSIGN_OR_RETURN(collection_, catalog_->Find("matrix"));
      return absl::OkStatus();
    });
  }

  // Adds queries as new points and deletes them again, so that the collection keeps its size.
  absl::Status MeasureWrites(size_t batch) {
    const Call add = [&](size_t first, size_t count) {
      return collection_->Upsert(Ids(points_ + first, count), workload_.queries.View().Rows(first, count)).status();
    };
    const Call remove = [&](size_t first, size_t count) {
      return collection_->Delete(Ids(points_ + first, count)).status();
    };
    Tally added;
    Tally removed;
    while (added.seconds() < parameters_.seconds) {
      const size_t first = added.done() % workload_.queries.rows;
      RETURN_IF_ERROR(added.Time(add, first, batch));
      RETURN_IF_ERROR(removed.Time(remove, first, batch));
    }
    added.Print("import", batch);
    removed.Print("delete", batch);
    collection_->WaitUntilIndexed();
    return absl::OkStatus();
  }

 private:
  absl::Status Open() {
    ASSIGN_OR_RETURN(std::unique_ptr<Store> store, OpenRocksStore({.folder = folder_ / "store"}));
    catalog_ = std::make_unique<Catalog>(EngineOptions{.index_folder = folder_ / "indexes"}, std::move(store));
    return catalog_->Load();
  }

  absl::Status StorePoints(size_t first, size_t count) {
    std::vector<Payload> payloads(count);
    for (size_t i = 0; i < count; ++i) payloads[i] = {{"group", static_cast<int64_t>((first + i) % kGroups)}};
    return collection_->Upsert(Ids(first, count), workload_.base.View().Rows(first, count), payloads).status();
  }

  // A row holds a user's items, and then their ratings.
  absl::Status StoreRatings(size_t first, size_t count) {
    std::vector<std::string> items(workload_.base.dimension / 2);
    SparseRows users;
    for (size_t user = first; user < first + count; ++user) {
      const float* row = workload_.base.Floats(user);
      std::vector<Rating> ratings(items.size());
      for (size_t i = 0; i < items.size(); ++i) {
        items[i] = std::to_string(static_cast<int>(row[i]));
        ratings[i] = {.item = items[i], .value = row[items.size() + i]};
      }
      users.Add(std::move(ratings));
    }
    return collection_->Upsert(Ids(first, count), users.view()).status();
  }

  std::span<const std::string> StoredIds(size_t first, size_t count) const {
    return std::span(stored_ids_).subspan(first, count);
  }

  Call Search(const SearchOptions& options) const {
    return [this, options](size_t first, size_t count) {
      return collection_->Search(workload_.queries.View().Rows(first, count), options).status();
    };
  }

  // In points a second, until they are indexed.
  absl::Status MeasureOnce(std::string_view operation, const std::function<absl::Status()>& run) const {
    const Call until_indexed = [&](size_t /*first*/, size_t /*count*/) {
      RETURN_IF_ERROR(run());
      collection_->WaitUntilIndexed();
      return absl::OkStatus();
    };
    Tally tally;
    RETURN_IF_ERROR(tally.Time(until_indexed, 0, points_));
    tally.Print(operation, points_);
    return absl::OkStatus();
  }

  absl::Status MeasureRead(std::string_view operation, const Call& call, size_t batch) const {
    // Reading the clocks around each single search would add to its time.
    const Call several = [&](size_t first, size_t count) {
      for (size_t row = first; row < first + count; row += batch) RETURN_IF_ERROR(call(row, batch));
      return absl::OkStatus();
    };
    Tally tally;
    while (tally.seconds() < parameters_.seconds) {
      RETURN_IF_ERROR(tally.Time(several, tally.done() % workload_.queries.rows, std::max<size_t>(batch, 20)));
    }
    tally.Print(operation, batch);
    return absl::OkStatus();
  }

  const Workload& workload_;
  const Parameters parameters_;
  const std::filesystem::path folder_;
  const size_t points_;
  // One for each query.
  std::vector<std::string> stored_ids_;
  std::unique_ptr<Catalog> catalog_;
  std::shared_ptr<Collection> collection_;
};

absl::Status MeasureMatrix(const Workload& workload, const Sections& sections) {
  if (workload.queries.rows % kWriteBatch != 0) return absl::InvalidArgumentError("the queries must come in thousands");
  ASSIGN_OR_RETURN(Parameters parameters, ReadParameters(workload));
  const std::filesystem::path folder = workload.folder / "engine-data";
  std::filesystem::remove_all(folder);
  const absl::Cleanup remove = [&] { std::filesystem::remove_all(folder); };
  Cells cells(workload, std::move(parameters), folder);
  RETURN_IF_ERROR(cells.MeasureBuild(sections.contains("recommend")));
  RETURN_IF_ERROR(cells.MeasureReads(sections));
  if (sections.contains("restart")) RETURN_IF_ERROR(cells.MeasureRestart());
  if (!sections.contains("writes")) return absl::OkStatus();
  RETURN_IF_ERROR(cells.MeasureWrites(1));
  return cells.MeasureWrites(kWriteBatch);
}

}  // namespace
}  // namespace robustnn::bench

int main(int argc, char** argv) {
  return robustnn::bench::RunSections({argv, argv + argc},
                                      {"indexed", "exact", "filtered", "budgeted", "masked", "explain", "by-id",
                                       "radius", "limit-100", "restart", "writes"},
                                      {"recommend"}, robustnn::bench::MeasureMatrix);
}
