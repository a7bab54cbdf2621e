#include "client/cpp/client.h"

#include <arpa/inet.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <atomic>
#include <bit>
#include <deque>
#include <mutex>
#include <numeric>
#include <sstream>
#include <thread>

#include "absl/cleanup/cleanup.h"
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

const grpc::Status kBusy(grpc::StatusCode::RESOURCE_EXHAUSTED, "the queue is full; retry after a pause");
const grpc::Status kLoading(grpc::StatusCode::UNAVAILABLE, "loading collections");
const grpc::Status kOverBudget(grpc::StatusCode::RESOURCE_EXHAUSTED, "over the memory budget");

// Stands in for the states that a real server cannot be put in on demand.
class FakeService final : public v1::RobustNN::Service {
 public:
  // Refuses a batch that holds the id "bad", and never answers one that holds "slow".
  grpc::Status UpsertStream(grpc::ServerContext* context,
                            grpc::ServerReaderWriter<v1::UpsertResponse, v1::UpsertRequest>* stream) override {
    for (v1::UpsertRequest request; stream->Read(&request);) {
      if (grpc::Status scripted = NextOutcome(); !scripted.ok()) return scripted;
      const auto& ids = request.packed().ids();
      if (std::ranges::count(ids, "bad") > 0) return {grpc::StatusCode::INVALID_ARGUMENT, "bad id"};
      if (std::ranges::count(ids, "slow") > 0) return Search(context, nullptr, nullptr);
      v1::UpsertResponse response = Store(request.packed());
      response.mutable_state()->set_position(position);
      stream->Write(response);
    }
    return grpc::Status::OK;
  }

  grpc::Status Count(grpc::ServerContext* context, const v1::CountRequest* request,
                     v1::CountResponse* response) override {
    demanded = request->consistency().min_position();
    if (stale && demanded > position) return {grpc::StatusCode::UNAVAILABLE, "the database is down"};
    response->mutable_state()->set_position(position);
    response->mutable_state()->set_stale(stale);
    const auto key = context->client_metadata().find("authorization");
    response->set_count(key != context->client_metadata().end() && key->second == "Bearer secret" ? 1 : 0);
    return NextOutcome();
  }

  grpc::Status DropCollection(grpc::ServerContext* /*context*/, const v1::DropCollectionRequest* /*request*/,
                              v1::DropCollectionResponse* response) override {
    response->mutable_state()->set_position(position);
    return NextOutcome();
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

  // How the next batches, counts and drops end.
  void Script(std::deque<grpc::Status> outcomes) {
    const std::scoped_lock lock(mutex_);
    outcomes_ = std::move(outcomes);
  }

  v1::PackedPoints stored() {
    const std::scoped_lock lock(mutex_);
    return stored_;
  }

  std::vector<int> batch_sizes() {
    const std::scoped_lock lock(mutex_);
    return batch_sizes_;
  }

  std::atomic<int> batch_calls = 0;
  std::atomic<size_t> id_bytes = 1;
  // As a node of a cluster, and what the last count asked of it.
  std::atomic<uint64_t> position = 0;
  std::atomic<bool> stale = false;
  std::atomic<uint64_t> demanded = 0;

 private:
  grpc::Status NextOutcome() {
    const std::scoped_lock lock(mutex_);
    if (outcomes_.empty()) return grpc::Status::OK;
    grpc::Status outcome = outcomes_.front();
    outcomes_.pop_front();
    return outcome;
  }

  v1::UpsertResponse Store(const v1::PackedPoints& points) {
    const std::scoped_lock lock(mutex_);
    batch_sizes_.push_back(points.ids_size());
    stored_.mutable_ids()->MergeFrom(points.ids());
    stored_.mutable_payloads()->MergeFrom(points.payloads());
    stored_.mutable_vectors()->mutable_data()->append(points.vectors().data());
    v1::UpsertResponse response;
    response.set_upserted(points.ids_size());
    return response;
  }

  std::atomic<int> describe_calls_ = 0;
  std::mutex mutex_;
  std::deque<grpc::Status> outcomes_;
  std::vector<int> batch_sizes_;
  v1::PackedPoints stored_;
};

class ClientTest : public ::testing::Test {
 protected:
  ClientTest() { Serve("127.0.0.1:0"); }

