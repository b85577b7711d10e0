#include "vulkan/compiler/conv_tile.hpp"

#include <fmt/format.h>

#include "core/arithmetic.hpp"

namespace inframe::vulkan {

std::string to_string(const ConvTile& tile) {
  return fmt::format("{}x{}x{} by {}{}", tile.width, tile.height, tile.channels, tile.chunk,
                     tile.whole_window ? "" : " a tap");
}

std::int64_t input_channels(const Kernel& kernel) {
  return kernel.graph.shape(kernel.node.inputs[0])[1] / kernel.node.attributes.integer("group");
}

std::int64_t output_channels(const Kernel& kernel) {
  return kernel.graph.shape(kernel.node.output)[1] / kernel.node.attributes.integer("group");
}

std::int64_t tiles_a_row(const Kernel& kernel, const ConvTile& tile) {
  const Shape result = kernel.graph.shape(kernel.node.output);
  return result[0] * kernel.node.attributes.integer("group") * divide_up(output_channels(kernel), tile.channels) *
         divide_up(result[3], tile.width);
}

Launch write_tiles(const Kernel& kernel, const ConvTile& tile, std::string file) {
  const Window window = window_of(kernel.graph, kernel.node);
  const std::int64_t down = divide_up(window[0].outputs, tile.height);
  kernel.shader.define({{"TILE_WIDTH", tile.width},
                        {"TILE_CHANNELS", tile.channels},
                        {"CHANNEL_TILES", divide_up(output_channels(kernel), tile.channels)},
                        {"CHUNK", tile.chunk},
                        {"WHOLE_WINDOW", tile.whole_window},
                        {"PACKS_ARE_PIXELS", tile.paired && !tile.whole_window},
                        {"PATCH_WIDTH", tile.patch_width(window)}});
  kernel.shader.integer("tiles_across", divide_up(window[1].outputs, tile.width));
  kernel.shader.integer("tiles_down", down);
  return {.file = std::move(file),
          .workgroups = tiles_a_row(kernel, tile) * down,

          .operations = convolution_operations(kernel)};
}

}  // namespace inframe::vulkan
