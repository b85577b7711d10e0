#include "compiler/kernels/dense.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/kernels/fragments.hpp"
#include "core/arithmetic.hpp"

namespace inframe::compiler {
namespace {

/// The registers that a matrix of 16 rows takes in each of 32 invocations: fp16 inputs, and fp32 sums.
std::int64_t pointwise_registers(std::int64_t inputs, std::int64_t sums) {
  constexpr std::int64_t span = 32;
  return round_up(inputs, span) / 4 + round_up(sums, span) / 2;
}

std::int64_t channels_of(const Kernel& kernel, std::size_t input) {
  return kernel.graph.shape(kernel.node.inputs[input]).back();
}

}  // namespace

bool fits_pointwise(std::int64_t inputs, std::int64_t second_outputs) {
  // Each subgroup loads all the weights for itself, so a deeper layer is faster in tiles that share them.
  constexpr std::int64_t most_inputs = 256;
  constexpr std::int64_t most_registers = 150;
  return inputs <= most_inputs && pointwise_registers(inputs, second_outputs) <= most_registers;
}

std::int64_t DenseOperator::write_layer(const Kernel& kernel, Form input, Form normalised, Form hidden) const {
  Shader& shader = kernel.shader;
  shader.define({{"INPUTS", channels_of(kernel, 0)},
                 {"OUTPUTS", channels_of(kernel, 2)},
                 {"TWINS", twins},
                 {"NORMALIZES", norm.has_value()}});
  shader.address("weights", kernel.access.schedule().storage[kernel.node.inputs[1]]->block, false);
  shader.add_global("float[8]", "held[2]");
  const RowAccess rows(kernel, 1);
  rows.write_load("load_input", 0, input);
  rows.write_load("load_hidden", 2, hidden);
  if (norm) {
    shader.define({{"CENTRES", norm->centres}});
    shader.number("epsilon", norm->epsilon);
    shader.add_file("normalize.glsl");
    rows.write_load("load_normalized", 3, normalised);
  }
  rows.write_store_pack();
  return rows.count();
}

double DenseOperator::operations(const Kernel& kernel) const {
  return 2 * static_cast<double>(element_count(kernel.graph.shape(kernel.node.inputs[2]))) *
         static_cast<double>(twins * channels_of(kernel, 0));
}

std::string DenseOperator::features() const {
  return fmt::format("{}{}", norm ? ", norm" : "", twins > 1 ? ", gate" : "");
}

Launch Matvec::write(const Kernel& kernel) const {
  constexpr std::int64_t thread_multiple = 32;
  const std::int64_t most =
      kernel.target.most_threads >= 256 && kernel.target.shared_bytes >= 32768 ? 256 : usual_threads;
  const std::int64_t packs = divide_up(channels_of(kernel, 0), pack_width);
  const std::int64_t threads = round_up(divide_up(packs, divide_up(packs, most)), thread_multiple);
  const Shape result = kernel.graph.shape(kernel.node.output);
  const std::int64_t rows = element_count({result.begin(), result.end() - 1});
  const std::int64_t workgroups = rows * divide_up(channels_of(kernel, 2), pack_width);
  const std::int64_t shared_floats = pack_width * twins * (threads + 16 + 4);  // `shares` and `parts`.
  kernel.access.awaits().allow(threads, workgroups, 4 * shared_floats);
  write_layer(kernel, Form::pack, Form::pack, Form::pack);
  if (rows == 1) {
    kernel.shader.define({{"row_count", 1}});
  } else {
    kernel.shader.integer("row_count", rows);
  }
  for (std::size_t input = first_scales(); input < kernel.node.inputs.size(); ++input) {
    const Storage& storage = *kernel.access.schedule().storage[kernel.node.inputs[input]];
    const bool are_scales = input == first_scales();
    kernel.shader.address(are_scales ? "scales" : "zeros", storage.block, false);
    kernel.shader.define(are_scales ? "ScalesIn" : "ZerosIn",
                         storage.type == DataType::float16 ? "HalvesIn" : "FloatsIn");
  }
  const Shape weights = kernel.graph.shape(kernel.node.inputs[1]);
  const std::int64_t block_packs = bits <= 8 ? weights[2] / bits : 1;
  const std::int64_t row_packs = bits <= 8 ? weights[1] * block_packs : weights[1] / pack_width;
  kernel.access.write_warm_vectors();
  kernel.shader.define({{"THREADS", threads},
                        {"BITS", bits},
                        {"ROW_PACKS", row_packs},
                        {"BLOCK_PACKS", block_packs},
                        {"LOADS_EARLY", !kernel.target.architecture.lean},
                        {"KEEPS_ORDER", 1}});
  return {.file = "matvec.comp",
          .workgroups = workgroups,
          .candidates = {fmt::format("matvec{}{}", bits <= 8 ? fmt::format(", {} bits", bits) : "", features())},
          .operations = operations(kernel)};
}

Launch Pointwise::write(const Kernel& kernel) const {
  constexpr std::int64_t subgroups = 4;
  constexpr std::int64_t subgroups_a_multiprocessor = 16;
  constexpr std::int64_t most_registers = 170;
  const Fragments fragments = *fragments_of(kernel.target);
  const std::int64_t inputs = channels_of(kernel, 0);
  const std::int64_t second_outputs = has_second_layer ? kernel.graph.shape(kernel.node.output).back() : 0;
  std::vector<std::int64_t> tiles{1};
  if (2 * pointwise_registers(inputs, second_outputs + twins * 32) <= most_registers) tiles.push_back(2);
  const std::int64_t own_tiles = tiles.at(kernel.candidate);

  const bool loads_halves =
      !norm || kernel.loads.holds_halves(kernel.node.inputs[0], kernel.graph.shape(kernel.node.output).size() - 1);
  const std::int64_t rows = write_layer(kernel, loads_halves ? Form::halves : Form::pack, Form::halves,
                                        has_second_layer ? Form::halves : Form::pack);
  const std::int64_t span = fragments.span();
  const std::int64_t steps =
      (divide_up(inputs, span) * twins + divide_up(second_outputs, span)) * fragments.matrices() * fragments.matrices();
  write_fragments(kernel.shader, kernel.target);
  kernel.shader.define({{"THREADS", subgroups * kernel.target.subgroup_size},
                        {"ROWS", own_tiles},
                        {"SECOND_OUTPUTS", second_outputs},
                        {"LOADS_HALVES", loads_halves},
                        {"AHEAD", largest_divisor(steps, 8)}});

  // Few rows leave the device idle, so their outputs are shared out too.
  const std::int64_t bands = kernel.options.divide_size(rows, subgroups * own_tiles * fragments.side);
  const std::int64_t spans = divide_up(channels_of(kernel, 2), span);
  const std::int64_t wanted = multiprocessors_of(kernel.target) * subgroups_a_multiprocessor / (bands * subgroups);
  const std::int64_t spans_a_part =
      has_second_layer ? spans : kernel.options.by_size(divide_up(spans, std::max<std::int64_t>(wanted, 1)));
  const std::int64_t parts = divide_up(spans, spans_a_part);
  kernel.shader.integer("row_count", rows);
  kernel.shader.integer("spans_a_part", spans_a_part);
  kernel.shader.integer("part_count", parts);
  Launch launch{.file = "pointwise.comp",
                .workgroups = bands * parts,
                .cooperative_matrices = true,
                .operations = operations(kernel) + 2 * static_cast<double>(rows) *
                                                       static_cast<double>(channels_of(kernel, 2) * second_outputs)};
  for (const std::int64_t each : tiles) {
    launch.candidates.push_back(fmt::format("pointwise {} rows{}{}", each * fragments.side, features(),
                                            has_second_layer ? ", two layers" : ""));
  }
  return launch;
}

}  // namespace inframe::compiler
