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
#include "client/cli/flag_values.h"
#include "fmt/core.h"

namespace robustnn::cli {
namespace {

// A probe must fail rather than hang.
constexpr std::chrono::seconds kHealthTimeout(5);

struct Flag {
  const char* name;
  const char* value;
  const char* help;
};

// Adds a flag whose value goes through `parse` to `store`. CLI11's own conversions would read 010 as
// octal and accept "nan".
template <typename Parsed, typename Store>
CLI::Option* Add(CLI::App& app, const Flag& flag, absl::StatusOr<Parsed> (*parse)(const std::string&), Store store) {
  const auto convert = [name = flag.name, parse, store](const CLI::results_t& texts) {
    const absl::StatusOr<Parsed> parsed = parse(texts.front());
    if (!parsed.ok()) throw CLI::ValidationError(name, std::string(parsed.status().message()));
    store(*parsed);
    return true;
  };
  return app.add_option(flag.name, CLI::callback_t(convert), flag.help)->type_name(flag.value);
}

template <typename Target>
auto Into(Target& target) {
  return [&target](const auto& value) { target = value; };
}

void AddCollection(CLI::App& verb, std::string& collection) {
  Add(verb, {"COLLECTION", "", "The collection's name"}, ParseUtf8, Into(collection))->required();
}

template <typename Strings>
auto AssignTo(Strings& target) {
  return [&target](const std::vector<std::string>& names) { target.Assign(names.begin(), names.end()); };
}

void AddDistanceFlags(CLI::App& verb, v1::Distance& distance, Headers& headers) {
  const auto merge = [&](const v1::Distance& field) { distance.MergeFrom(field); };
  for (CLI::Option* flag : {
           Add(verb, {"--ignore", "N|N%", "How many of each pair's largest gaps to drop"}, ParseIgnore, merge),
           Add(verb, {"--p", "P", "From 0.25 to 16: 1 sums the remaining gaps; 2 is Euclidean"}, ParseNumber,
               [&](double p) { distance.set_p(p); }),
           Add(verb, {"--costs", "FILE|LIST", "Instead of --ignore: the price of dropping each coordinate"},
               ParsePerCoordinate,
               [&](const PerCoordinateFlag& costs) {
                 *distance.mutable_costs() = costs.numbers;
                 headers.costs = costs.header;
               }),
           Add(verb, {"--budget", "B", "What each pair may spend on costs (default 1)"}, ParseNumber,
               [&](double budget) { distance.set_budget(budget); }),
           Add(verb, {"--weights", "FILE|LIST", "A multiplier on each gap. A LIST is 1,2,0.5 or NAME=VALUE,..."},
               ParsePerCoordinate,
               [&](const PerCoordinateFlag& weights) {
                 *distance.mutable_weights() = weights.numbers;
                 headers.weights = weights.header;
               }),
           Add(verb, {"--mask", "A,B,...", "Coordinates to leave out, by name or by number from 0"}, ParseNameList,
               AssignTo(*distance.mutable_mask())),
           Add(verb, {"--missing-gap", "G|inf|none", "The gap where a point lacks a value (default none: skip it)"},
               ParseMissingGap, merge),
           Add(verb, {"--min-overlap", "SHARE", "The share of coordinates that a point must keep (default 0.5)"},
               ParseNumber, [&](double share) { distance.set_min_overlap(share); }),
       }) {
    flag->group("Distance");
  }
}

// What every verb that sends queries takes.
template <typename QueryCommand>
void AddQueryArguments(CLI::App& verb, QueryCommand& command) {
  v1::SearchOptions& options = command.options;
  AddCollection(verb, command.collection);
  verb.add_option("FILE", command.queries.file, "Queries: .npy or IDX, plain or gzipped")->type_name("")->required();
  Add(verb, {"--rows", "FIRST[:END]", "One row of FILE, or those from FIRST to before END, counting from 0"}, ParseRows,
      Into(command.queries.rows));
  AddDistanceFlags(verb, *options.mutable_distance(), command.headers);
  Add(verb, {"--limit", "N", "Results for each query (default 10)"}, ParseCount,
      [&](uint32_t limit) { options.set_limit(limit); });
  Add(verb, {"--recall", "R", "The share of the true nearest points to find (default 0.95)"}, ParseNumber,
      [&](double recall) { options.set_recall(recall); });
}

// What search and evaluate take, and tune does not.
void AddResultFlags(CLI::App& verb, v1::SearchOptions& options) {
  Add(verb, {"--radius", "D", "Only points at most this far are results"}, ParseNumber,
      [&](double radius) { options.set_radius(radius); });
  verb.add_flag_callback(
      "--bicriteria", [&] { options.set_bicriteria(true); }, "Drop as much as the guaranteed profile's promise needs");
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
  verb.add_option("FILE", command.file, "Points: .npy or IDX, plain or gzipped")->type_name("")->required();
  AddDistanceFlags(verb, *settings.mutable_distance(), command.headers);
  Add(verb, {"--names", "FILE|A,B,...", "A name for each coordinate"}, ParseNames,
      AssignTo(*settings.mutable_coordinate_names()));
  verb.add_flag_callback(
          "--standardize", [&] { command.standardize = true; },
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
  Add(verb, {"--id-prefix", "TEXT", "Goes before each row's number in its id"}, ParseUtf8, Into(command.id_prefix));
  Add(verb, {"--first-id", "N", "The first row's number (default 0)"}, ParseFirstId, Into(command.first_id));
  verb.add_flag_callback("--no-wait", [&] { command.no_wait = true; }, "Return once stored, while indexing goes on");
}

void AddArguments(CLI::App& verb, SearchCommand& command) {
  AddQueryArguments(verb, command);
  verb.get_option("FILE")->required(false);
  Add(verb, {"--vector", "X,Y,...", "One query, instead of FILE; nan or nothing is a missing value"}, ParseVector,
      Into(command.queries.vector))
      ->excludes("FILE", "--rows");
  verb.add_flag_callback(
      "--explain", [&] { command.options.set_explain(true); }, "List the coordinates that each result dropped");
  AddResultFlags(verb, command.options);
  AddPlanFlags(verb, command.options);
}

void AddArguments(CLI::App& verb, TuneCommand& command) { AddQueryArguments(verb, command); }

void AddArguments(CLI::App& verb, EvaluateCommand& command) {
  AddQueryArguments(verb, command);
  Add(verb, {"--sample", "N", "The most queries to use, evenly spaced (default 1000)"}, ParsePositiveCount,
      Into(command.sample));
  AddResultFlags(verb, command.options);
  AddPlanFlags(verb, command.options);
}

void AddArguments(CLI::App& verb, DescribeCommand& command) { AddCollection(verb, command.collection); }
void AddArguments(CLI::App& verb, DropCommand& command) { AddCollection(verb, command.collection); }
void AddArguments(CLI::App& /*verb*/, ListCommand& /*command*/) {}
void AddArguments(CLI::App& /*verb*/, HealthCommand& /*command*/) {}

template <typename Verb>
void AddVerb(CLI::App& app, Invocation& invocation, const char* name, const char* help) {
  const auto command = std::make_shared<Verb>();
  CLI::App& verb = *app.add_subcommand(name, help)->group("Verbs");
  verb.footer("Every verb also takes --server, --format and --timeout; see robustnn --help.");
  AddArguments(verb, *command);
  verb.callback([&invocation, command] { invocation.command = *command; });
}

void Define(CLI::App& app, Invocation& invocation) {
  app.set_version_flag("--version", "robustnn " ROBUSTNN_VERSION);
  app.get_formatter()->label("SUBCOMMAND", "VERB");
  // Falling through lets these flags come after the verb too.
  app.fallthrough()->require_subcommand(0, 1);
  app.add_option("--server", invocation.connection.address, "Default " + invocation.connection.address)
      ->type_name("HOST:PORT")
      ->envname("ROBUSTNN_SERVER");
  Add(app, {"--format", "table|csv|json", "How to print results (default table)"}, ParseFormat,
      Into(invocation.format));
  Add(app, {"--timeout", "SECONDS", "The deadline of each call to the server (default none; 5 for health)"},
      ParseTimeout, Into(invocation.connection.timeout));

  AddVerb<ImportCommand>(app, invocation, "import", "Store a file's rows as points, creating the collection if absent");
  AddVerb<SearchCommand>(app, invocation, "search", "Find the nearest points to each query");
  AddVerb<TuneCommand>(app, invocation, "tune", "Fit the effort of later searches to sample queries");
  AddVerb<EvaluateCommand>(app, invocation, "evaluate", "Measure recall, latency and throughput on sample queries");
  AddVerb<DescribeCommand>(app, invocation, "describe", "Show a collection's size, settings and indexing progress");
  AddVerb<ListCommand>(app, invocation, "list", "Show every collection");
  AddVerb<DropCommand>(app, invocation, "drop", "Remove a collection and its points");
  AddVerb<HealthCommand>(app, invocation, "health", "Exit with status 0 if the server is serving");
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
  if (std::holds_alternative<HealthCommand>(invocation.command) && !invocation.connection.timeout) {
    invocation.connection.timeout = kHealthTimeout;
  }
  return invocation;
}

}  // namespace robustnn::cli
