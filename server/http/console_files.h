#ifndef ROBUSTNN_SERVER_HTTP_CONSOLE_FILES_H_
#define ROBUSTNN_SERVER_HTTP_CONSOLE_FILES_H_

#include <map>
#include <string_view>

namespace robustnn::server {

// The text of each file in console/, by the path that it is served at.
const std::map<std::string_view, std::string_view>& ConsoleFiles();

}  // namespace robustnn::server

#endif  // ROBUSTNN_SERVER_HTTP_CONSOLE_FILES_H_
