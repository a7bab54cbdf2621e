#include <gtest/gtest.h>

#include <algorithm>
#include <map>

#include "core/collection/snapshots.h"
#include "tests/core/durable_catalog.h"
#include "tests/core/reference_filter.h"

namespace robustnn::testing {
namespace {

constexpr size_t kDimension = 6;
constexpr size_t kIds = 7000;

struct ModelPoint {
  std::vector<float> vector;
  Payload payload;

  bool operator==(const ModelPoint&) const = default;
};
using Points = std::map<std::string, ModelPoint>;

void AddTo(Points& points, const PointBatch& batch) {
  for (size_t row = 0; row < batch.size(); ++row) {
    ModelPoint point{std::vector<float>(kDimension), DecodePayload(batch.payloads[row])};
    batch.vectors().CopyRow(row, point.vector.data());
    EXPECT_TRUE(points.emplace(batch.ids[row], std::move(point)).second);
  }
}

// A collection on disk and a std::map, to which the same things are done.
class Twin {
 public:
  explicit Twin(Random& random) : random_(random), bytes_(random.Chance(0.5)) {
    collection_ =
        catalog_->Create("test", {kDimension, bytes_ ? ElementType::kUint8 : ElementType::kFloat32, {.ignore = 1U}})
            .value();
  }

  void Step() {
    const size_t choice = random_.Between(0, 19);
    if (choice < 10) {
      Upsert(random_.OneOf<size_t>({1, 1, 30, 700, 3000}));
    } else if (choice < 13) {
      Delete();
    } else if (choice < 14) {
      DeleteMatching();
    } else if (choice < 17) {
      collection_->WaitUntilIndexed();
    } else {
      if (choice == 19) ReplaceBySnapshot();
      catalog_.Start();
      collection_ = catalog_->Find("test").value();
    }
  }

  void Check() {
    const Filter filter = random_.Chance(0.4) ? Filter() : AnyFilter(random_, kIds);
    Points expected = points_;
    std::erase_if(expected,
                  [&](const auto& point) { return !ReferenceMatches(filter, point.first, point.second.payload); });
    ASSERT_EQ(collection_->Describe().points, points_.size());
    ASSERT_EQ(collection_->Count(filter).value(), expected.size());
    ASSERT_TRUE(Scrolled(filter) == expected);
    CheckGet();
    CheckSearch(filter, expected);
    EXPECT_EQ(catalog_.warnings(), std::vector<std::string>());
  }

  bool indexed() const { return collection_->Describe().segments > 0; }

 private:
  std::vector<std::string> AnyIds(size_t count) {
    std::vector<std::string> ids(count);
    std::ranges::generate(ids, [&] { return std::to_string(random_.Between(0, kIds)); });
    return ids;
  }

  // Few values, so that there are twins, and sums are exact.
  Table AnyVectors(size_t count) {
    Table table{kDimension, std::vector<float>(count * kDimension)};
    std::ranges::generate(table.values,
                          [&] { return static_cast<float>(random_.Between(0, 5)) * (bytes_ ? 40 : 0.25F); });
    return table;
  }

  void Upsert(size_t count) {
    const std::vector<std::string> ids = AnyIds(count);
    Table vectors = AnyVectors(count);
    std::vector<Payload> payloads(count);
    const size_t before = points_.size();
    for (size_t row = 0; row < count; ++row) {
      // A point that keeps its vector takes its old row again at the next start.
      if (const auto old = points_.find(ids[row]); old != points_.end() && random_.Chance(0.3)) {
        std::ranges::copy(old->second.vector, &vectors.values[row * kDimension]);
      }
      payloads[row] = AnyPayload(random_);
      points_[ids[row]] = {{vectors.Row(row).begin(), vectors.Row(row).end()}, payloads[row]};
    }
    const Upserted upserted = collection_->Upsert(ids, vectors.View(), payloads).value();
    EXPECT_EQ(upserted.points - upserted.replaced, points_.size() - before);
  }

