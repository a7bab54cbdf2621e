#include "client/cpp/client.h"

#include <atomic>
#include <bit>
#include <mutex>
#include <numeric>
#include <sstream>
#include <thread>

#include "client/cli/search.h"
#include "gmock/gmock.h"
#include "grpcpp/health_check_service_interface.h"
#include "grpcpp/server_builder.h"
#include "gtest/gtest.h"
#include "robustnn/v1/service.grpc.pb.h"

namespace robustnn::client {
namespace {

using namespace std::chrono_literals;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::ElementsAreArray;
using ::testing::HasSubstr;

// Stands in for the states that a real server cannot be put in on demand.
class FakeService final : public v1::RobustNN::Service {
 public:
  // Refuses a batch that holds the id "bad".
  grpc::Status AddPoints(grpc::ServerContext* /*context*/, const v1::AddPointsRequest* request,
                         v1::AddPointsResponse* /*response*/) override {
    if (busy_calls-- > 0) return {grpc::StatusCode::RESOURCE_EXHAUSTED, "the queue is full"};
    const auto& ids = request->packed().ids();
    if (std::ranges::count(ids, "bad") > 0) return {grpc::StatusCode::INVALID_ARGUMENT, "bad id"};
    const std::scoped_lock lock(mutex_);
    stored_.mutable_ids()->MergeFrom(ids);
    stored_.mutable_vectors()->mutable_data()->append(request->packed().vectors().data());
    return grpc::Status::OK;
  }

  // Answers each one-byte query with that byte as its distance, which for 7 is only a bound.
  grpc::Status SearchBatch(grpc::ServerContext* /*context*/, const v1::SearchBatchRequest* request,
                           v1::SearchBatchResponse* response) override {
    ++batch_calls;
    for (const char query : request->packed().data()) {
      response->add_ids(std::string(id_bytes, 'x'));
      response->add_distances(static_cast<uint8_t>(query));
      response->add_counts(1);
      response->add_exact(true);
      response->add_ignore(0);
      response->add_overlaps(1);
      response->add_within_factors(query == 7 ? 1.5 : 1);
    }
    if (std::ranges::count(request->packed().data(), 7) == 0) response->clear_within_factors();
    return grpc::Status::OK;
  }

  // Never answers.
  grpc::Status Search(grpc::ServerContext* context, const v1::SearchRequest* /*request*/,
                      v1::SearchResponse* /*response*/) override {
    while (!context->IsCancelled()) std::this_thread::sleep_for(1ms);
    return grpc::Status::CANCELLED;
  }

  // Indexing ends at the third call, and fails for the collection "doomed".
  grpc::Status DescribeCollection(grpc::ServerContext* /*context*/, const v1::DescribeCollectionRequest* request,
                                  v1::DescribeCollectionResponse* response) override {
    v1::Collection& collection = *response->mutable_collection();
    collection.set_indexing_progress(0.5 * describe_calls_++);
    collection.set_indexing(collection.indexing_progress() < 1);
    if (request->collection() == "doomed") collection.set_indexing_error("out of memory");
    return grpc::Status::OK;
  }

  v1::PackedPoints stored() {
    const std::scoped_lock lock(mutex_);
    return stored_;
  }

  std::atomic<int> busy_calls = 0;
  std::atomic<int> batch_calls = 0;
  std::atomic<size_t> id_bytes = 1;

 private:
  std::atomic<int> describe_calls_ = 0;
  std::mutex mutex_;
  v1::PackedPoints stored_;
};

class ClientTest : public ::testing::Test {
 protected:
  ClientTest() {
    grpc::EnableDefaultHealthCheckService(true);
    int port = 0;
    server_ = grpc::ServerBuilder()
                  .AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(), &port)
                  .RegisterService(&service_)
                  .BuildAndStart();
    address_ = "127.0.0.1:" + std::to_string(port);
  }

  Client Connect(ClientOptions options = {}) const {
    options.address = address_;
    return Client(options);
  }

