#include "core/storage/postgres_connection.h"

#include <fmt/core.h>
#include <libpq-fe.h>
#include <poll.h>
#include <sys/eventfd.h>

#include <array>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "core/runtime/status_macros.h"

namespace robustnn {
namespace {

constexpr int kBinary = 1;
// How often a wait looks at its cancellation.
constexpr int kPollMilliseconds = 50;

// The timeouts free the counter row from a node that is paused or cut off. The planner's statistics know
// nothing of a new collection, and would have it scan the table for each id.
constexpr const char* kSessionSettings = R"(
  SET idle_in_transaction_session_timeout = '5s';
  SET lock_timeout = '10s';
  SET statement_timeout = '15s';
  SET tcp_user_timeout = '10s';
  SET tcp_keepalives_idle = 5;
  SET tcp_keepalives_interval = 2;
  SET default_transaction_isolation = 'read committed';
  SET enable_seqscan = off;
  SET jit = off;
  SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') <> 'remote_apply')";

absl::Status Ignore(const PostgresRow& /*row*/) { return absl::OkStatus(); }

// A password with a bare '@' or '/' spills into these, which libpq's messages quote.
bool HoldsStrayText(const PQconninfoOption& option) {
  if (option.val == nullptr) return false;
  const std::string_view keyword = option.keyword;
  const std::string_view value = option.val;
  if (keyword == "port") return value.find_first_not_of("0123456789,") != std::string_view::npos;
  return (keyword == "host" || keyword == "dbname") && value.find('@') != std::string_view::npos;
}

}  // namespace

absl::Status CheckPostgresUrl(const std::string& url) {
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> options(PQconninfoParse(url.c_str(), nullptr),
                                                                             &PQconninfoFree);
  bool valid = !url.empty() && options != nullptr;
  for (const PQconninfoOption* option = options.get(); valid && option->keyword != nullptr; ++option) {
    valid = !HoldsStrayText(*option);
  }
  if (valid) return absl::OkStatus();
  return absl::InvalidArgumentError(
      "the store's URL is malformed; write postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with any special "
      "characters percent-encoded");
}

// The number of dimensions, whether there are NULLs, the type, the length and the first index.
PostgresArray::PostgresArray(Of type) {
  for (const uint32_t field : {1U, 0U, static_cast<uint32_t>(type), 0U, 1U}) bytes_ += BigEndian(field);
}

void PostgresArray::Add(std::string_view element) {
  bytes_.replace(3 * sizeof(uint32_t), sizeof(uint32_t), BigEndian(++size_));
  bytes_.append(BigEndian<uint32_t>(element.size())).append(element);
}

std::string_view PostgresRow::Bytes(int column) const {
  return {PQgetvalue(result_, 0, column), static_cast<size_t>(PQgetlength(result_, 0, column))};
}

void PostgresConnection::Finisher::operator()(pg_conn* connection) const { PQfinish(connection); }

absl::Status PostgresConnection::Open() {
  Close();
  // The URL comes last, so that it overrides the others.
  const std::array<const char*, 8> keywords = {
      "application_name", "connect_timeout",      "keepalives_idle", "keepalives_interval",
      "tcp_user_timeout", "target_session_attrs", "dbname",          nullptr};
  const std::array<const char*, 8> values = {"robustnn", "3", "5", "2", "20000", "read-write", url_.c_str(), nullptr};
  connection_.reset(PQconnectdbParams(keywords.data(), values.data(), /*expand_dbname=*/1));
  if (PQstatus(connection_.get()) != CONNECTION_OK || PQsetnonblocking(connection_.get(), 1) != 0) {
    absl::Status failure = Failure();
    Close();
    return failure;
  }
  PQsetNoticeProcessor(connection_.get(), [](void*, const char*) {}, nullptr);
  patience_ = kPrompt;
  return Script(kSessionSettings);
}

void PostgresConnection::Close() {
  connection_.reset();
  prepared_.clear();
}

absl::Status PostgresConnection::Script(const char* sql) {
  return Exchange([&] { return PQsendQuery(connection_.get(), sql); }, Ignore);
}

// Besides saving time, this makes the parameters the first message of a statement. The server's limit on idling
// in a transaction runs until that has arrived whole, so it covers a node that is paused while it sends them.
absl::StatusOr<std::string> PostgresConnection::Prepare(const char* sql) {
  if (const auto found = prepared_.find(sql); found != prepared_.end()) return found->second;
  const std::string name = fmt::format("s{}", prepared_.size());
  RETURN_IF_ERROR(Exchange([&] { return PQsendPrepare(connection_.get(), name.c_str(), sql, 0, nullptr); }, Ignore));
  return prepared_[sql] = name;
}

absl::Status PostgresConnection::Query(const char* sql, Parameters parameters, Visitor visit) {
  ASSIGN_OR_RETURN(const std::string name, Prepare(sql));
  std::vector<const char*> values;
  std::vector<int> lengths;
  for (const std::string_view parameter : parameters) {
    // A null pointer would mean NULL.
    values.push_back(parameter.empty() ? "" : &parameter.front());
    lengths.push_back(static_cast<int>(parameter.size()));
  }
  const std::vector<int> formats(values.size(), kBinary);
  const auto send = [&] {
    const int sent = PQsendQueryPrepared(connection_.get(), name.c_str(), static_cast<int>(values.size()),
                                         values.data(), lengths.data(), formats.data(), kBinary);
    return sent == 0 ? 0 : PQsetSingleRowMode(connection_.get());
  };
  return Exchange(send, visit);
}

absl::StatusOr<uint64_t> PostgresConnection::Number(const char* sql, Parameters parameters) {
  uint64_t number = 0;
  RETURN_IF_ERROR(Query(sql, parameters, [&](const PostgresRow& row) {
    number = row.Number(0);
    return absl::OkStatus();
  }));
  return number;
}

absl::Status PostgresConnection::Exchange(absl::FunctionRef<int()> send, Visitor visit) {
  if (!is_open()) return absl::UnavailableError("the connection to PostgreSQL was lost");
  absl::Cleanup close = [this] { Close(); };
  if (send() == 0) return Failure();
  RETURN_IF_ERROR(Flush());
  while (true) {
    RETURN_IF_ERROR(AwaitResult());
    const std::unique_ptr<PGresult, decltype(&PQclear)> result(PQgetResult(connection_.get()), &PQclear);
    if (!result) break;
    const ExecStatusType kind = PQresultStatus(result.get());
    if (kind == PGRES_SINGLE_TUPLE) {
      RETURN_IF_ERROR(visit(PostgresRow(result.get())));
    } else if (kind != PGRES_COMMAND_OK && kind != PGRES_TUPLES_OK) {
      return Failure(result.get());
    }
  }
  std::move(close).Cancel();
  return absl::OkStatus();
}

absl::Status PostgresConnection::Flush() {
  Clock::time_point last_heard = Clock::now();
  while (const int unsent = PQflush(connection_.get())) {
    if (unsent < 0) return Failure();
    RETURN_IF_ERROR(Pump(POLLIN | POLLOUT, last_heard));
  }
  return absl::OkStatus();
}

absl::Status PostgresConnection::AwaitResult() {
  if (PQisBusy(connection_.get()) == 0) return absl::OkStatus();
  // TLS may hold bytes that the socket no longer shows.
  if (PQconsumeInput(connection_.get()) == 0) return Failure();
  Clock::time_point last_heard = Clock::now();
  while (PQisBusy(connection_.get()) != 0) RETURN_IF_ERROR(Pump(POLLIN, last_heard));
  return absl::OkStatus();
}

absl::Status PostgresConnection::Pump(int events, Clock::time_point& last_heard) {
  if (cancellation_.Requested()) return absl::CancelledError("the wait for PostgreSQL was cancelled");
  if (Poll(events)) {
    last_heard = Clock::now();
  } else if (Clock::now() - last_heard > patience_) {
    return absl::UnavailableError(fmt::format("PostgreSQL has not answered for {} s", patience_.count()));
  }
  return PQconsumeInput(connection_.get()) == 0 ? Failure() : absl::OkStatus();
}

bool PostgresConnection::Poll(int events, int wake) const {
  const pollfd socket{.fd = is_open() ? PQsocket(connection_.get()) : -1, .events = static_cast<int16_t>(events)};
  std::array watched = {socket, pollfd{.fd = wake, .events = POLLIN}};
  return poll(watched.data(), watched.size(), kPollMilliseconds) > 0 && watched[0].revents != 0;
}

void PostgresConnection::AwaitNotification(std::chrono::milliseconds limit, int wake) {
  const Clock::time_point deadline = Clock::now() + limit;
  while (!TakeNotifications() && Clock::now() < deadline && !cancellation_.Requested()) {
    if (eventfd_t count = 0; wake >= 0 && eventfd_read(wake, &count) == 0) return;
    if (Poll(POLLIN, wake) && PQconsumeInput(connection_.get()) == 0) {
      Close();
      return;
    }
  }
}

bool PostgresConnection::TakeNotifications() {
  if (!is_open()) return false;
  bool any = false;
  while (PGnotify* const notification = PQnotifies(connection_.get())) {
    PQfreemem(notification);
    any = true;
  }
  return any;
}

absl::Status PostgresConnection::Failure(const pg_result* result) const {
  const char* const primary = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
  const std::string_view text = primary != nullptr ? primary : PQerrorMessage(connection_.get());
  const std::string message = fmt::format("PostgreSQL: {}", text.substr(0, text.find('\n')));
  const char* const field = PQresultErrorField(result, PG_DIAG_SQLSTATE);
  const std::string_view state = field != nullptr ? field : "";
  constexpr std::string_view kDiskFull = "53100";
  constexpr std::string_view kInsufficientPrivilege = "42501";
  if (state == kDiskFull) return absl::ResourceExhaustedError(message);
  if (state != kInsufficientPrivilege) return absl::UnavailableError(message);
  return absl::FailedPreconditionError(message + "; use a role that may create, or owns, the schema robustnn");
}

}  // namespace robustnn
