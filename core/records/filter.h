#ifndef ROBUSTNN_CORE_RECORDS_FILTER_H_
#define ROBUSTNN_CORE_RECORDS_FILTER_H_

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/records/payload.h"

namespace robustnn {

// A condition on points. proto/robustnn/v1/payload.proto describes each kind.
struct Filter {
  struct AnyOf {
    std::string field;
    std::vector<Scalar> values;
  };
  struct Bound {
    Scalar value;
    bool inclusive = true;
  };
  struct Range {
    std::string field;
    std::optional<Bound> lower;
    std::optional<Bound> upper;
  };
  struct Has {
    std::string field;
  };
  struct Ids {
    std::vector<std::string> ids;
  };
  struct All {
    std::vector<Filter> filters;
  };
  struct Any {
    std::vector<Filter> filters;
  };
  struct None {
    std::vector<Filter> filters;
  };

  // The default matches every point.
  std::variant<All, Any, None, AnyOf, Range, Has, Ids> condition;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_RECORDS_FILTER_H_
