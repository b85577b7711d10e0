// How conv_winograd.comp divides its work.

#include <algorithm>

#include "compiler/lower/winograd.hpp"
#include "compiler/tiles/conv_tile.hpp"
#include "core/arithmetic.hpp"

namespace inframe::compiler {
namespace {

/// A tile is so many spans wide, and so many packs of output channels deep.
struct WinogradDivision {
  std::int64_t spans;
  std::int64_t packs;
  std::int64_t rows = winograd_points;

  [[nodiscard]] std::int64_t threads() const { return winograd_points * spans * packs; }

  [[nodiscard]] ConvTile tile(const Window& window) const {
    return {spans * (winograd_points + 1 - window[1].taps), rows, packs * pack_width, pack_width};
  }

  /// The patch and its transform, or half of the sums while they are traded.
  [[nodiscard]] std::int64_t shared_words(const Window& window) const {
    const std::int64_t line_words = tile(window).patch_width(window) + 2 * winograd_points * spans;
    return std::max(tile(window).patch_height(window) * line_words, rows / 2 * threads());
  }
};

/// Those that fit, the likely fastest first. Channels past the last are computed in vain, and each tile of channels
/// transforms the pixels again, which takes about as long as a pack of channels.
std::vector<WinogradDivision> list_winograd_divisions(const Kernel& kernel, const Window& window) {
  std::vector<WinogradDivision> divisions{{4, 4}, {4, 2}, {2, 4}, {4, 8}, {8, 2}};
  // With few registers, a tile is half as tall, and its transform is shared by twice the channels.
  if (kernel.target.architecture.lean) {
    divisions = {{4, 8, 4}, {4, 4, 4}, {4, 2, 4}, {2, 4, 4}, {4, 4, 2}};
  }
  std::erase_if(divisions, [&](const WinogradDivision& division) {
    return division.threads() > kernel.target.most_threads ||
           division.shared_words(window) * word_bytes + vector_bytes > kernel.target.shared_bytes;
  });
  std::ranges::stable_sort(divisions, {}, [&](const WinogradDivision& division) {
    return divide_up(output_channels(kernel), division.packs * pack_width) *
           (division.packs + (division.packs * division.rows > 32 ? 2 : 1)) * (division.rows < 4 ? 2 : 1);
  });
  return divisions;
}

}  // namespace

Launch WinogradConv::write(const Kernel& kernel) const {
  const std::vector<WinogradDivision> divisions = list_winograd_divisions(kernel, window);
  const WinogradDivision& division = divisions.at(kernel.candidate);
  const ConvTile tile = division.tile(window);
  write_fetched_window(kernel, Fetches(tile.patch_height(window), tile.patch_width(window), division.threads()));
  write_products(kernel, tile, tile.height);
  kernel.shader.define({{"THREADS", division.threads()},
                        {"PIXEL_WORDS", 1},
                        {"LINE_WORDS", tile.patch_width(window)},
                        {"SHARED_WORDS", division.shared_words(window)}});
  kernel.shader.define("QUAD_LOOP", kernel.target.architecture.lean ? "[[dont_unroll]]" : "LONG_LOOP");
  Launch launch = write_tiles(kernel, tile, "conv_winograd.comp");
  for (const WinogradDivision& other : divisions)
    launch.candidates.push_back("conv_winograd " + to_string(other.tile(window)));
  return launch;
}

}  // namespace inframe::compiler
