// A libFuzzer target. Each input is a few calls, which go through the server's own dispatcher. A crash, a
// sanitizer's report, an INTERNAL or UNKNOWN status and a reply that cannot be parsed are all findings.
//
// Writes go to a catalogue made for that input alone, so that a finding can be replayed. Reads may also go to
// one that has an index, which is too slow to build for every input.

#include <array>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "core/collection/catalog.h"
#include "core/collection/snapshots.h"
#include "fmt/core.h"
#include "google/protobuf/stubs/logging.h"
#include "grpcpp/impl/codegen/proto_utils.h"
#include "grpcpp/impl/grpc_library.h"
#include "server/dispatcher.h"
#include "server/grpc_exchange.h"
#include "server/memory_plan.h"
#include "tests/fuzz/examples.h"
#include "tests/fuzz/request_maker.h"

namespace robustnn::fuzz {
namespace {

namespace fs = std::filesystem;

constexpr size_t kCallsAnInput = 8;
constexpr size_t kFewPoints = 24;
constexpr size_t kIndexedPoints = 2500;
constexpr size_t kAllowance = 256 * server::kMebibyte;
constexpr std::chrono::milliseconds kPatience(200);

void Require(bool condition, const std::string& finding) {
  if (condition) return;
  fmt::print(stderr, "finding: {}\n", finding);
  std::abort();
}

void Require(const absl::Status& status) { Require(status.ok(), status.ToString()); }

void AddPoints(Collection& collection, size_t first, size_t count) {
  std::minstd_rand random(first + 1);
  std::vector<std::string> ids;
  std::vector<uint8_t> values(count * kDimension);
  for (uint8_t& value : values) value = random() % 16;
  std::vector<Payload> payloads;
  for (size_t i = first; i < first + count; ++i) {
    ids.push_back(std::to_string(i));
    const Scalar letter = std::string(1, static_cast<char>('a' + i % 3));
    payloads.push_back(
        {{"a", letter}, {"b", Scalar(static_cast<int64_t>(i))}, {"c", std::vector<Scalar>{i % 2 == 0, 0.5}}});
  }
  Require(collection.Upsert(std::move(ids), VectorsView::Of(values, kDimension), payloads).status());
}

class TemporaryFolder {
 public:
  TemporaryFolder() { Require(mkdtemp(path_.data()) != nullptr, "cannot make " + path_); }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() { fs::remove_all(path_); }

  fs::path path() const { return path_; }

 private:
  std::string path_ = fs::temp_directory_path() / "robustnn-fuzz-XXXXXX";
};

// All of a server but its ports. It has the collections "a", "b" and "d", and the first has the alias "c" and the
// snapshot "a".
class Server {
 public:
  explicit Server(size_t points) {
    const CollectionSettings named = {.dimension = kDimension,
                                      .coordinate_names = {"a", "b", "c", "d", "e", "f", "g", "h"}};
    Load("a", named, points);
    Load("b", {.dimension = kDimension, .element_type = ElementType::kUint8}, points);
    Load("d", {.dimension = kDimension, .profile = Profile::kGuaranteed}, kFewPoints);
    Require(catalog_.UpdateAliases({{"c", "a"}}, {}));
    Require(snapshots_.Create("a", "a").status());
  }

  void Call(const server::Method& method, const std::string& bytes) {
    // In two slices, as a request may come from the network.
    const size_t half = bytes.size() / 2;
    const std::array slices = {grpc::Slice(bytes.substr(0, half)), grpc::Slice(bytes.substr(half))};
    grpc::ByteBuffer request(slices.data(), slices.size());
    grpc::ByteBuffer response;
    server::GrpcExchange exchange(request, response);
    server::CallerWatch caller(std::chrono::system_clock::now() + kPatience, [] { return false; });
    const absl::Status status = dispatcher_.Serve(method, /*authorization=*/"", caller, exchange);
    const std::string& name = method.descriptor->name();
    Require(!absl::IsInternal(status) && !absl::IsUnknown(status), name + " returned " + status.ToString());
    if (!status.ok()) return;
    const auto reply = NewMessage(*method.descriptor->output_type());
    Require(grpc::SerializationTraits<google::protobuf::Message>::Deserialize(&response, reply.get()).ok(),
            name + " made a malformed reply");
  }

 private:
  // Leaves deleted points, and a tail after any index.
  void Load(const std::string& name, const CollectionSettings& settings, size_t points) {
    const auto collection = catalog_.Create(name, settings);
    Require(collection.status());
    AddPoints(**collection, 0, points);
    (*collection)->WaitUntilIndexed();
    AddPoints(**collection, points - 2, 4);
    Require((*collection)->Delete({"3", "5"}).status());
  }

  const server::MemoryPlan plan_ = server::PlanMemory(kAllowance);
  const TemporaryFolder folder_;
  // It never settles, since the shared catalogue must not change during a run.
  Catalog catalog_{{.times = {.settle = std::chrono::days(365)}, .memory_bytes = plan_.engine}};
  const Snapshots snapshots_{catalog_, folder_.path()};
  server::Gates gates_{/*threads=*/1, /*max_queue=*/0, plan_};
  prometheus::Registry registry_;
  server::Dispatcher dispatcher_{{.catalog = catalog_, .snapshots = snapshots_}, /*keys=*/{}, gates_, registry_};
};

void Run(std::span<const uint8_t> input) {
  // gRPC's buffers need this, and no port is opened to do it.
  static const grpc::internal::GrpcLibraryInitializer library;
  // Protobuf would log every string that is not UTF-8.
  const google::protobuf::LogSilencer silence;
  static Server indexed(kIndexedPoints);
  std::unique_ptr<Server> fresh;

  RequestMaker maker(input);
  for (size_t call = 0; call < kCallsAnInput && !maker.done(); ++call) {
    const Example& example = Examples()[maker.Choose(Examples().size())];
    const server::Method& method = *example.method;
    const bool shared = method.access == server::Access::kRead && maker.Choose(2) == 0;
    if (!shared && fresh == nullptr) fresh = std::make_unique<Server>(kFewPoints);
    (shared ? indexed : *fresh).Call(method, maker.Make(*example.request));
  }
}

}  // namespace
}  // namespace robustnn::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  robustnn::fuzz::Run({data, size});
  return 0;
}
