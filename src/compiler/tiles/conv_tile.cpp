#include "compiler/tiles/conv_tile.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/arithmetic.hpp"

namespace inframe::compiler {

Fetches::Fetches(std::int64_t lines, std::int64_t line_packs, std::int64_t threads)
    : run(largest_divisor(threads, std::min(threads, line_packs))),
      runs(line_packs / run),
      count(runs * divide_up(lines, threads / run) + divide_up((line_packs - runs * run) * lines, threads)) {}

std::string to_string(const ConvTile& tile) {
  return fmt::format("{}x{}x{} by {}{}", tile.width, tile.height, tile.channels, tile.chunk,
                     tile.whole_window ? "" : " a tap");
}

std::int64_t input_channels(const Kernel& kernel) {
  return kernel.graph.shape(kernel.node.inputs[0])[1] / conv_of(kernel).groups;
}

std::int64_t output_channels(const Kernel& kernel) {
  return kernel.graph.shape(kernel.node.output)[1] / conv_of(kernel).groups;
}

std::int64_t tiles_a_row(const Kernel& kernel, const ConvTile& tile) {
  const Shape result = kernel.graph.shape(kernel.node.output);
  const Integers& spreads = conv_of(kernel).spreads;
  return result[0] * conv_of(kernel).groups * divide_up(output_channels(kernel), tile.channels) *
         element_count(spreads) * divide_up(conv_of(kernel).window[1].outputs, tile.width);
}

void write_fetched_window(const Kernel& kernel, const Fetches& fetches, std::size_t early_operands) {
  const bool splits = conv_of(kernel).splits_operands;
  // The first fetch comes before the vectors are staged, and a whole load is made in it.
  if (!splits) kernel.access.offer_shared_memory(vector_bytes);
  write_window(kernel, splits ? Form::pack : Form::halves, early_operands);
  if (splits) {
    kernel.shader.define("Fetched", "float[8]");
    kernel.shader.define("start_load", "load");
    kernel.shader.define({{"SPLITS_LOAD", 0}});
  }
  kernel.access.write_stage_vectors();
  kernel.shader.define({{"SPLITS_OPERANDS", splits},
                        {"RUN", fetches.run},
                        {"RUNS", fetches.runs},
                        {"FETCHES", fetches.count},
                        {"PREFETCHES", !kernel.target.architecture.lean}});
}

// A row has 8 sums and a quad of inputs. The weights of a quad, and addresses, take about 64 registers.
std::int64_t most_product_rows(const Target& target) {
  std::int64_t rows = 8;
  while (rows > 2 && 12 * rows + 64 > target.architecture.registers) rows /= 2;
  return rows;
}

void write_products(const Kernel& kernel, const ConvTile& tile, std::int64_t rows) {
  constexpr std::int64_t most_unrolled_taps = 5;
  const Window& window = conv_of(kernel).window;
  kernel.shader.define({{"ROWS", rows},
                        {"BLOCK_OUTPUTS", conv_of(kernel).block_outputs},
                        {"TILE_HEIGHT", tile.height},
                        {"PATCH_HEIGHT", tile.patch_height(window)}});
  kernel.shader.define("TAP_LOOP", window[0].taps > most_unrolled_taps ? "[[dont_unroll]]" : "LONG_LOOP");
}

Launch write_tiles(const Kernel& kernel, const ConvTile& tile, std::string file) {
  const Window& window = conv_of(kernel).window;
  const std::int64_t down = kernel.options.divide_size(window[0].outputs, tile.height);
  const Integers& spreads = conv_of(kernel).spreads;
  kernel.shader.define({{"SPREAD_Y", spreads[0]},
                        {"SPREAD_X", spreads[1]},
                        {"TILE_WIDTH", tile.width},
                        {"TILE_CHANNELS", tile.channels},
                        {"CHANNEL_TILES", divide_up(output_channels(kernel), tile.channels)},
                        {"CHUNK", tile.chunk},
                        {"WHOLE_WINDOW", tile.whole_window},
                        {"PACKS_ARE_PIXELS", tile.paired && !tile.whole_window},
                        {"PATCH_WIDTH", tile.patch_width(window)}});
  kernel.shader.integer("tiles_across", kernel.options.divide_size(window[1].outputs, tile.width));
  kernel.shader.integer("tiles_down", down);
  return {.file = std::move(file),
          .workgroups = tiles_a_row(kernel, tile) * down,
          .operations = conv_of(kernel).operations(kernel)};
}

}  // namespace inframe::compiler
