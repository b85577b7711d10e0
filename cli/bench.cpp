#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "commands.hpp"
#include "failure.hpp"
#include "report.hpp"
#include "timing.hpp"

namespace inframe::cli {
namespace {

struct Figures {
  PipelineReport report;
  FrameTimes times;
  double bus_ms = 0;
  std::vector<StepProfile> steps;

  [[nodiscard]] std::int64_t tiles_a_frame() const { return report.tiles / report.pictures; }
};

Figures measure(const BenchCommand& command, Console& console) {
  const Model model = Model::load(command.model);
  ImagePipeline pipeline({model}, command.pipeline);
  const ImageFormat source{command.size.width, command.size.height};
  const std::vector<ImageFormat> sources(pipeline.source_count(), source);

  Figures figures{.times = time_frames(pipeline, sources)};
  figures.report = pipeline.report();
  figures.report.precision = precision_in_effect(figures.report.precision, std::span(&model, 1));
  figures.bus_ms = time_bus(*pipeline.choice().device, sources.size() * source.byte_size(),
                            pipeline.result_format(source).byte_size());
  if (command.profile) figures.steps = pipeline.profile(sources);

  explain(pipeline.choice(), command.pipeline.precision, console);
  for (const std::string& warning : figures.report.warnings) console.warn(warning);
  if (command.profile && figures.steps.empty()) console.warn(figures.report.runtime + " does not time single steps");
  return figures;
}

double a_second(double amount, const StepProfile& step) {
  return step.milliseconds > 0 ? amount * 1e3 / step.milliseconds : 0;
}

double teraflops(const StepProfile& step) { return a_second(step.operations, step) / 1e12; }
double gigabytes_a_second(const StepProfile& step) { return a_second(step.bytes, step) / 1e9; }

std::string size_of_frame(const BenchCommand& command) {
  return fmt::format("{}x{}", command.size.width, command.size.height);
}

std::string as_json(const BenchCommand& command, const Figures& figures) {
  Json json{{"model", command.model.string()},
            {"size", size_of_frame(command)},
            {"device", figures.report.device},
            {"runtime", figures.report.runtime},
            {"precision", to_string(figures.report.precision)},
            {"gpu_ms", figures.times.gpu},
            {"streamed_ms", figures.times.streamed},
            {"streamed_copy_ms", figures.times.streamed_copy},
            {"bus_ms", figures.bus_ms},
            {"tiles", figures.tiles_a_frame()},
            {"peak_device_bytes", figures.report.peak_device_bytes}};
  if (command.profile) json["profile"] = Json::array();
  for (const StepProfile& step : figures.steps) {
    json["profile"].push_back({{"kernel", step.kernel},
                               {"nodes", step.nodes},
                               {"ms", step.milliseconds},
                               {"tflop_per_s", teraflops(step)},
                               {"gb_per_s", gigabytes_a_second(step)}});
  }
  return to_text(json);
}

std::string as_prose(const BenchCommand& command, const Figures& figures) {
  std::string text =
      fmt::format("{} at {}, {}\n", command.model.string(), size_of_frame(command), where_it_ran(figures.report));
  const auto add = [&](double milliseconds, std::string_view what) {
    text += fmt::format("{:10.3f} ms  {}\n", milliseconds, what);
  };
  add(figures.times.gpu, "on the device, conversions included");
  add(figures.times.streamed, "host to host, in borrowed frames");
  add(figures.times.streamed_copy, "host to host, in ordinary memory");
  add(figures.bus_ms, "on the bus, both ways at once");
  text += fmt::format("{} a frame, {} MB of device memory\n", count_of(figures.tiles_a_frame(), "tile"),
                      figures.report.peak_device_bytes >> 20);
  if (!figures.steps.empty()) text += fmt::format("\n{:>10} {:>8} {:>8}  kernel: nodes\n", "ms", "TFLOP/s", "GB/s");
  for (const StepProfile& step : figures.steps) {
    text += fmt::format("{:10.3f} {:8.1f} {:8.0f}  {}: {}\n", step.milliseconds, teraflops(step),
                        gigabytes_a_second(step), step.kernel, fmt::join(step.nodes, ", "));
  }
  return text;
}

}  // namespace

int execute(const BenchCommand& command, Console& console) {
  const Figures figures = measure(command, console);
  print_result(command.json ? as_json(command, figures) : as_prose(command, figures));
  return exit_done;
}

}  // namespace inframe::cli
