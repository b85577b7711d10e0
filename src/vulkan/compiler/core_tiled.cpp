// How conv_tiled.comp divides its work.

#include <algorithm>

#include "core/arithmetic.hpp"
#include "vulkan/compiler/conv_tile.hpp"

namespace inframe::vulkan {

Launch write_tiled_conv(const Kernel& kernel) {
  const Window window = window_of(kernel.graph, kernel.node);
  const bool one_row = window[0].outputs == 1;
  const std::int64_t output_packs = divide_up(output_channels(kernel), pack_width);
  const std::int64_t packs = output_packs % 4 == 0 ? 4 : std::min<std::int64_t>(output_packs, 2);
  const std::int64_t columns = usual_threads / packs;
  const std::int64_t width = one_row ? columns : 16;
  std::int64_t rows = one_row ? 1 : kernel.target.software ? 2 : 8;

  ConvTile tile{width, columns / width * rows, packs * pack_width, pack_width};
  tile.whole_window = tile.gains_from_whole_window(window);
  const auto patch_bytes = [&] { return tile.patch_height(window) * tile.patch_width(window) * 2 * word_bytes; };
  // Half of the shared memory lets a second workgroup compute while this one loads.
  for (; rows > 1 && patch_bytes() > kernel.target.shared_bytes / 2; tile.height /= 2) rows /= 2;
  if (patch_bytes() > kernel.target.shared_bytes) tile.whole_window = false;

  write_window(kernel, Form::pack);
  kernel.shader.define({{"THREADS", usual_threads},
                        {"ROWS", rows},
                        {"TILE_HEIGHT", tile.height},
                        {"PATCH_HEIGHT", tile.patch_height(window)}});
  return write_tiles(kernel, tile, "conv_tiled.comp");
}

}  // namespace inframe::vulkan
