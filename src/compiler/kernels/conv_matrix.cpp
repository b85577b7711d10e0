// The constants of the convolutions on cooperative matrices.

#include <fmt/format.h>

#include "compiler/lower/matmul.hpp"
#include "compiler/tiles/matrix_layer.hpp"
#include "core/arithmetic.hpp"

namespace inframe::compiler {
namespace {

/// Writing out the products of more taps than this takes a driver seconds to compile.
constexpr std::int64_t most_unrolled_taps = 36;

Strips strips_of(const MatrixLayer& layer, const Division& division) {
  const WindowAxis& down = layer.window[0];
  return {.abreast = tiles_a_row(layer.kernel, layer.tile(division)),
          .rows = down.outputs,
          .stride = down.stride,
          .window = down.span(1),
          .lines_at_once = layer.patch_height(division),
          .row_multiple = layer.rows_together(),
          .tallest = division.tallest,
          .resident = layer.resident(division),
          .height_parameter = layer.kernel.shader.place_of("TILE_HEIGHT"),
          .count_parameter = layer.kernel.shader.place_of("tiles_down")};
}

const char* kernel_name(const MatrixLayer& layer, const Division& division) {
  if (division.product) return "product";
  return division.strip ? "conv_strip" : layer.kernel.target.architecture.lean ? "conv_lean" : "conv_matrix";
}

std::string describe(const MatrixLayer& layer, const Division& division) {
  std::string text = fmt::format("{} {}, {} subgroups of {}", kernel_name(layer, division),
                                 to_string(layer.tile(division)), division.subgroups(), division.blocks);
  if (division.split > 1) text += fmt::format(", split {}", division.split);
  if (division.ahead > 0) text += fmt::format(", {} ahead", division.ahead);
  if (division.strip) text += fmt::format(", to {} rows", division.tallest);
  return text;
}

}  // namespace

Launch MatrixConv::write(const Kernel& kernel) const {
  const MatrixLayer layer(kernel);
  const std::vector<Division> divisions = list_divisions(layer);
  const Division& division = divisions.at(kernel.candidate);
  const ConvTile tile = layer.tile(division);
  Shader& shader = kernel.shader;
  const bool loads_early = kernel.target.architecture.timed && !division.product && division.split == 1;
  write_fetched_window(kernel, layer.fetches(division), !loads_early ? 0 : division.strip ? 1 : 2);
  shader.define({{"THREADS", layer.threads(division)},
                 {"SUBGROUP_SIZE", kernel.target.subgroup_size},
                 {"MATRIX_PIXELS", layer.matrix.rows},
                 {"MATRIX_OUTPUTS", layer.matrix.columns},
                 {"MATRIX_INPUTS", layer.matrix.depth},
                 {"TRANSPOSED", kernel.target.architecture.transposed},
                 {"ROWS", division.rows},
                 {"SLOTS", division.strip ? layer.ring() : division.rows},
                 {"BLOCKS", division.blocks},
                 {"SUBGROUPS_ACROSS", division.across},
                 {"SUBGROUPS_DEEP", division.deep},
                 {"SPLIT", division.split},
                 {"AHEAD", division.ahead},
                 {"IS_STRIP", division.strip},
                 {"POOLS", layer.pools},
                 {"MOMENT_ROWS", layer.moment_rows},
                 {"ORDERED_WEIGHTS", ordered_weights},
                 {"PATCH_HEIGHT", layer.patch_height(division)},
                 {"PIXEL_WORDS", layer.pixel_words(division)},
                 {"LINE_WORDS", layer.line_words(division)},
                 {"SPILL_START", layer.spill_start(division)},
                 {"SPILL_ROW_WORDS", layer.spill_row_words(division)},
                 {"SHARED_WORDS", layer.shared_words(division)}});
  if (division.strip) {
    shader.integer("TILE_HEIGHT", tile.height);
  } else if (division.product) {
    kernel.access.write_warm_vectors();
    shader.define({{"TILE_HEIGHT", tile.height},
                   {"TILES_ACROSS", product_width / tile.width},
                   {"BAND_ROWS", layer.band_rows(division)},
                   {"COPIES", layer.band_copies(division)},
                   {"KEEPS_ORDER", 1}});
  } else if (kernel.target.architecture.lean) {
    const std::int64_t taps = layer.column_taps(division);
    const std::int64_t steps = layer.steps(division) * (division.whole_window ? layer.window[0].taps / taps : 1);
    shader.define({{"TILE_HEIGHT", tile.height},
                   {"COLUMN_TAPS", taps},
                   {"UNROLLED_STEPS", largest_divisor(steps, most_unrolled_taps / taps)},
                   {"KEEPS_ORDER", 1}});
  } else {
    shader.define({{"TILE_HEIGHT", tile.height}});
    const bool is_long = division.ahead <= 1 && layer.steps(division) * layer.window[0].taps > most_unrolled_taps;
    shader.define("STEP_LOOP", is_long ? "[[dont_unroll]]" : "LONG_LOOP");
  }
  Launch launch = write_tiles(kernel, tile, fmt::format("{}.comp", kernel_name(layer, division)));
  launch.cooperative_matrices = true;
  if (division.strip) launch.strips = strips_of(layer, division);
  for (const Division& other : divisions) launch.candidates.push_back(describe(layer, other));
  return launch;
}

}  // namespace inframe::compiler