  FakeService service_;
  std::unique_ptr<grpc::Server> server_;
  std::string address_;
};

TEST_F(ClientTest, SplitsAnAddByTheBytesOfIdsAndVectors) {
  const std::vector<std::string> ids = {"a", "b", std::string(100, 'c'), "d"};
  const std::vector<uint8_t> values = {'0', '1', '2', '3', '4', '5', '6', '7'};
  std::vector<size_t> batches;
  const auto record = [&](size_t count) { batches.push_back(count); };
  EXPECT_EQ(Connect({.batch_bytes = 50}).AddPoints("c", ids, Vectors(values, 2), record), absl::OkStatus());
  EXPECT_THAT(batches, ElementsAre(2, 1, 1));
  EXPECT_THAT(service_.stored().ids(), ElementsAreArray(ids));
  EXPECT_EQ(service_.stored().vectors().data(), "01234567");
}

TEST_F(ClientTest, AFailedAddReportsWhatWasStoredAndWhereItStopped) {
  const std::vector<std::string> ids = {"a", "b", "bad", "d"};
  size_t stored = 0;
  const absl::Status status =
      Connect({.batch_bytes = 1}).AddPoints("c", ids, Vectors(std::vector<float>(4), 1), [&](size_t count) {
        stored += count;
      });
  EXPECT_EQ(status, absl::InvalidArgumentError("bad id (in the batch that starts at row 2)"));
  EXPECT_EQ(stored, 2);
}

TEST_F(ClientTest, RetriesALargeCallWhileTheServerIsBusy) {
  service_.busy_calls = 2;
  const std::vector<std::string> ids = {"a"};
  EXPECT_EQ(Connect().AddPoints("c", ids, Vectors(std::vector<uint8_t>(2 << 20))), absl::OkStatus());
  EXPECT_THAT(service_.stored().ids(), ElementsAre("a"));
}

TEST_F(ClientTest, RefusesInputOfTheWrongShape) {
  const std::vector<float> values(6);
  const Client client = Connect();
  EXPECT_THAT(client.AddPoints("c", {}, Vectors(values, 3)).ToString(), HasSubstr("0 ids for 2 vectors"));
  EXPECT_THAT(client.SearchBatch("c", Vectors(values, 4)).status().ToString(), HasSubstr("6 values do not make"));
  EXPECT_THAT(client.Tune("c", Vectors(values, 0)).status().ToString(), HasSubstr("dimension 0"));
  EXPECT_THAT(client.Search("c", Vectors(values, 2)).status().ToString(), HasSubstr("one query, not 3"));
}

TEST_F(ClientTest, SplitsABatchSearchByResultsOrBytesAndJoinsItInOrder) {
  std::vector<uint8_t> queries(250);
  std::iota(queries.begin(), queries.end(), 0);
  v1::SearchOptions options;
  options.set_limit(10'000);
  EXPECT_THAT(Connect().SearchBatch("c", Vectors(queries, 1), options).value().distances(), ElementsAreArray(queries));
  EXPECT_EQ(service_.batch_calls.exchange(0), 3);
  EXPECT_THAT(Connect({.batch_bytes = 50}).SearchBatch("c", Vectors(queries, 1)).value().distances(),
              ElementsAreArray(queries));
  EXPECT_EQ(service_.batch_calls, 5);
}

TEST_F(ClientTest, KeepsFactorsInStepWhenOnlySomeCallsHaveThem) {
  const Client client = Connect({.batch_bytes = 1});
  EXPECT_THAT(client.SearchBatch("c", Vectors(std::vector<uint8_t>{0, 7, 0}, 1)).value().within_factors(),
              ElementsAre(1, 1.5, 1));
  EXPECT_THAT(client.SearchBatch("c", Vectors(std::vector<uint8_t>{0, 0}, 1)).value().within_factors(), ElementsAre());
}

TEST_F(ClientTest, SplitsAnExplainedBatchByItsCoordinates) {
  v1::SearchOptions options;
  options.set_limit(6000);
  options.set_explain(true);
  EXPECT_TRUE(Connect().SearchBatch("c", Vectors(std::vector<uint8_t>(5000), 1000), options).ok());
  EXPECT_EQ(service_.batch_calls, 3);
}

TEST_F(ClientTest, TheSearchVerbMarksADistanceThatIsOnlyABound) {
  std::ostringstream table;
  // The fake reads each of the float's four bytes as a query.
  const cli::SearchCommand command = {.queries = {.vector = {std::bit_cast<float>(7)}}};
  EXPECT_EQ(cli::Run(command, Connect(), {.stream = &table, .format = cli::Format::kTable}), absl::OkStatus());
  EXPECT_THAT(table.str(), HasSubstr(" <=7\n"));
}

TEST_F(ClientTest, ReceivesMoreThanFourMebibytes) {
  service_.id_bytes = 5 << 20;
  EXPECT_EQ(Connect().SearchBatch("c", Vectors(std::vector<uint8_t>(1))).value().ids(0).size(), 5 << 20);
}

TEST_F(ClientTest, ThreadsThatShareAClientGetTheirOwnAnswers) {
  const Client client = Connect({.batch_bytes = 1});
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (uint8_t own = 0; own < 4; ++own) {
    threads.emplace_back([&client, own] {
      EXPECT_THAT(client.SearchBatch("c", Vectors(std::vector<uint8_t>(20, own), 1)).value().distances(), Each(own));
    });
  }
}

TEST_F(ClientTest, GivesUpAtTheTimeout) {
  const absl::Status status = Connect({.timeout = 50ms}).Search("c", Vectors(std::vector<float>(1))).status();
  EXPECT_TRUE(absl::IsDeadlineExceeded(status)) << status;
}

TEST_F(ClientTest, WaitsForIndexingAndReportsItsProgress) {
  std::vector<double> shares;
  EXPECT_FALSE(Connect().WaitUntilIndexed("c", [&](double share) { shares.push_back(share); }).value().indexing());
  EXPECT_THAT(shares, ElementsAre(0, 0.5));
  EXPECT_THAT(Connect().WaitUntilIndexed("doomed").status().ToString(), HasSubstr("out of memory"));
}

TEST_F(ClientTest, TellsServingFromNotServingFromGone) {
  EXPECT_EQ(Connect().CheckHealth(), absl::OkStatus());
  server_->GetHealthCheckService()->SetServingStatus(false);
  EXPECT_THAT(Connect().CheckHealth().ToString(), HasSubstr("is not serving"));
  server_->Shutdown();
  EXPECT_THAT(Connect().CheckHealth().ToString(), HasSubstr("no server answers at " + address_));
}

}  // namespace
}  // namespace robustnn::client
