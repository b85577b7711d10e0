#pragma once

#include <fmt/format.h>

#include <cerrno>
#include <stdexcept>
#include <string>
#include <system_error>
#include <utility>

namespace inframe::cli {

inline constexpr int exit_done = 0;
inline constexpr int exit_failed = 1;
inline constexpr int exit_wrong_usage = 2;

/// The one exception that ends the program with exit_wrong_usage.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <class Exception = std::runtime_error, class... Arguments>
[[noreturn]] void fail(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw Exception(fmt::format(format, std::forward<Arguments>(arguments)...));
}

/// Why the last call into the C library failed.
[[nodiscard]] inline std::string system_reason() { return std::generic_category().message(errno); }

}  // namespace inframe::cli
