// The convolutions that stage a patch of their input in shared memory, and how each divides its work.

#include <fmt/format.h>

#include <algorithm>

#include "core/arithmetic.hpp"
#include "vulkan/compiler/cores.hpp"

namespace inframe::vulkan {
namespace {

constexpr std::int64_t word_bytes = 16;

/// The part of the result that a workgroup computes, and the input that it stages at a time.
struct Tile {
  std::int64_t width = 0;
  std::int64_t height = 0;
  std::int64_t channels = 0;
  std::int64_t chunk = 0;    ///< Input channels staged.
  bool whole_window = true;  ///< A patch serves all taps. Otherwise each tap has its own, the size of the tile.

  [[nodiscard]] std::int64_t patch_height(const Window& window) const {
    return whole_window ? window[0].span(height) : height;
  }
  [[nodiscard]] std::int64_t patch_width(const Window& window) const {
    return whole_window ? window[1].span(width) : width;
  }
  [[nodiscard]] std::int64_t patch_pixels(const Window& window) const {
    return patch_height(window) * patch_width(window);
  }

  /// False where taps hardly overlap, as with a large stride or dilation.
  [[nodiscard]] bool gains_from_whole_window(const Window& window) const {
    return window[0].span(height) * window[1].span(width) <= window[0].taps * window[1].taps * height * width;
  }
};

std::int64_t channels_a_group(const Kernel& kernel, graph::ValueId value) {
  return kernel.graph.shape(value)[1] / kernel.node.attributes.integer("group");
}

/// Writes what patch.glsl needs, and returns the number of tiles.
std::int64_t write_tiles(const Kernel& kernel, const Tile& tile, const Window& window) {
  const Shape result = kernel.graph.shape(kernel.node.output);
  const std::int64_t channel_tiles = divide_up(channels_a_group(kernel, kernel.node.output), tile.channels);
  kernel.shader.define({{"TILE_WIDTH", tile.width},
                        {"TILE_HEIGHT", tile.height},
                        {"TILE_CHANNELS", tile.channels},
                        {"CHANNEL_TILES", channel_tiles},
                        {"CHUNK", tile.chunk},
                        {"WHOLE_WINDOW", tile.whole_window},
                        {"PATCH_WIDTH", tile.patch_width(window)},
                        {"PATCH_HEIGHT", tile.patch_height(window)}});
  const std::int64_t across = divide_up(result[3], tile.width);
  const std::int64_t down = divide_up(result[2], tile.height);
  kernel.shader.integer("tiles_across", across);
  kernel.shader.integer("tiles_down", down);
  return result[0] * kernel.node.attributes.integer("group") * channel_tiles * down * across;
}

std::string describe(const Tile& tile) {
  return fmt::format("{}x{}x{} by {}{}", tile.width, tile.height, tile.channels, tile.chunk,
                     tile.whole_window ? "" : " a tap");
}

/// How conv_matrix.comp divides a tile between its subgroups.
struct MatrixTiling {
  std::int64_t rows = 1;    ///< Of pixels, a subgroup.
  std::int64_t blocks = 1;  ///< Of output channels, a subgroup.
  std::int64_t subgroups_across = 1;
  std::int64_t subgroups_down = 1;
  std::int64_t subgroups_deep = 1;  ///< Side by side along the output channels.
  std::int64_t chunk = 0;
  bool whole_window = true;

