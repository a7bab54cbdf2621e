#include "server/call_runner.h"

#include <chrono>
#include <new>
#include <stdexcept>
#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "prometheus/text_serializer.h"
#include "server/printable.h"

namespace robustnn::server {
namespace {

using namespace std::chrono_literals;
using std::chrono::system_clock;
using testing::HasSubstr;

class CallRunnerTest : public testing::Test {
 protected:
  absl::Status Call(CallRunner::Handler handler, system_clock::duration timeout = 1h) {
    CallerWatch caller(system_clock::now() + timeout, [] { return false; });
    return runner_.Run(caller, handler);
  }

  std::string Metrics() const { return prometheus::TextSerializer().Serialize(registry_.Collect()); }

 private:
  prometheus::Registry registry_;
  CallRunner runner_{"Search", registry_};
};

TEST_F(CallRunnerTest, ExceptionsBecomeStatuses) {
  EXPECT_TRUE(absl::IsResourceExhausted(Call([](const Cancellation&) -> absl::Status { throw std::bad_alloc(); })));
  const absl::Status status = Call([](const Cancellation&) -> absl::Status { throw std::runtime_error("broken"); });
  EXPECT_TRUE(absl::IsInternal(status));
  EXPECT_THAT(std::string(status.message()), HasSubstr("broken"));
}

TEST_F(CallRunnerTest, WorkStoppedByItsDeadlineIsDeadlineExceeded) {
  const auto work_until_cancelled = [](const Cancellation& cancellation) {
    while (!cancellation.Requested()) {
    }
    return absl::CancelledError();
  };
  EXPECT_TRUE(absl::IsDeadlineExceeded(Call(work_until_cancelled, 5ms)));
}

TEST_F(CallRunnerTest, MessagesAreEscapedAndBounded) {
  const absl::Status status =
      Call([](const Cancellation&) { return absl::NotFoundError("a\n\x1b\xff" + std::string(100'000, 'z')); });
  EXPECT_THAT(std::string(status.message()), testing::StartsWith(R"(a\x0a\x1b\xffz)"));
  EXPECT_THAT(std::string(status.message()), testing::EndsWith("z..."));
  EXPECT_EQ(status.message().size(), kPrintableBytes + 3);
}

TEST_F(CallRunnerTest, CountsRefusalsAsWellAsAnswers) {
  EXPECT_TRUE(Call([](const Cancellation&) { return absl::OkStatus(); }).ok());
  EXPECT_FALSE(Call([](const Cancellation&) { return absl::ResourceExhaustedError("full"); }).ok());
  EXPECT_THAT(Metrics(), HasSubstr(R"(robustnn_requests_total{code="OK",method="Search"} 1)"));
  EXPECT_THAT(Metrics(), HasSubstr(R"(robustnn_requests_total{code="RESOURCE_EXHAUSTED",method="Search"} 1)"));
  EXPECT_THAT(Metrics(), HasSubstr(R"(robustnn_request_duration_seconds_count{method="Search"} 2)"));
}

}  // namespace
}  // namespace robustnn::server
