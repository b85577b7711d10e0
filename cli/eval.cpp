#include <list>
#include <nlohmann/json.hpp>

#include "commands.hpp"
#include "failure.hpp"
#include "npy.hpp"
#include "report.hpp"
#include "staged_file.hpp"

namespace inframe::cli {
namespace {

// The session checks types too, but cannot name the file. NumPy's default of float64 makes this the commonest mistake.
void check_type(const Model& model, const NamedTensor& given, const std::filesystem::path& path) {
  for (const TensorInfo& input : model.inputs()) {
    if (input.name != given.name || input.type == given.tensor.type() || input.type == DataType::other) continue;
    fail("{0} holds {1}, but the input '{2}' of {3} takes {4}; save the array as {4}", path.string(),
         to_string(given.tensor.type()), input.name, model.name(), to_string(input.type));
  }
}

Bindings read_inputs(const EvalCommand& command, const Model& model) {
  Bindings inputs;
  for (const auto& [name, path] : command.inputs) {
    inputs.push_back({name, read_npy(path)});
    check_type(model, inputs.back(), path);
  }
  return inputs;
}

std::vector<std::filesystem::path> name_outputs(const EvalCommand& command, const Model& model) {
  FileLedger ledger;
  ledger.will_read(command.model);
  for (const auto& [name, path] : command.inputs) ledger.will_read(path);
  std::vector<std::filesystem::path> paths;
  for (const TensorInfo& output : model.outputs()) {
    paths.push_back(command.folder / fmt::format("output_{}.npy", paths.size()));
    ledger.will_write(paths.back(), fmt::format("the output '{}'", output.name));
  }
  if (!command.report.empty()) ledger.will_write(command.report, "the report");
  return paths;
}

}  // namespace

int execute(const EvalCommand& command, Console& console) {
  const Model model = Model::load(command.model);
  const std::vector<std::filesystem::path> paths = name_outputs(command, model);
  const Bindings inputs = read_inputs(command, model);
  Session session(model, command.session);
  const Outputs outputs = session.run(inputs);
  const PipelineReport report = report_on(session, command.session.precision);
  explain(session.choice(), command.session.precision, console);

  // All are written before any takes its name.
  make_folder(command.folder);
  std::list<StagedFile> files;
  for (std::size_t output = 0; output < paths.size(); ++output) {
    write_npy(outputs[output], files.emplace_back(paths[output]));
  }
  if (!command.report.empty()) {
    files.emplace_back(command.report).write(to_text(to_json(report, session.choice(), console)));
  }
  for (StagedFile& file : files) file.commit();

  for (std::size_t output = 0; output < paths.size(); ++output) {
    console.note(fmt::format("{}: '{}', {} {}", paths[output].string(), model.outputs()[output].name,
                             to_string(outputs[output].type()), to_string(outputs[output].shape())));
  }
  console.note(fmt::format("done in {:.1f} s, {}", console.seconds(), where_it_ran(report)));
  return exit_done;
}

}  // namespace inframe::cli
