#include "client/cli/flag_groups.h"

#include <cstdlib>

#include "client/cli/flag_adders.h"
#include "client/cli/flag_values.h"

namespace robustnn::cli {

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
           Add(verb,
               {"--missing-gap", "G|inf|none",
                "The gap where a point lacks a value (default none: skip it; for ratings, see describe)"},
               ParseMissingGap, merge),
           Add(verb, {"--min-overlap", "SHARE", "The share of coordinates that a point must keep (default 0.5)"},
               ParseNumber, [&](double share) { distance.set_min_overlap(share); }),
       }) {
    flag->group("Distance");
  }
}

void AddFileFlags(CLI::App& verb, files::FileOptions& options) {
  files::TableOptions& table = options.table;
  const auto add_choice = [&](const char* name, auto& target, auto value, const char* help) {
    return verb.add_flag_callback(name, [&target, value] { target = value; }, help);
  };
  for (CLI::Option* flag : {
           AddEach(verb, {"--missing", "VALUE", "Stands for a missing value, as -200 may; may be repeated"},
                   options.missing),
           Add(verb, {"--file-format", "EXTENSION", "fvecs, fbin and so on, for a pipe or a file with another name"},
               ParseFileFormat, Into(options.extension)),
           Add(verb, {"--dataset", "NAME", "Of an HDF5 file (default: train for points, test for queries)"}, ParseUtf8,
               Into(options.dataset)),
           Add(verb, {"--encoding", "NAME", "Of text that is not UTF-8, such as windows-1252"}, ParseUtf8,
               Into(options.encoding)),
           Add(verb, {"--id-column", "COLUMN", "A table's ids, by name or number from 1 (default: the one called id)"},
               ParseUtf8, Into(table.id_column)),
           Add(verb, {"--columns", "A,B,3-9", "The coordinates (default: the columns of numbers), or USER,ITEM,RATING"},
               ParseNameList, Into(table.columns)),
           Add(verb, {"--payload-columns", "A,B,3-9", "Payload, besides the columns of text"}, ParseNameList,
               Into(table.payload_columns)),
           Add(verb, {"--skip-columns", "A,B,3-9", "Columns to leave out"}, ParseNameList, Into(table.skip_columns)),
           Add(verb, {"--skip-lines", "N", "Lines to pass over at the top of a table"}, ParseCount,
               Into(table.skip_lines)),
           Add(verb, {"--separator", "CHAR|tab|space", "What is between a table's cells"}, ParseSeparator,
               Into(table.separator)),
           add_choice("--header", table.header, true, "The table's first row names its columns"),
           add_choice("--no-header", table.header, false, "It is a row like the others")->excludes("--header"),
           add_choice("--decimal-comma", table.decimal_mark, ',', "1,234 has decimals, and 1.234 thousands"),
           add_choice("--decimal-point", table.decimal_mark, '.', "1.234 has decimals, and 1,234 thousands")
               ->excludes("--decimal-comma"),
       }) {
    flag->group("Reading FILE");
  }
}

void AddConnectionFlags(CLI::App& app, client::ClientOptions& options) {
  if (const char* key = std::getenv("ROBUSTNN_API_KEY")) options.api_key = FirstKey(key);
  client::TlsOptions& tls = options.tls;
  // A run knows nothing of the writes of the runs before it.
  options.consistency.min_position = client::kLatestPosition;
  for (CLI::Option* flag : {
           app.add_option("--server", options.address, "Default " + options.address)
               ->type_name("HOST:PORT")
               ->envname("ROBUSTNN_SERVER"),
           Add(app, {"--timeout", "SECONDS", "The deadline of each call to the server (default none; 5 for health)"},
               ParseTimeout, Into(options.timeout)),
           Add(app,
               {"--retry-for", "SECONDS", "How long to wait for a busy, loading or restarting server (default 10)"},
               ParseSeconds, Into(options.retry_for)),
           Add(app,
               {"--min-position", "N", "The least position of a cluster's answers (default: its latest; 0 is any)"},
               ParsePosition, Into(options.consistency.min_position)),
           AddSwitch(app, "--allow-partial", options.consistency.allow_partial,
                     "Let a cluster's answer leave out the shards that are down"),
           Add(app, {"--api-key-file", "FILE", "Holds the API key, instead of $ROBUSTNN_API_KEY"}, ReadKeyFile,
               Into(options.api_key)),
           AddSwitch(app, "--tls", tls.enabled, "Use TLS; each flag below implies it"),
           Add(app, {"--tls-ca", "FILE", "The authorities to trust (default: the system's)"}, ParsePath,
               Into(tls.ca_file))
               ->envname("ROBUSTNN_TLS_CA"),
           Add(app, {"--tls-client-cert", "FILE", "A certificate to show the server"}, ParsePath,
               Into(tls.client_cert_file))
               ->envname("ROBUSTNN_TLS_CLIENT_CERT"),
           Add(app, {"--tls-client-key", "FILE", "Its private key"}, ParsePath, Into(tls.client_key_file))
               ->envname("ROBUSTNN_TLS_CLIENT_KEY"),
           Add(app, {"--tls-server-name", "NAME", "The name in the server's certificate, if it is not HOST"}, ParseUtf8,
               Into(tls.server_name))
               ->envname("ROBUSTNN_TLS_SERVER_NAME"),
       }) {
    flag->group("Connection");
  }
}

}  // namespace robustnn::cli
