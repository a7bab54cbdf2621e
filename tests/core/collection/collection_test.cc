#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

#include "core/collection/catalog.h"
#include "tests/core/datasets.h"

namespace robustnn::testing {
namespace {

using absl::StatusCode;
using ::testing::ElementsAre;

MATCHER_P2(Refused, code, text, "") {
  return arg.code() == code && std::string(arg.message()).find(text) != std::string::npos;
}

MATCHER_P2(Is, id, distance, "") { return arg.id == id && arg.distance == distance; }

auto Invalid(const char* text) { return Refused(StatusCode::kInvalidArgument, text); }

class Example : public ::testing::Test {
 protected:
  Example() : points_(Load(catalog_, {4, {3, 4, 0, 5, 3, 2, 1, 2, 2, 3, 3, 1}}, 2)) {}

  absl::Status Add(std::vector<std::string> ids, const Table& table) {
    return points_->Add(std::move(ids), table.View());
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

TEST_F(Example, ARefusedBatchStoresNothingAndClaimsNoId) {
  const Table two{4, {1, 1, 1, 1, 2, 2, 2, 2}};
  EXPECT_THAT(Add({"new", "2"}, two), Refused(StatusCode::kAlreadyExists, "\"2\""));
  EXPECT_THAT(Add({"new", "new"}, two), Invalid("twice"));
  EXPECT_THAT(Add({"new", ""}, two), Invalid("id of point 1"));
  EXPECT_THAT(Add({"new"}, two), Invalid("1 ids but 2 vectors"));
  EXPECT_THAT(Add({"new"}, {3, {1, 2, 3}}), Invalid("dimension 3"));
  EXPECT_THAT(Add({"b\n", "b\n"}, two), Invalid("\"b\\n\""));
  EXPECT_EQ(points_->Describe().points, 3);
  EXPECT_EQ(Add({"new", "other"}, two), absl::OkStatus());
}

TEST_F(Example, BadOptionsAreRefusedByName) {
  EXPECT_THAT(Search({.limit = 0}), Invalid("limit is 0"));
  EXPECT_THAT(Search({.limit = UINT32_MAX}), Invalid("limit is 4294967295"));
  EXPECT_THAT(Search({.distance = {.ignore = 4U}}), Invalid("ignore is 4"));
  EXPECT_THAT(Search({.recall = NAN}), Invalid("recall is nan"));
  EXPECT_THAT(Search({.recall = 0.5, .exact = true}), Invalid("at most one"));
  EXPECT_THAT(Search({.effort = Effort{.embeddings = 0, .walk_width = 0}}), Invalid("nothing to search"));
  EXPECT_THAT(Search({.effort = Effort{.walk_margin = -1}}), Invalid("walk_margin is -1"));
  EXPECT_THAT(points_->Tune(query_.View(), {}).status(), Invalid("number of tuning queries is 1"));
}

TEST_F(Example, TheCatalogueKeepsNamesApart) {
  EXPECT_THAT(catalog_.Create("test", {.dimension = 1}).status(), Refused(StatusCode::kAlreadyExists, "test"));
  EXPECT_THAT(catalog_.Create("../x", {.dimension = 1}).status(), Invalid("collection name"));
  EXPECT_THAT(catalog_.Create("x", {}).status(), Invalid("dimension is 0"));
  EXPECT_THAT(catalog_.Create("x", {.dimension = 1, .delta = 0.9}).status(), Invalid("delta is 0.9"));
  EXPECT_EQ(catalog_.Drop("test"), absl::OkStatus());
  EXPECT_THAT(catalog_.Find("test").status(), Refused(StatusCode::kNotFound, "test"));
  EXPECT_EQ(points_->Search(query_.View(), {}).value()[0].neighbors.size(), 3);
}

TEST_F(Example, AByteCollectionRefusesOtherValues) {
  const auto bytes = catalog_.Create("bytes", {.dimension = 2, .element_type = ElementType::kUint8}).value();
  for (const float value : {-1.0F, 0.5F, 256.0F, 1e30F, INFINITY, NAN}) {
    EXPECT_THAT(bytes->Add({"a"}, Table{2, {255, value}}.View()), Invalid("at coordinate 1"));
  }
  EXPECT_THAT(bytes->Search(Table{2, {0.5, 300}}.View(), {}).value()[0].neighbors, ElementsAre());
}

}  // namespace
}  // namespace robustnn::testing
