// What a client cannot see from outside. The refusals are tested through the real server.

#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "server/wire_points.h"
#include "server/wire_search.h"
#include "server/wire_vectors.h"

namespace robustnn::server {
namespace {

Pass AmplePass() {
  static AdmissionGate gate({});
  return gate.Enter({}, {}).value();
}

TEST(WireVectorsTest, PackedBytesAreNotCopied) {
  v1::UpsertRequest request;
  v1::PackedVectors& packed = *request.mutable_packed()->mutable_vectors();
  packed.set_dimension(3);
  packed.set_data(std::string(24, '\0'));
  Pass pass = AmplePass();
  const auto points = ReadPoints(request, CoordinateNames(3), pass);
  ASSERT_TRUE(points.ok());
  EXPECT_EQ(points->vectors.view().data, packed.data().data());
  EXPECT_EQ(points->vectors.view().count, 2);
}

TEST(WireVectorsTest, AQueryIsNotCopied) {
  v1::Vector query;
  query.set_uint8("abc");
  const auto read = ReadQuery(query, CoordinateNames(3));
  ASSERT_TRUE(read.ok());
  EXPECT_EQ(read->view().data, query.uint8().data());
  EXPECT_EQ(read->view().type, ElementType::kUint8);
}

TEST(WireSearchTest, AFactorIsWrittenOnlyWhereTheKnapsackStoppedEarly) {
  const SearchResult sure = {.neighbors = {{.id = "a"}}};
  const SearchResult unsure = {.neighbors = {{.id = "b", .within_factor = 1.5}, {.id = "c"}}};
  v1::SearchResponse single;
  Pass pass = AmplePass();
  ASSERT_TRUE(WriteResult(unsure, {}, pass, single).ok());
  EXPECT_EQ(single.neighbors(0).within_factor(), 1.5);
  EXPECT_FALSE(single.neighbors(1).has_within_factor());
  v1::SearchBatchResponse batch;
  ASSERT_TRUE(WriteResults({sure, unsure, sure}, {}, pass, batch).ok());
  EXPECT_THAT(batch.within_factors(), testing::ElementsAre(1, 1.5, 1, 1));
}

TEST(WireSearchTest, UnsetEmbeddingsMeanAllOfThem) {
  v1::SearchOptions options;
  options.mutable_effort();
  EXPECT_THAT(ReadSearchOptions(options)->effort,
              testing::Optional(testing::Field(&Effort::embeddings, Effort::kAllEmbeddings)));
  options.mutable_effort()->set_embeddings(0);
  EXPECT_THAT(ReadSearchOptions(options)->effort, testing::Optional(testing::Field(&Effort::embeddings, 0)));
}

TEST(WireSearchTest, AllEmbeddingsAreWrittenAsUnset) {
  const std::vector<TunedSegment> segments = {
      {.before = {.plan = {.effort = Effort{}}}, .after = {.plan = {.effort = Effort{.embeddings = 0}}}}, {}};
  v1::TuneResponse response;
  WriteTuning(segments, response);
  EXPECT_TRUE(response.segments(0).before().has_effort());
  EXPECT_FALSE(response.segments(0).before().effort().has_embeddings());
  EXPECT_TRUE(response.segments(0).after().effort().has_embeddings());
  EXPECT_FALSE(response.segments(1).after().has_effort());
}

}  // namespace
}  // namespace robustnn::server