  [[nodiscard]] std::int64_t subgroups() const { return subgroups_across * subgroups_down * subgroups_deep; }
  /// An odd count keeps the rows of a matrix in different banks of shared memory.
  [[nodiscard]] std::int64_t pixel_words() const { return (chunk / pack_width) | 1; }
  [[nodiscard]] Tile tile(const MatrixShape& matrix) const {
    return {subgroups_across * matrix.rows, subgroups_down * rows, subgroups_deep * blocks * matrix.columns, chunk,
            whole_window};
  }
};

std::int64_t shared_words(const MatrixTiling& tiling, const MatrixShape& matrix, const Window& window) {
  const std::int64_t spill_words = tiling.subgroups() * tiling.blocks * matrix.rows * (matrix.columns / 4 + 1);
  return std::max(tiling.tile(matrix).patch_pixels(window) * tiling.pixel_words(), spill_words);
}

MatrixTiling choose_matrix_tiling(const Kernel& kernel, const Window& window) {
  const Target& target = kernel.target;
  const MatrixShape& matrix = *target.matrix;
  const std::int64_t output_blocks = divide_up(channels_a_group(kernel, kernel.node.output), matrix.columns);
  const std::int64_t input_blocks = divide_up(channels_a_group(kernel, kernel.node.inputs[0]), matrix.depth);
  const std::int64_t subgroups = std::clamp(target.most_threads / target.subgroup_size, 1, 4);

  MatrixTiling tiling;
  tiling.blocks = output_blocks % 2 == 0 ? 2 : 1;
  tiling.subgroups_deep = std::min(output_blocks / tiling.blocks, subgroups);
  const std::int64_t others = subgroups / tiling.subgroups_deep;
  if (window[0].outputs == 1) {
    tiling.subgroups_across = others;
  } else {
    tiling.subgroups_down = others;
    tiling.rows = target.software ? 2 : 8;
  }
  tiling.chunk = matrix.depth * (input_blocks % 2 == 0 ? 2 : 1);
  const bool paired = kernel.node.attributes.integer("paired") != 0;
  if (paired) tiling.chunk = pack_width;
  tiling.whole_window = tiling.tile(matrix).gains_from_whole_window(window);

  while (shared_words(tiling, matrix, window) * word_bytes > target.shared_bytes) {
    if (tiling.chunk > matrix.depth) {
      tiling.chunk /= 2;
    } else if (tiling.rows > 2) {
      tiling.rows /= 2;
    } else {
      tiling.whole_window = false;
      tiling.subgroups_across = 1;
      break;
    }
  }
  return tiling;
}

}  // namespace

Launch write_matrix_conv(const Kernel& kernel) {
  const MatrixShape& matrix = *kernel.target.matrix;
  const Window window = window_of(kernel.graph, kernel.node);
  const MatrixTiling tiling = choose_matrix_tiling(kernel, window);
  write_window(kernel, Form::halves);
  kernel.shader.define({{"THREADS", tiling.subgroups() * kernel.target.subgroup_size},
                        {"SUBGROUP_SIZE", kernel.target.subgroup_size},
                        {"MATRIX_PIXELS", matrix.rows},
                        {"MATRIX_OUTPUTS", matrix.columns},
                        {"MATRIX_INPUTS", matrix.depth},
                        {"ROWS", tiling.rows},
                        {"BLOCKS", tiling.blocks},
                        {"SUBGROUPS_ACROSS", tiling.subgroups_across},
                        {"SUBGROUPS_DEEP", tiling.subgroups_deep},
                        {"PIXEL_WORDS", tiling.pixel_words()},
                        {"SHARED_WORDS", shared_words(tiling, matrix, window)}});
  kernel.shader.define("UNROLL_ON_GPU", kernel.target.software ? "[[dont_unroll]]" : "[[unroll]]");
  return {.file = "conv_matrix.comp",
          .workgroups = write_tiles(kernel, tiling.tile(matrix), window),
          .variant = describe(tiling.tile(matrix)),
          .cooperative_matrices = true,
          .operations = convolution_operations(kernel)};
}

Launch write_tiled_conv(const Kernel& kernel) {
  const Window window = window_of(kernel.graph, kernel.node);
  const std::int64_t output_packs = divide_up(channels_a_group(kernel, kernel.node.output), pack_width);
  const std::int64_t packs = output_packs % 4 == 0 ? 4 : std::min<std::int64_t>(output_packs, 2);
  const std::int64_t columns = usual_threads / packs;
  const std::int64_t width = window[0].outputs == 1 ? columns : 16;
  const std::int64_t threads_down = columns / width;
  std::int64_t rows = window[0].outputs == 1 ? 1 : kernel.target.software ? 2 : 8;

  Tile tile{width, threads_down * rows, packs * pack_width, pack_width};
  tile.whole_window = tile.gains_from_whole_window(window);
  const auto too_large = [&] { return tile.patch_pixels(window) * 2 * word_bytes > kernel.target.shared_bytes / 2; };
  for (; rows > 1 && too_large(); tile.height /= 2) rows /= 2;
  if (too_large()) tile.whole_window = false;

  write_window(kernel, Form::pack);
  kernel.shader.define({{"THREADS", usual_threads}, {"ROWS", rows}});
  return {.file = "conv_tiled.comp",
          .workgroups = write_tiles(kernel, tile, window),
          .variant = describe(tile),
          .operations = convolution_operations(kernel)};
}

}  // namespace inframe::vulkan
