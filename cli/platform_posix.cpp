#include <unistd.h>

#include <csignal>

#include "failure.hpp"
#include "platform.hpp"

namespace inframe::cli::platform {

void prepare_streams() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

bool standard_error_is_terminal() { return isatty(STDERR_FILENO) != 0; }

std::size_t read_standard_input(std::span<std::byte> bytes) {
  std::size_t filled = 0;
  while (filled < bytes.size()) {
    const ssize_t count = read(STDIN_FILENO, bytes.data() + filled, bytes.size() - filled);
    if (count == 0) break;
    if (count > 0) {
      filled += static_cast<std::size_t>(count);
    } else if (errno != EINTR) {
      fail("cannot read standard input: {}", system_reason());
    }
  }
  return filled;
}

}  // namespace inframe::cli::platform