  void Serve(const std::string& address) {
    grpc::EnableDefaultHealthCheckService(true);
    int port = 0;
    server_ = grpc::ServerBuilder()
                  .AddListeningPort(address, grpc::InsecureServerCredentials(), &port)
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

TEST_F(ClientTest, SplitsAnUpsertByTheBytesOfIdsVectorsAndPayloads) {
  const std::vector<std::string> ids = {"a", "b", std::string(100, 'c'), "d", "e", "f"};
  const std::vector<uint8_t> values = {'0', '1', '2', '3', '4', '5'};
  std::vector<v1::Payload> payloads(6);
  (*payloads[4].mutable_fields())["text"].set_string_value(std::string(100, 'x'));
  EXPECT_EQ(Connect({.batch_bytes = 50}).Upsert("c", {ids, Vectors(values, 1), payloads}).value().rows, 6);
  EXPECT_THAT(service_.batch_sizes(), ElementsAre(2, 1, 1, 1, 1));
  EXPECT_THAT(service_.stored().ids(), ElementsAreArray(ids));
  EXPECT_EQ(service_.stored().vectors().data(), "012345");
  EXPECT_EQ(service_.stored().payloads(4).fields().count("text"), 1);
}

TEST_F(ClientTest, AFailedUploadReportsWhatWasStoredAndWhereItStopped) {
  const std::vector<std::string> ids = {"a", "b", "bad", "d", "e"};
  Uploader uploader = Connect({.batch_bytes = 1}).StartUpload("c");
  const absl::Status status = uploader.Add({ids, Vectors(std::vector<float>(5), 1)});
  EXPECT_EQ(status, absl::InvalidArgumentError("bad id (in the batch that starts at row 2)"));
  EXPECT_EQ(uploader.Finish(), status);
  EXPECT_EQ(uploader.stored().rows, 2);
  EXPECT_THAT(service_.stored().ids(), ElementsAre("a", "b"));
}

TEST_F(ClientTest, AnUploadResumesInOrderWhereItWasTurnedAway) {
  service_.Script({kBusy, grpc::Status::OK, kLoading, grpc::Status::OK, grpc::Status::OK, kBusy});
  const std::vector<std::string> ids = {"a", "b", "c", "d"};
  const std::vector<uint8_t> values(8 << 20);
  EXPECT_EQ(Connect({.batch_bytes = 1}).Upsert("c", {ids, Vectors(values, 2 << 20)}).value().rows, 4);
  EXPECT_THAT(service_.stored().ids(), ElementsAreArray(ids));
}

TEST_F(ClientTest, TheTimeoutOfAnUploadIsForEachBatch) {
  Uploader uploader = Connect({.timeout = 2s}).StartUpload("c");
  const auto add = [&](const std::string& id) { return uploader.Add({{&id, 1}, Vectors(std::vector<float>(1))}); };
  EXPECT_EQ(add("a"), absl::OkStatus());
  std::this_thread::sleep_for(2100ms);
  // Returning shows that a batch does not wait for its own reply.
  EXPECT_EQ(add("slow"), absl::OkStatus());
  EXPECT_TRUE(absl::IsDeadlineExceeded(uploader.Finish()));
  EXPECT_EQ(uploader.stored().rows, 1);
  EXPECT_EQ(uploader.unconfirmed(), 1);
}

TEST_F(ClientTest, RetriesOnlyWhatMayPassAndIsSafeToRepeat) {
  const Client client = Connect();
  service_.Script({kBusy, kLoading});
  EXPECT_EQ(client.Count("c").status(), absl::OkStatus());
  service_.Script({kOverBudget});
  EXPECT_EQ(client.Count("c").status(), absl::ResourceExhaustedError("over the memory budget"));
  service_.Script({kBusy});
  EXPECT_EQ(client.DropCollection("c"), absl::OkStatus());
  service_.Script({kLoading});
  EXPECT_TRUE(absl::IsUnavailable(client.DropCollection("c")));
}

TEST_F(ClientTest, GivesUpWithTheServersOwnMessage) {
  service_.Script(std::deque(100, kLoading));
  EXPECT_EQ(Connect({.retry_for = 200ms}).Count("c").status(),
            absl::UnavailableError("the server at " + address_ + " is unavailable: loading collections"));
}

TEST_F(ClientTest, OutlastsARestart) {
  // While this is bound and does not listen, the server may take its port, and nothing else is given it.
  const int holder = socket(AF_INET, SOCK_STREAM, 0);
  ASSERT_GE(holder, 0);
  const absl::Cleanup release = [holder] { close(holder); };
  const int reuse = 1;
  ASSERT_EQ(setsockopt(holder, SOL_SOCKET, SO_REUSEADDR, &reuse, sizeof(reuse)), 0);
  sockaddr_in held = {};
  held.sin_family = AF_INET;
  held.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  socklen_t size = sizeof(held);
  ASSERT_EQ(bind(holder, reinterpret_cast<sockaddr*>(&held), size), 0);
  ASSERT_EQ(getsockname(holder, reinterpret_cast<sockaddr*>(&held), &size), 0);
  server_.reset();
  Serve("127.0.0.1:" + std::to_string(ntohs(held.sin_port)));

  const Client client = Connect();
  EXPECT_EQ(client.Count("c").status(), absl::OkStatus());
  server_.reset();
  const std::jthread restart([this] {
    std::this_thread::sleep_for(200ms);
    Serve(address_);
  });
  EXPECT_EQ(client.Count("c").status(), absl::OkStatus());
}

TEST_F(ClientTest, SendsTheKeyAndNeverShowsIt) {
  EXPECT_EQ(Connect({.api_key = "secret"}).Count("c").value(), 1);
  EXPECT_EQ(Connect().Count("c").value(), 0);
  const Client client = Connect({.api_key = "secret\n"});
  const absl::Status refusal = absl::InvalidArgumentError("the API key must be one word of printable ASCII");
  EXPECT_EQ(client.Count("c").status(), refusal);
  EXPECT_EQ(client.CheckReady(), refusal);
}

TEST_F(ClientTest, RefusesInputOfTheWrongShape) {
  const std::vector<float> values(6);
  const Client client = Connect();
  EXPECT_THAT(client.Upsert("c", {{}, Vectors(values, 3)}).status().ToString(), HasSubstr("0 ids for 2 vectors"));
  const std::vector<std::string> ids = {"a", "b"};
  EXPECT_THAT(client.Upsert("c", {ids, Vectors(values, 3), std::vector<v1::Payload>(1)}).status().ToString(),
              HasSubstr("1 payloads for 2 ids"));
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

TEST_F(ClientTest, DemandsTheHighestPositionThatAWriteReturned) {
  const Client client = Connect({.batch_bytes = 1});
  const auto demand = [&] { return client.Count("c").ok() ? service_.demanded.load() : UINT64_MAX; };
  service_.position = 5;
  EXPECT_EQ(demand(), 0);
  EXPECT_EQ(demand(), 0);
  EXPECT_EQ(client.DropCollection("c"), absl::OkStatus());
  EXPECT_EQ(demand(), 5);
  service_.position = 9;
  const std::vector<std::string> ids = {"a", "b"};
  EXPECT_EQ(client.Upsert("c", {ids, Vectors(std::vector<float>(2), 1)}).status(), absl::OkStatus());
  service_.position = 7;
  EXPECT_EQ(client.DropCollection("c"), absl::OkStatus());
  EXPECT_EQ(demand(), 9);
  client.set_position(2);
  EXPECT_EQ(demand(), 2);

  const Client forgetful = Connect({.consistency = {.read_your_writes = false}});
  EXPECT_EQ(forgetful.DropCollection("c"), absl::OkStatus());
  EXPECT_EQ(forgetful.position(), 0);
}

TEST_F(ClientTest, DemandsTheLatestUntilAnAnswerIsFresh) {
  int degraded = 0;
  const Client client = Connect(
      {.consistency = {.min_position = kLatestPosition, .on_degraded = [&](const v1::ReadState&) { ++degraded; }}});
  service_.position = 5;
  service_.stale = true;
  EXPECT_EQ(client.Count("c").status(), absl::OkStatus());
  EXPECT_EQ(degraded, 1);
  const Client strict =
      Connect({.retry_for = 0s, .consistency = {.min_position = kLatestPosition, .latest_may_be_stale = false}});
  EXPECT_TRUE(absl::IsUnavailable(strict.Count("c").status()));

  service_.stale = false;
  service_.Script({kLoading});
  EXPECT_EQ(client.Count("c").status(), absl::OkStatus());
  EXPECT_EQ(service_.demanded, kLatestPosition);
  EXPECT_EQ(client.position(), 5);
  EXPECT_EQ(degraded, 1);
}

TEST(AppendAnswers, JoinsWhatEachAnswerLacks) {
  v1::SearchBatchResponse joined;
  for (const uint32_t shard : {2, 0, 2}) {
    v1::SearchBatchResponse part;
    part.add_counts(0);
    part.mutable_state()->set_position(10 + shard);
    part.mutable_state()->set_stale(shard == 0);
    part.mutable_state()->add_missing_shards(shard);
    AppendAnswers(part, joined);
  }
  EXPECT_EQ(joined.state().position(), 10);
  EXPECT_TRUE(joined.state().stale());
  EXPECT_THAT(joined.state().missing_shards(), ElementsAre(0, 2));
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
  EXPECT_EQ(Connect().CheckReady(), absl::OkStatus());
  server_->GetHealthCheckService()->SetServingStatus(false);
  EXPECT_THAT(Connect().CheckReady().ToString(), HasSubstr("is not serving"));
  server_->Shutdown();
  EXPECT_THAT(Connect().CheckReady().ToString(), HasSubstr("no server answers at " + address_));
}

}  // namespace
}  // namespace robustnn::client
