#ifndef ROBUSTNN_CLIENT_CLI_FLAG_ADDERS_H_
#define ROBUSTNN_CLIENT_CLI_FLAG_ADDERS_H_

#include <string>
#include <vector>

#include "CLI/App.hpp"
#include "absl/status/statusor.h"
#include "client/cli/flag_values.h"

// The kinds of flag that are given to CLI11.
namespace robustnn::cli {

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
    for (const std::string& text : texts) {
      const absl::StatusOr<Parsed> parsed = parse(text);
      if (!parsed.ok()) throw CLI::ValidationError(name, std::string(parsed.status().message()));
      store(*parsed);
    }
    return true;
  };
  return app.add_option(flag.name, CLI::callback_t(convert), flag.help)->type_name(flag.value);
}

template <typename Target>
auto Into(Target& target) {
  return [&target](const auto& value) { target = value; };
}

// A flag that may be repeated.
inline CLI::Option* AddEach(CLI::App& verb, const Flag& flag, std::vector<std::string>& texts) {
  return Add(verb, flag, ParseUtf8, [&texts](const std::string& text) { texts.push_back(text); })->take_all();
}

inline CLI::Option* AddSwitch(CLI::App& verb, const char* name, bool& target, const char* help) {
  return verb.add_flag_callback(name, [&target] { target = true; }, help);
}

template <typename Repeated>
auto AssignTo(Repeated& target) {
  return [&target](const auto& items) { target.Assign(items.begin(), items.end()); };
}

}  // namespace robustnn::cli

#endif  // ROBUSTNN_CLIENT_CLI_FLAG_ADDERS_H_
