#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

#include "core/collection/catalog.h"
#include "tests/core/datasets.h"
#include "tests/core/refusals.h"

namespace robustnn::testing {
namespace {

using absl::StatusCode;
using ::testing::ElementsAre;

MATCHER_P2(Is, id, distance, "") { return arg.id == id && arg.distance == distance; }

class Example : public ::testing::Test {
 protected:
  Example() : points_(Load(catalog_, {4, {3, 4, 0, 5, 3, 2, 1, 2, 2, 3, 3, 1}}, 2)) {}

  absl::Status Add(std::vector<std::string> ids, const Table& table) {
    return points_->Upsert(std::move(ids), table.View()).status();
  }
  absl::Status Search(const SearchOptions& options) { return points_->Search(query_.View(), options).status(); }

  Catalog catalog_{{}};
  std::shared_ptr<Collection> points_;
  Table query_{4, {1, 2, 1, 5}};
};

TEST_F(Example, GivesTheWorkedDistances) {
  const SearchResult result = points_->Search(query_.View(), {}).value()[0];
  EXPECT_THAT(result.neighbors, ElementsAre(Is("1", 0), Is("0", 1), Is("2", 2)));
  EXPECT_TRUE(result.exact);
  EXPECT_EQ(result.ignore, 2);
}

TEST_F(Example, TiesGoToTheUntrimmedDistanceAndThenTheId) {
  ASSERT_EQ(Add({"z", "b", "a"}, {4, {1, 2, 1, 5, 1, 2, 1, 6, 1, 2, 1, 4}}), absl::OkStatus());
  EXPECT_THAT(points_->Search(query_.View(), {.limit = 4}).value()[0].neighbors,
              ElementsAre(Is("z", 0), Is("a", 0), Is("b", 0), Is("1", 0)));
}

TEST_F(Example, ARefusedBatchStoresNothing) {
  const Table two{4, {1, 1, 1, 1, 2, 2, 2, 2}};
  const auto with = [&](Payload payload) {
    return points_->Upsert({"0", "b\n"}, two.View(), std::vector<Payload>{{}, std::move(payload)}).status();
  };
  EXPECT_THAT(Add({"new", ""}, two), IsInvalid("id of point 1"));
  EXPECT_THAT(Add({"new"}, two), IsInvalid("1 ids but 2 vectors"));
  EXPECT_THAT(Add({"new"}, {3, {1, 2, 3}}), IsInvalid("dimension 3"));
  EXPECT_THAT(with({{"x", std::vector<Scalar>{1.0, double{NAN}}}}), IsInvalid("\"b\\n\" has nan for the field \"x\""));
  EXPECT_THAT(with({{"", true}}), IsInvalid("field name of 0 bytes"));
  EXPECT_THAT(with({{"x", std::string(1 << 16, 'x')}}), IsInvalid("the limit is 65536"));
  EXPECT_EQ(points_->Count().value(), 3);
  EXPECT_EQ(points_->Describe().deleted_points, 0);
}

TEST_F(Example, TheLastPointWithAnIdWins) {
  const Upserted upserted =
      points_->Upsert({"2", "new", "2"}, Table{4, {9, 9, 9, 9, 7, 7, 7, 7, 1, 2, 1, 5}}.View()).value();
  EXPECT_EQ(upserted.points, 2);
  EXPECT_EQ(upserted.replaced, 1);
  EXPECT_THAT(points_->Search(query_.View(), {.limit = 1}).value()[0].neighbors, ElementsAre(Is("2", 0)));
}

TEST_F(Example, ASearchByIdLeavesThatPointOut) {
  const std::vector<std::string> ids = {"0", "2"};
  const std::vector<SearchResult> results = points_->SearchByIds(ids, {}).value();
  EXPECT_THAT(results[0].neighbors, ElementsAre(Is("1", 1), Is("2", 2)));
  EXPECT_THAT(results[1].neighbors, ElementsAre(Is("1", 2), Is("0", 2)));
  ASSERT_EQ(points_->Delete({"2", "2", "absent"}).value(), 1);
  EXPECT_THAT(points_->SearchByIds(ids, {}).status(), Refused(StatusCode::kNotFound, "\"2\""));
}

TEST_F(Example, BadFiltersAreRefusedByCause) {
  const auto range = [](std::optional<Filter::Bound> lower, std::optional<Filter::Bound> upper) {
    return SearchOptions{.filter = Filter{Filter::Range{"x", std::move(lower), std::move(upper)}}};
  };
  EXPECT_THAT(Search(range({}, {})), IsInvalid("no bound"));
  EXPECT_THAT(Search(range({{1.0}}, {{"z"}})), IsInvalid("not both numbers"));
  EXPECT_THAT(Search(range({{double{NAN}}}, {})), IsInvalid("must be finite"));
  EXPECT_THAT(Search({.filter = Filter{Filter::Any{std::vector<Filter>(1000)}}}), IsInvalid("1000 conditions"));
  Filter deep;
  for (int depth = 1; depth < 16; ++depth) deep = {Filter::All{{deep}}};
  EXPECT_EQ(points_->Count(deep).value(), 3);
  EXPECT_THAT(points_->DeleteMatching({Filter::All{{deep}}}).status(), IsInvalid("more than 16 deep"));
}

TEST_F(Example, AliasesMoveTogetherOrNotAtAll) {
  const auto next = catalog_.Create("next", {.dimension = 1}).value();
  ASSERT_EQ(catalog_.UpdateAliases({{"live", "test"}, {"staged", "next"}}, {}), absl::OkStatus());
  EXPECT_THAT(catalog_.UpdateAliases({{"live", "next"}, {"other", "absent"}}, {}),
              Refused(StatusCode::kNotFound, "absent"));
  EXPECT_THAT(catalog_.UpdateAliases({{"test", "next"}}, {}), Refused(StatusCode::kAlreadyExists, "is a collection"));
  EXPECT_THAT(catalog_.UpdateAliases({{"other", "live"}}, {}), IsInvalid("is an alias"));
  EXPECT_THAT(catalog_.Create("live", {.dimension = 1}).status(), Refused(StatusCode::kAlreadyExists, "an alias"));
  EXPECT_THAT(catalog_.Drop("live"), IsInvalid("is an alias"));
  EXPECT_THAT(catalog_.Drop("test"), Refused(StatusCode::kFailedPrecondition, "\"live\""));
  EXPECT_EQ(catalog_.Find("live").value(), points_);

  ASSERT_EQ(catalog_.UpdateAliases({{"live", "next"}}, {"staged"}), absl::OkStatus());
  EXPECT_EQ(catalog_.Find("live").value(), next);
  EXPECT_THAT(catalog_.Describe("live").value().aliases, ElementsAre("live"));
  EXPECT_EQ(catalog_.Drop("test"), absl::OkStatus());
}

TEST_F(Example, BadOptionsAreRefusedByName) {
  EXPECT_THAT(Search({.limit = 0}), IsInvalid("limit is 0"));
  EXPECT_THAT(Search({.limit = UINT32_MAX}), IsInvalid("limit is 4294967295"));
  EXPECT_THAT(Search({.distance = {.ignore = 4U}}), IsInvalid("ignore is 4"));
  EXPECT_THAT(Search({.recall = NAN}), IsInvalid("recall is nan"));
  EXPECT_THAT(Search({.recall = 0.5, .exact = true}), IsInvalid("at most one"));
  EXPECT_THAT(Search({.effort = Effort{.embeddings = 0, .walk_width = 0}}), IsInvalid("nothing to search"));
  EXPECT_THAT(Search({.effort = Effort{.walk_margin = -1}}), IsInvalid("walk_margin is -1"));
  EXPECT_THAT(points_->Tune(query_.View(), {}).status(), IsInvalid("number of tuning queries is 1"));
}

TEST_F(Example, TheCatalogueKeepsNamesApart) {
  EXPECT_THAT(catalog_.Create("test", {.dimension = 1}).status(), Refused(StatusCode::kAlreadyExists, "test"));
  EXPECT_THAT(catalog_.Create("../x", {.dimension = 1}).status(), IsInvalid("collection name"));
  EXPECT_THAT(catalog_.Create("x", {}).status(), IsInvalid("dimension is 0"));
  EXPECT_THAT(catalog_.Create("x", {.dimension = 1, .delta = 0.9}).status(), IsInvalid("delta is 0.9"));
  EXPECT_EQ(catalog_.Drop("test"), absl::OkStatus());
  EXPECT_THAT(catalog_.Find("test").status(), Refused(StatusCode::kNotFound, "test"));
  EXPECT_EQ(points_->Search(query_.View(), {}).value()[0].neighbors.size(), 3);
  EXPECT_THAT(Add({"late"}, query_), Refused(StatusCode::kNotFound, "dropped"));
}

TEST_F(Example, AByteCollectionRefusesOtherValues) {
  const auto bytes = catalog_.Create("bytes", {.dimension = 2, .element_type = ElementType::kUint8}).value();
  for (const float value : {-1.0F, 0.5F, 256.0F, 1e30F, INFINITY, NAN}) {
    EXPECT_THAT(bytes->Upsert({"a"}, Table{2, {255, value}}.View()).status(), IsInvalid("at coordinate 1"));
  }
  EXPECT_THAT(bytes->Search(Table{2, {0.5, 300}}.View(), {}).value()[0].neighbors, ElementsAre());
}

}  // namespace
}  // namespace robustnn::testing
