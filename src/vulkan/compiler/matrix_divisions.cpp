// Which divisions a convolution on cooperative matrices may take. Only those for small layers depend on its size.

#include <algorithm>
#include <optional>

#include "core/arithmetic.hpp"
#include "vulkan/compiler/matrix_layer.hpp"

namespace inframe::vulkan {
namespace {

constexpr std::int64_t usual_subgroups = 4;
/// Packs in flight for one invocation. Each also takes registers for its address.
constexpr std::int64_t most_fetches = 12;

/// Subgroups side by side along the channels, such that the last tile of channels wastes the least.
std::int64_t subgroups_deep(const MatrixLayer& layer, std::int64_t blocks, std::int64_t subgroups) {
  const std::int64_t needed = layer.output_blocks / blocks;
  return divide_up(needed, divide_up(needed, subgroups));
}

std::int64_t largest_divisor(std::int64_t of, std::int64_t most) {
  while (of % most != 0) --most;
  return most;
}

struct StripWish {
  std::int64_t subgroups = usual_subgroups;
  std::int64_t tallest = 128;
};

std::optional<Division> divide_into_strips(const MatrixLayer& layer, const StripWish& wish) {
  if (layer.window[0].outputs == 1 || !layer.kernel.options.resident_weights) return std::nullopt;
  Division division{.strip = true,
                    .rows = round_up<std::int64_t>(2, layer.ring()),
                    .deep = subgroups_deep(layer, 1, wish.subgroups),
                    .chunk_blocks = layer.input_blocks,
                    .tallest = wish.tallest};
  division.across = wish.subgroups / division.deep;
  return layer.fits(division) ? std::optional(division) : std::nullopt;
}

struct TileWish {
  std::int64_t blocks = 2;
  std::int64_t rows = 4;
  std::int64_t subgroups = usual_subgroups;
  std::int64_t chunk_blocks = 1;
  std::int64_t ahead = 0;
};

/// Gives up parts of the wish until the rest fits.
Division divide_into_tiles(const MatrixLayer& layer, const TileWish& wish) {
  Division division{.blocks = largest_divisor(layer.output_blocks, wish.blocks),
                    .chunk_blocks = largest_divisor(layer.input_blocks, wish.chunk_blocks)};
  division.deep = subgroups_deep(layer, division.blocks, wish.subgroups);
  if (layer.window[0].outputs == 1) {
    division.across = wish.subgroups / division.deep;
  } else {
    division.down = wish.subgroups / division.deep;
    division.rows = layer.kernel.target.software ? 2 : wish.rows;
  }
  division.whole_window = layer.tile(division).gains_from_whole_window(layer.window);
  const auto fetches_too_much = [&] {
    return division.rows > 2 && layer.patch_packs(division) > most_fetches * layer.threads(division);
  };
  while (!layer.fits(division) || fetches_too_much()) {
    if (division.chunk_blocks > 1) {
      division.chunk_blocks = largest_divisor(layer.input_blocks, division.chunk_blocks - 1);
    } else if (division.rows > 2) {
      division.rows /= 2;
    } else if (division.blocks > 1) {
      division.blocks = 1;
    } else {
      division.whole_window = false;
      break;
    }
  }
  Division eager = division;
  eager.ahead = wish.ahead;
  return layer.fits(eager) ? eager : division;
}

/// In cycles of a multiprocessor. Waiting for memory takes most of a small layer's time.
double estimate_time(const MatrixLayer& layer, const Division& division) {
  constexpr double wait = 700;
  constexpr double bytes_a_cycle = 40;
  constexpr double cycles_a_product = 16;
  constexpr double cycles_a_store = 150;
  const ConvTile tile = layer.tile(division);
  const std::int64_t workgroups = tiles_a_row(layer.kernel, tile) * divide_up(layer.window[0].outputs, tile.height);
  const std::int64_t turns = divide_up(workgroups, layer.multiprocessors());
  const std::int64_t depth = layer.input_blocks * layer.window[0].taps * layer.window[1].taps;
  const std::int64_t bytes = layer.stages(division) * layer.patch_packs(division) * word_bytes +
                             2 * depth * layer.matrix.depth * tile.channels;
  const std::int64_t matrices = division.rows * division.blocks;
  const std::int64_t products = matrices * depth / division.split * divide_up(division.subgroups(), usual_subgroups);
  const double busy = static_cast<double>(bytes) / bytes_a_cycle + static_cast<double>(products) * cycles_a_product;
  const std::int64_t waits = layer.stages(division) * layer.steps(division) / division.ahead;
  const double idle =
      static_cast<double>(waits + 1) * wait + static_cast<double>(divide_up(matrices, division.split)) * cycles_a_store;
  return static_cast<double>(turns) * busy + static_cast<double>(divide_up(turns, layer.resident(division))) * idle;
}

/// The division with the chunk, and the weights loaded ahead, that suit it best, if any fit.
std::optional<Division> with_best_chunk(const MatrixLayer& layer, Division division) {
  constexpr std::int64_t most_chunk_blocks = 32;
  constexpr std::int64_t most_steps = 12;
  std::optional<Division> best;
  division.whole_window = layer.tile(division).gains_from_whole_window(layer.window);
  for (std::int64_t chunk = division.split; chunk <= most_chunk_blocks; chunk += division.split) {
    division.chunk_blocks = chunk;
    if (layer.input_blocks % chunk != 0 || layer.steps(division) > most_steps) continue;
    for (division.ahead = 1; division.ahead <= layer.steps(division); ++division.ahead) {
      if (layer.steps(division) % division.ahead != 0 || !layer.fits(division)) continue;
      if (!best || estimate_time(layer, division) < estimate_time(layer, *best)) best = division;
    }
  }
  return best;
}

/// Those for a layer too small to fill the device, the likely fastest first. Empty for a larger layer.
std::vector<Division> list_small_divisions(const MatrixLayer& layer) {
  constexpr std::int64_t most_matrices_a_multiprocessor = 32;
  constexpr std::size_t most_listed = 8;
  const std::int64_t matrices = tiles_a_row(layer.kernel, layer.tile({})) * layer.window[0].outputs;
  if (matrices > most_matrices_a_multiprocessor * layer.multiprocessors()) return {};

  std::vector<Division> divisions;
  for (const std::int64_t rows : {1, 2, 4}) {
    for (const std::int64_t blocks : {1, 2}) {
      for (const std::int64_t deep : {1, 2, 4, 8}) {
        for (const std::int64_t down : {1, 2, 4}) {
          for (const std::int64_t split : {1, 2, 4, 8}) {
            const Division division{.rows = rows, .blocks = blocks, .down = down, .deep = deep, .split = split};
            if (layer.output_blocks % (blocks * deep) != 0 || division.subgroups() > 2 * usual_subgroups) continue;
            if (const auto fitted = with_best_chunk(layer, division)) divisions.push_back(*fitted);
          }
        }
      }
    }
  }
  std::ranges::stable_sort(divisions, {}, [&](const Division& division) { return estimate_time(layer, division); });
  divisions.resize(std::min(divisions.size(), most_listed));
  return divisions;
}

}  // namespace

std::vector<Division> list_divisions(const MatrixLayer& layer) {
  std::vector<Division> divisions = layer.kernel.may_suit_size ? list_small_divisions(layer) : std::vector<Division>();
  if (!divisions.empty()) return divisions;

  // Strips win where one workgroup has all the output channels, and its subgroups fill a multiprocessor evenly.
  const std::int64_t blocks = layer.output_blocks;
  const auto strips = usual_subgroups % blocks == 0
                          ? divide_into_strips(layer, {.subgroups = blocks == 1 ? 2 : usual_subgroups})
                          : std::nullopt;
  const bool wide = blocks > usual_subgroups;
  const TileWish tiles{.chunk_blocks = wide && blocks % 2 == 1 ? 2 : 1,
                       .ahead = wide || layer.window[0].taps > 3 ? 0 : 1};
  divisions.push_back(strips ? *strips : divide_into_tiles(layer, tiles));

  const auto add = [&](const std::optional<Division>& division) {
    if (division && layer.fits(*division) && std::ranges::count(divisions, *division) == 0)
      divisions.push_back(*division);
  };
  for (const TileWish& wish :
       {TileWish{}, {.ahead = 1}, {.rows = 8}, {.chunk_blocks = 2}, {.blocks = 1, .subgroups = 7}}) {
    add(divide_into_tiles(layer, wish));
  }
  for (const StripWish& wish : {StripWish{}, {.subgroups = 2}, {.tallest = 32}}) add(divide_into_strips(layer, wish));
  return divisions;
}

}  // namespace inframe::vulkan
