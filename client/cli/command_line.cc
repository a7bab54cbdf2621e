#include "client/cli/command_line.h"

#include <chrono>
#include <memory>
#include <sstream>
#include <utility>
#include <vector>

#include "CLI/App.hpp"
#include "CLI/Config.hpp"
#include "CLI/Formatter.hpp"
#include "client/cli/coordinate_flags.h"
#include "client/cli/flag_adders.h"
#include "client/cli/flag_groups.h"
#include "client/cli/flag_values.h"
#include "client/cpp/filter_json.h"
#include "client/cpp/point_json.h"
#include "core/runtime/status_macros.h"
#include "fmt/core.h"

namespace robustnn::cli {
namespace {

// A probe must fail rather than hang.
constexpr std::chrono::seconds kHealthTimeout(5);

void AddCollection(CLI::App& verb, std::string& collection) {
  Add(verb, {"COLLECTION", "", "The collection's name"}, ParseUtf8, Into(collection))->required();
}

// Every remaining argument. Asking for ever more keeps them as typed: a list of CLI11's own would take
// the id [1,2] for two ids.
CLI::Option* AddRest(CLI::App& verb, const Flag& flag, std::vector<std::string>& texts) {
  return AddEach(verb, flag, texts)
      ->expected(CLI::detail::expected_max_vector_size, CLI::detail::expected_max_vector_size);
}

template <typename Store>
CLI::Option* AddFilter(CLI::App& verb, Store store) {
  return Add(verb, {"--filter", "JSON", R"(Only points that match, such as '{"genre":"rock","year":{"gte":1990}}')"},
             client::ParseFilter, store);
}

// What every verb that sends queries takes.
template <typename QueryCommand>
void AddQueryArguments(CLI::App& verb, QueryCommand& command) {
  v1::SearchOptions& options = command.options;
  AddCollection(verb, command.collection);
  verb.add_option("FILE", command.queries.file, "Queries: CSV, .npy, JSON Lines, HDF5 and more; - for standard input")
      ->type_name("")
      ->required();
  Add(verb, {"--rows", "FIRST[:END]", "One row of FILE, or those from FIRST to before END, counting from 0"}, ParseRows,
      Into(command.queries.rows));
  AddFileFlags(verb, command.queries.reading);
  AddDistanceFlags(verb, *options.mutable_distance(), command.headers);
  Add(verb, {"--limit", "N", "Results for each query (default 10)"}, ParseCount,
      [&](uint32_t limit) { options.set_limit(limit); });
  Add(verb, {"--recall", "R", "The share of the true nearest points to find (default 0.95)"}, ParseNumber,
      [&](double recall) { options.set_recall(recall); });
}

// What search, evaluate and bench take, and tune does not.
void AddResultFlags(CLI::App& verb, v1::SearchOptions& options) {
  AddFilter(verb, [&](const v1::Filter& filter) { *options.mutable_filter() = filter; });
  Add(verb, {"--radius", "D", "Only points at most this far are results"}, ParseNumber,
      [&](double radius) { options.set_radius(radius); });
  verb.add_flag_callback(
      "--bicriteria", [&] { options.set_bicriteria(true); }, "Drop as much as the guaranteed profile's promise needs");
}

// What a reply may say about each result.
void AddDetailFlags(CLI::App& verb, v1::SearchOptions& options) {
  verb.add_flag_callback("--with-payload", [&] { options.set_with_payload(true); }, "Show each result's payload");
  verb.add_flag_callback(
      "--explain", [&] { options.set_explain(true); }, "List the coordinates that each result dropped");
}

// The two alternatives to --recall.
void AddPlanFlags(CLI::App& verb, v1::SearchOptions& options) {
  verb.add_flag_callback("--exact", [&] { options.set_exact(true); }, "Consider every point")->excludes("--recall");
  for (CLI::Option* flag : {
           Add(verb, {"--embeddings", "N", "Embeddings to search (default all)"}, ParseCount,
               [&](uint32_t count) { options.mutable_effort()->set_embeddings(count); }),
           Add(verb, {"--embedding-width", "N", "Candidates kept in each embedding (default 4)"}, ParseCount,
               [&](uint32_t width) { options.mutable_effort()->set_embedding_width(width); }),
           Add(verb, {"--walk-width", "N", "Candidates kept in the whole graph (default 100; 0 skips it)"}, ParseCount,
               [&](uint32_t width) { options.mutable_effort()->set_walk_width(width); }),
           Add(verb, {"--walk-margin", "SHARE", "Also keep those this near the --limit-th best (default 0)"},
               ParseNumber, [&](double margin) { options.mutable_effort()->set_walk_margin(margin); }),
           Add(verb, {"--stop-distance", "D", "Stop once --limit points this near are known"}, ParseNumber,
               [&](double distance) { options.mutable_effort()->set_stop_distance(distance); }),
       }) {
    flag->group("Effort, for experts, instead of --recall or --exact")->excludes("--recall", "--exact");
  }
}

void AddArguments(CLI::App& verb, ImportCommand& command) {
  v1::CollectionSettings& settings = command.settings;
  AddCollection(verb, command.collection);
  verb.add_option("FILE", command.file, "Points: CSV, .npy, JSON Lines, HDF5 and more; - for standard input")
      ->type_name("")
      ->required();
  AddSwitch(verb, "--ratings", command.ratings, "FILE has rows of user, item and rating, for a sparse collection");
  verb.add_flag_callback(
      "--center", [&] { settings.set_center(true); }, "Compare ratings after subtracting each user's own mean");
  AddFileFlags(verb, command.reading);
  AddDistanceFlags(verb, *settings.mutable_distance(), command.headers);
  Add(verb, {"--names", "FILE|A,B,...", "A name for each coordinate"}, ParseNames,
      AssignTo(*settings.mutable_coordinate_names()));
  Add(verb, {"--image-shape", "HxW[xC]", "Lets the console draw points (default: from the array's axes)"},
      ParseImageShape, AssignTo(*settings.mutable_image_shape()));
  AddSwitch(verb, "--standardize", command.standardize,
            "Weigh each column by 1 / its spread, for columns in different units")
      ->excludes("--weights");
  Add(verb, {"--profile", "fast|guaranteed", "guaranteed has proven bounds, and is far slower (default fast)"},
      ParseProfile, [&](v1::Profile profile) { settings.mutable_index()->set_profile(profile); });
  Add(verb, {"--epsilon", "E", "With --profile guaranteed: promise a distance within 1 + E"}, ParseNumber,
      [&](double epsilon) { settings.mutable_index()->set_epsilon(epsilon); });
  Add(verb, {"--delta", "D", "n points get n^D embeddings (default 0.15)"}, ParseNumber,
      [&](double delta) { settings.mutable_index()->set_delta(delta); });
  Add(verb, {"--type", "float32|uint8", "How to store points (default: uint8 for a file of bytes, else float32)"},
      ParseElementType, [&](v1::ElementType type) { settings.set_element_type(type); });
  Add(verb, {"--id-prefix", "TEXT", "Goes before each id"}, ParseUtf8, Into(command.id_prefix));
  Add(verb, {"--first-id", "N", "The first row's number, for a file without ids (default 0)"}, ParseFirstId,
      Into(command.first_id));
  AddSwitch(verb, "--replace", command.replace, "Let row numbers overwrite the points that have them as ids");
  AddSwitch(verb, "--no-wait", command.no_wait, "Return once stored, while indexing goes on");
}

void AddArguments(CLI::App& verb, ExportCommand& command) {
  AddCollection(verb, command.collection);
  Add(verb, {"FILE", "", "Where to write JSON Lines (default standard output)"}, ParsePath, Into(command.file));
  AddFilter(verb, Into(command.filter));
  AddSwitch(verb, "--replace", command.replace, "Overwrite FILE if it exists");
  AddSwitch(verb, "--no-settings", command.no_settings,
            "Leave out the first line, which has the collection's settings");
}

void AddArguments(CLI::App& verb, UpsertCommand& command) {
  AddCollection(verb, command.collection);
  Add(verb, {"--id", "ID", "A point with this id is replaced, payload and all"}, ParseUtf8, Into(command.id))
      ->required();
  Add(verb, {"--vector", "X,Y,...", "nan or nothing is a missing value"}, ParseVector, Into(command.vector));
  Add(verb, {"--ratings", "ITEM=R,...", "Instead of --vector, in a sparse collection"}, ParseNamedValues,
      Into(command.ratings))
      ->excludes("--vector");
  Add(verb, {"--payload", "JSON", R"(Such as '{"genre":"rock","year":1991}')"}, client::ParsePayload,
      Into(command.payload));
}

void AddArguments(CLI::App& verb, PatchCommand& command) {
  v1::PointPatch& patch = command.patch;
  AddCollection(verb, command.collection);
  Add(verb, {"--id", "ID", "The point, which a sparse collection creates if it is absent"}, ParseUtf8,
      Into(*patch.mutable_id()))
      ->required();
  Add(verb, {"--set", "NAME=V,...", "New values, by item, or by coordinate name or number from 0"}, ParseNamedValues,
      [&](const client::Ratings& values) { patch.mutable_set()->insert(values.begin(), values.end()); });
  Add(verb, {"--clear", "A,B,...", "Items or coordinates that become missing"}, ParseNameList,
      AssignTo(*patch.mutable_clear()));
}

void AddArguments(CLI::App& verb, DeleteCommand& command) {
  AddCollection(verb, command.collection);
  CLI::Option* ids = AddRest(verb, {"ID", "", "The points to delete"}, command.ids);
  AddFilter(verb, Into(command.filter))->excludes(ids);
  AddSwitch(verb, "--all", command.all, "Delete every point, or with --filter, allow it to match them all")
      ->excludes(ids);
}

void AddReadFlags(CLI::App& verb, v1::ReadOptions& read) {
  verb.add_flag_callback("--no-vectors", [&] { read.set_omit_vectors(true); }, "Show only ids and payloads");
}

void AddArguments(CLI::App& verb, GetCommand& command) {
  AddCollection(verb, command.collection);
  AddRest(verb, {"ID", "", "The points to show"}, command.ids)->required();
  AddReadFlags(verb, command.read);
}

void AddArguments(CLI::App& verb, CountCommand& command) {
  AddCollection(verb, command.collection);
  AddFilter(verb, Into(command.filter));
}

void AddArguments(CLI::App& verb, ScrollCommand& command) {
  AddCollection(verb, command.collection);
  AddFilter(verb, Into(command.filter));
  Add(verb, {"--after", "ID", "Start after this id"}, ParseUtf8, Into(command.after));
  Add(verb, {"--limit", "N", "The most points to show (default 100)"}, ParsePositiveCount, Into(command.limit));
  AddReadFlags(verb, command.read);
}

void AddArguments(CLI::App& verb, SearchCommand& command) {
  AddQueryArguments(verb, command);
  verb.get_option("FILE")->required(false);
  Add(verb, {"--vector", "X,Y,...", "One query, instead of FILE; nan or nothing is a missing value"}, ParseVector,
      Into(command.queries.vector))
      ->excludes("FILE", "--rows");
  AddEach(verb, {"--id", "ID", "A stored point as the query, left out of its results; may be repeated"}, command.ids)
      ->excludes("FILE", "--rows", "--vector");
  Add(verb, {"--ratings", "ITEM=R,...", "One query of a sparse collection"}, ParseNamedValues, Into(command.ratings))
      ->excludes("FILE", "--rows", "--vector", "--id");
  AddDetailFlags(verb, command.options);
  AddResultFlags(verb, command.options);
  AddPlanFlags(verb, command.options);
}

void AddArguments(CLI::App& verb, RecommendCommand& command) {
  v1::RecommendOptions& options = command.options;
  AddCollection(verb, command.collection);
  AddEach(verb, {"--id", "ID", "A stored user; may be repeated"}, command.ids);
  Add(verb, {"--ratings", "ITEM=R,...", "A visitor's ratings, instead of --id"}, ParseNamedValues,
      Into(command.ratings))
      ->excludes("--id");
  Add(verb, {"--limit", "N", "Items for each user (default 10)"}, ParseCount,
      [&](uint32_t limit) { options.set_limit(limit); });
  Add(verb, {"--neighbors", "N", "How many of the nearest users to pool (default 100)"}, ParseCount,
      [&](uint32_t count) { options.set_neighbors(count); });
  Add(verb, {"--allow", "A,B,...", "Recommend only these items"}, ParseNameList,
      [&](const Names& items) { AssignTo (*options.mutable_allow()->mutable_ids())(items); });
  Add(verb, {"--exclude", "A,B,...", "Never recommend these"}, ParseNameList, AssignTo(*options.mutable_exclude()));
  AddFilter(verb, [&](const v1::Filter& filter) { *options.mutable_filter() = filter; });
  AddSwitch(verb, "--details", command.details, "Add predicted_rating, support and popular to CSV");
  AddDistanceFlags(verb, *options.mutable_distance(), command.headers);
}

void AddArguments(CLI::App& verb, TuneCommand& command) { AddQueryArguments(verb, command); }

void AddArguments(CLI::App& verb, EvaluateCommand& command) {
  AddQueryArguments(verb, command);
  Add(verb, {"--sample", "N", "The most queries to use, evenly spaced (default 1000)"}, ParsePositiveCount,
      Into(command.sample));
  AddResultFlags(verb, command.options);
  AddPlanFlags(verb, command.options);
}

void AddArguments(CLI::App& verb, BenchCommand& command) {
  AddQueryArguments(verb, command);
  CLI::Option* file = verb.get_option("FILE")->required(false);
  file->description(file->get_description() + " (default: stored points, by id)");
  verb.get_option("--rows")->needs(file);
  Add(verb, {"--seconds", "S", "The length of each phase (default 5)"}, ParseTimeout, Into(command.duration));
  Add(verb, {"--concurrency", "N", "The most calls in flight (default 8)"}, ParsePositiveCount,
      Into(command.concurrency));
  Add(verb, {"--batch", "N", "Queries in each call (default 1)"}, ParsePositiveCount, Into(command.batch));
  Add(verb, {"--rate", "R", "Queries a second (default: half of the throughput, which is found first)"}, ParseNumber,
      Into(command.rate));
  Add(verb, {"--sample", "N", "The most different queries to use, evenly spaced (default 10000)"}, ParsePositiveCount,
      Into(command.sample));
  AddDetailFlags(verb, command.options);
  AddResultFlags(verb, command.options);
  AddPlanFlags(verb, command.options);
}

void AddArguments(CLI::App& verb, DescribeCommand& command) { AddCollection(verb, command.collection); }
void AddArguments(CLI::App& verb, DropCommand& command) { AddCollection(verb, command.collection); }
void AddArguments(CLI::App& /*verb*/, ListCommand& /*command*/) {}
void AddArguments(CLI::App& /*verb*/, SnapshotsCommand& /*command*/) {}
void AddArguments(CLI::App& /*verb*/, LimitsCommand& /*command*/) {}

void AddArguments(CLI::App& verb, AliasCommand& command) {
  AddCollection(verb, command.collection);
  AddRest(verb, {"ALIAS", "", "New aliases, or ones to move here"}, command.aliases)->required();
}

void AddArguments(CLI::App& verb, UnaliasCommand& command) {
  AddRest(verb, {"ALIAS", "", "The aliases to remove"}, command.aliases)->required();
}

void AddArguments(CLI::App& verb, SnapshotCommand& command) {
  AddCollection(verb, command.collection);
  Add(verb, {"SNAPSHOT", "", "Its name (default: the collection's and the time)"}, ParseUtf8, Into(command.snapshot));
}

void AddSnapshot(CLI::App& verb, std::string& snapshot) {
  Add(verb, {"SNAPSHOT", "", "The snapshot's name"}, ParseUtf8, Into(snapshot))->required();
}

void AddArguments(CLI::App& verb, DropSnapshotCommand& command) { AddSnapshot(verb, command.snapshot); }

void AddArguments(CLI::App& verb, RestoreCommand& command) {
  AddCollection(verb, command.collection);
  AddSnapshot(verb, command.snapshot);
  AddSwitch(verb, "--replace", command.replace, "Take the place of the collection if it exists, in one step");
}

void AddArguments(CLI::App& verb, HealthCommand& command) {
  AddSwitch(verb, "--live", command.live, "Ask only whether it is running, which it is while it loads");
}

template <typename Verb>
void AddVerb(CLI::App& app, Invocation& invocation, const char* name, const char* help) {
  const auto command = std::make_shared<Verb>();
  CLI::App& verb = *app.add_subcommand(name, help)->group("Verbs");
  verb.footer("Every verb also takes --format and the connection flags; see robustnn --help.");
  AddArguments(verb, *command);
  verb.callback([&invocation, command] { invocation.command = *command; });
}

void Define(CLI::App& app, Invocation& invocation) {
  app.set_version_flag("--version", "robustnn " ROBUSTNN_VERSION);
  app.get_formatter()->label("SUBCOMMAND", "VERB");
  // Falling through lets these flags come after the verb too.
  app.fallthrough()->require_subcommand(0, 1);
  Add(app, {"--format", "table|csv|json", "How to print results (default table)"}, ParseFormat,
      Into(invocation.format));
  AddConnectionFlags(app, invocation.connection);

  AddVerb<ImportCommand>(app, invocation, "import", "Store a file's rows as points, creating the collection if absent");
  AddVerb<ExportCommand>(app, invocation, "export", "Write settings and points as JSON Lines, which import reads back");
  AddVerb<UpsertCommand>(app, invocation, "upsert", "Store one point");
  AddVerb<PatchCommand>(app, invocation, "patch", "Set or clear some of a point's ratings or coordinates");
  AddVerb<DeleteCommand>(app, invocation, "delete", "Remove points, by id or by filter");
  AddVerb<GetCommand>(app, invocation, "get", "Show points by id");
  AddVerb<CountCommand>(app, invocation, "count", "Count points");
  AddVerb<ScrollCommand>(app, invocation, "scroll", "Show points in the order of their ids");
  AddVerb<SearchCommand>(app, invocation, "search", "Find the nearest points to each query");
  AddVerb<RecommendCommand>(app, invocation, "recommend", "Rank the items that a user has not rated");
  AddVerb<TuneCommand>(app, invocation, "tune", "Fit the effort of later searches to sample queries");
  AddVerb<EvaluateCommand>(app, invocation, "evaluate", "Measure recall, latency and throughput on sample queries");
  AddVerb<BenchCommand>(app, invocation, "bench", "Measure throughput, and latency at a fixed rate, under load");
  AddVerb<DescribeCommand>(app, invocation, "describe", "Show a collection's size, settings and indexing progress");
  AddVerb<ListCommand>(app, invocation, "list", "Show every collection");
  AddVerb<DropCommand>(app, invocation, "drop", "Remove a collection and its points");
  AddVerb<AliasCommand>(app, invocation, "alias", "Make other names stand for a collection, in one step");
  AddVerb<UnaliasCommand>(app, invocation, "unalias", "Remove aliases");
  AddVerb<SnapshotCommand>(app, invocation, "snapshot", "Save a collection in the server's snapshot folder");
  AddVerb<SnapshotsCommand>(app, invocation, "snapshots", "Show every snapshot");
  AddVerb<DropSnapshotCommand>(app, invocation, "drop-snapshot", "Remove a snapshot");
  AddVerb<RestoreCommand>(app, invocation, "restore", "Check a snapshot, and make a collection of it");
  AddVerb<LimitsCommand>(app, invocation, "limits", "Show the server's version, memory budget and limits");
  AddVerb<HealthCommand>(app, invocation, "health", "Exit with status 0 if the server is serving");
}

absl::Status FitToVerb(const Command& command, client::ClientOptions& connection) {
  if (std::holds_alternative<HealthCommand>(command) && !connection.timeout) connection.timeout = kHealthTimeout;
  if (std::holds_alternative<BenchCommand>(command)) connection.retry_for = {};
  // What these read decides what is kept or lost.
  if (std::holds_alternative<ExportCommand>(command) || std::holds_alternative<ImportCommand>(command) ||
      std::holds_alternative<DeleteCommand>(command)) {
    if (connection.consistency.allow_partial) {
      return absl::InvalidArgumentError("export, import and delete need every shard; leave out --allow-partial");
    }
    connection.consistency.latest_may_be_stale = false;
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Invocation> ParseCommandLine(int argc, const char* const* argv) {
  Invocation invocation;
  CLI::App app("Nearest neighbours after ignoring each pair's worst coordinates.", "robustnn");
  Define(app, invocation);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    app.exit(request, text);
    return Invocation{.help = text.str()};
  } catch (const CLI::ParseError& error) {
    const std::string verb = app.get_subcommands().empty() ? "" : app.get_subcommands().front()->get_name() + " ";
    return absl::InvalidArgumentError(fmt::format("{}\nSee robustnn {}--help.", error.what(), verb));
  }
  if (app.get_subcommands().empty()) return absl::InvalidArgumentError("a verb is required\n\n" + app.help());
  RETURN_IF_ERROR(FitToVerb(invocation.command, invocation.connection));
  return invocation;
}

}  // namespace robustnn::cli
