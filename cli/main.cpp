#include <exception>
#include <new>
#include <variant>

#include "commands.hpp"
#include "console.hpp"
#include "failure.hpp"
#include "platform.hpp"
#include "staged_file.hpp"

namespace inframe::cli {
namespace {

int execute(const PrintCommand& command, Console& /*console*/) {
  print_result(command.text);
  return exit_done;
}

int execute_arguments(int count, char** arguments) {
  Console console;
  try {
    return std::visit([&](const auto& command) { return execute(command, console); },
                      parse_arguments(count, arguments));
  } catch (const UsageError& error) {
    console.error(error.what());
    console.note("run with --help to see the commands and their options");
    return exit_wrong_usage;
  } catch (const std::bad_alloc&) {
    console.error("out of host memory");
  } catch (const std::exception& error) {
    console.error(error.what());
  }
  return exit_failed;
}

}  // namespace
}  // namespace inframe::cli

int main(int count, char** arguments) {
  using namespace inframe::cli;
  platform::prepare_streams();
  platform::on_interruption(abandon_outputs);
  const int status = execute_arguments(count, arguments);
  if (status != exit_done) abandon_outputs();
  return status;
}