  void Delete() {
    const std::vector<std::string> ids = AnyIds(random_.OneOf<size_t>({1, 50, 2000}));
    size_t erased = 0;
    for (const std::string& id : ids) erased += points_.erase(id);
    EXPECT_EQ(collection_->Delete(ids).value(), erased);
  }

  void DeleteMatching() {
    const Filter filter = AnyFilter(random_, kIds);
    const auto matches = [&](const auto& point) { return ReferenceMatches(filter, point.first, point.second.payload); };
    EXPECT_EQ(collection_->DeleteMatching(filter).value(), std::erase_if(points_, matches));
  }

  void ReplaceBySnapshot() {
    const Snapshots snapshots(*catalog_, catalog_.folder("snapshots"));
    const SnapshotInfo snapshot = snapshots.Create("test", "").value();
    EXPECT_EQ(snapshot.points, points_.size());
    const Points then = points_;
    Upsert(10);
    points_ = then;
    EXPECT_EQ(snapshots.Restore(snapshot.name, "test", /*replace=*/true), absl::OkStatus());
  }

  Points Scrolled(const Filter& filter) {
    Points points;
    ScrollOptions options{.filter = filter, .limit = random_.Between(200, 3000)};
    do {
      const Page page = collection_->Scroll(options).value();
      EXPECT_TRUE(std::ranges::is_sorted(page.points.ids));
      AddTo(points, page.points);
      options.after = page.next;
    } while (!options.after.empty());
    return points;
  }

  void CheckGet() {
    const std::vector<std::string> id = AnyIds(1);
    const FoundPoints found = collection_->Get(id).value();
    Points got;
    AddTo(got, found.points);
    EXPECT_TRUE(points_.contains(id[0]) ? got.at(id[0]) == points_.at(id[0]) : found.missing == id);
  }

  void CheckSearch(const Filter& filter, const Points& eligible) {
    const Table queries = AnyVectors(random_.OneOf<size_t>({1, 4}));
    const auto distance_to = [&](const ModelPoint& point) {
      return ReferenceScore(queries.Row(0), point.vector, {.ignore = 1}).distance;
    };
    std::vector<double> distances;
    for (const auto& [id, point] : eligible) distances.push_back(distance_to(point));
    std::ranges::sort(distances);
    SearchOptions options{.exact = random_.Chance(0.4), .filter = filter, .with_payload = true};
    if (!options.exact && random_.Chance(0.7)) options.effort = Effort{.walk_width = random_.OneOf({0U, 20U})};
    const SearchResult result = collection_->Search(queries.View(), options).value()[0];
    ASSERT_EQ(result.neighbors.size(), std::min<size_t>(10, eligible.size()));
    for (size_t rank = 0; rank < result.neighbors.size(); ++rank) {
      const Neighbor& found = result.neighbors[rank];
      ASSERT_EQ(std::ranges::count(result.neighbors, found.id, &Neighbor::id), 1);
      ASSERT_EQ(found.distance, distance_to(eligible.at(found.id)));
      ASSERT_EQ(DecodePayload(found.payload), eligible.at(found.id).payload);
      ASSERT_TRUE(!result.exact || found.distance == distances[rank]);
    }
  }

  Random& random_;
  bool bytes_;
  DurableCatalog catalog_;
  std::shared_ptr<Collection> collection_;
  Points points_;
};

TEST(Model, RandomWritesDeletesMergesAndRestartsAgreeWithAMap) {
  int indexed_steps = 0;
  ForEachSeed(4, [&](Random& random) {
    Twin twin(random);
    for (int step = 0; step < 50 && !::testing::Test::HasFailure(); ++step) {
      twin.Step();
      twin.Check();
      indexed_steps += twin.indexed() ? 1 : 0;
    }
  });
  EXPECT_GT(indexed_steps, 20);
}

}  // namespace
}  // namespace robustnn::testing
