// Which divisions a convolution on cooperative matrices may take. Only small layers' and products' depend on its size.

#include <algorithm>
#include <optional>

#include "compiler/lower/matmul.hpp"
#include "compiler/tiles/matrix_layer.hpp"
#include "core/arithmetic.hpp"

namespace inframe::compiler {
namespace {

constexpr std::int64_t usual_subgroups = 4;
/// Packs in flight for one invocation. Each also takes registers for its address.
constexpr std::int64_t most_fetches = 12;

/// Subgroups side by side along the channels, such that the last tile of channels wastes the least.
std::int64_t subgroups_deep(const MatrixLayer& layer, std::int64_t blocks, std::int64_t subgroups) {
  const std::int64_t needed = layer.output_blocks / blocks;
  return divide_up(needed, divide_up(needed, subgroups));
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
    division.rows = std::min<std::int64_t>(wish.rows, layer.kernel.target.architecture.tallest_tile);
  }
  division.whole_window = layer.tile(division).gains_from_whole_window(layer.window);
  const std::int64_t fewest_rows = std::max<std::int64_t>(layer.rows_together(), 2);
  const auto fetches_too_much = [&] {
    return division.rows > fewest_rows &&
           layer.patch_packs(division) > most_fetches / layer.terms * layer.threads(division);
  };
  while (!layer.fits(division) || fetches_too_much()) {
    if (division.chunk_blocks > 1) {
      division.chunk_blocks = largest_divisor(layer.input_blocks, division.chunk_blocks - 1);
    } else if (division.rows > fewest_rows) {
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

/// In cycles, without what all divisions of the layer have in common. A small layer is over before a multiprocessor is
/// busy, so what one subgroup does in sequence counts as much as the multiprocessor's total. The factors are a
/// least-squares fit to what tuning measures on an H100.
std::int64_t estimate_time(const MatrixLayer& layer, const Division& division) {
  constexpr std::int64_t a_product = 22;
  constexpr std::int64_t a_load_of_weights = 9;
  constexpr std::int64_t a_subgroup = 67;
  constexpr std::int64_t packs_a_cycle = 6;
  constexpr std::int64_t a_fetch = 64;
  constexpr std::int64_t a_wait_for_weights = 300;
  constexpr std::int64_t a_store = 840;
  const std::int64_t turns = divide_up(layer.tiles(division), layer.multiprocessors());
  const std::int64_t weights =
      division.blocks * layer.input_blocks * layer.window[0].taps * layer.window[1].taps / division.split;
  const std::int64_t shared = weights * division.rows * divide_up(division.subgroups(), usual_subgroups) * a_product +
                              division.subgroups() * (a_subgroup + weights * a_load_of_weights) +
                              layer.stages(division) * layer.patch_packs(division) / packs_a_cycle;
  const std::int64_t stage =
      layer.fetches(division).count * a_fetch + layer.steps(division) / division.ahead * a_wait_for_weights;
  const std::int64_t in_sequence =
      layer.stages(division) * stage + divide_up(division.rows * division.blocks, division.split) * a_store;
  return turns * shared + divide_up(turns, layer.resident(division)) * in_sequence;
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

/// Those for a layer too small to fill the device, the likely fastest first.
std::vector<Division> list_small_divisions(const MatrixLayer& layer) {
  constexpr std::int64_t most_subgroups = 8;
  constexpr std::size_t most_listed = 12;
  std::vector<Division> shapes = varied({Division()}, &Division::rows, {1, 2, 4});
  shapes = varied(varied(shapes, &Division::blocks, {1, 2}), &Division::deep, {1, 2, 4, 8});
  shapes = varied(varied(shapes, &Division::down, {1, 2, 4}), &Division::split, {1, 2, 4, 8});
  std::vector<Division> divisions;
  for (const Division& shape : shapes) {
    if (layer.output_blocks % (shape.blocks * shape.deep) != 0 || shape.subgroups() > most_subgroups) continue;
    if (const auto fitted = with_best_chunk(layer, shape)) divisions.push_back(*fitted);
  }
  std::ranges::stable_sort(divisions, {}, [&](const Division& division) { return estimate_time(layer, division); });
  divisions.resize(std::min(divisions.size(), most_listed));
  return divisions;
}

/// Large tiles come first if there are enough of them.
std::vector<Division> list_divisions_of_product(const MatrixLayer& layer) {
  constexpr std::size_t most_small = 8;
  std::vector<Division> large = list_product_divisions(layer);
  std::vector<Division> divisions = list_small_divisions(layer);
  if (!large.empty()) divisions.resize(std::min(divisions.size(), most_small));
  const auto too_large =
      std::ranges::stable_partition(large, [&](const Division& division) { return fills_device(layer, division); });
  divisions.insert(divisions.begin(), large.begin(), too_large.begin());
  divisions.insert(divisions.end(), too_large.begin(), too_large.end());
  return divisions;
}

/// Empty for a layer that is taken to be large. A matrix product is deep and has few rows, so it never is; where its
/// rows may be any number, a usual one is assumed.
std::vector<Division> list_divisions_by_size(MatrixLayer layer) {
  constexpr std::int64_t most_matrices_a_multiprocessor = 32;
  const bool is_product = conv_of(layer.kernel).is_matmul;
  std::int64_t& height = layer.window[0].outputs;
  if (is_product) height = product_height_to_plan_for(height, layer.kernel.options);
  if (is_product) return list_divisions_of_product(layer);
  const std::int64_t matrices = tiles_a_row(layer.kernel, layer.tile({})) * height;
  const bool is_small =
      layer.kernel.options.suit_size && matrices <= most_matrices_a_multiprocessor * layer.multiprocessors();
  return is_small ? list_small_divisions(layer) : std::vector<Division>();
}

/// Strips win where one workgroup has all the output channels, and its subgroups fill a multiprocessor evenly or, in a
/// 1x1 layer, wait for memory anyway.
std::optional<Division> usual_strips(const MatrixLayer& layer) {
  constexpr std::int64_t most_input_blocks = 16;
  const std::int64_t blocks = layer.output_blocks;
  if (blocks == 1) return divide_into_strips(layer, {.subgroups = layer.input_blocks == 1 ? 1 : 2});
  if (usual_subgroups % blocks == 0) return divide_into_strips(layer, {});
  if (layer.window[0].taps * layer.window[1].taps > 1 || layer.input_blocks > most_input_blocks) return std::nullopt;
  return divide_into_strips(layer, {.subgroups = 2 * usual_subgroups});
}

TileWish usual_tiles(const MatrixLayer& layer) {
  const std::int64_t blocks = layer.output_blocks;
  const std::int64_t taps = layer.window[0].taps;
  if (taps * layer.window[1].taps == 1) return {.chunk_blocks = 4 / layer.terms};
  if (layer.terms > 1) return {.blocks = 1, .rows = 8};
  if (blocks == 5 || blocks == 7) return {.blocks = 1, .subgroups = blocks};
  // With few outputs, subgroups that share a patch but not their weights are the fastest.
  if (taps == 3 && blocks == 2) return {.blocks = 1, .chunk_blocks = 2, .ahead = 1};
  if (taps == 3 && blocks == 4) return {.blocks = 1, .rows = 8};
  // Taller tiles load the weights less often, where their sums leave room for enough subgroups.
  const bool tall = taps == 3 && (blocks == 3 || blocks % (2 * usual_subgroups) == 0);
  return {.rows = tall ? 8 : 4, .ahead = taps > 5 || blocks % (2 * usual_subgroups) == 0 ? 0 : 1};
}

}  // namespace

std::vector<Division> varied(const std::vector<Division>& divisions, std::int64_t Division::* member,
                             std::initializer_list<std::int64_t> values) {
  std::vector<Division> result;
  for (const Division& division : divisions) {
    for (const std::int64_t value : values) result.emplace_back(division).*member = value;
  }
  return result;
}

std::vector<Division> list_divisions(const MatrixLayer& layer) {
  std::vector<Division> divisions;
  if (!layer.kernel.target.architecture.timed) divisions = list_estimated_divisions(layer);
  if (divisions.empty()) divisions = list_divisions_by_size(layer);
  if (!divisions.empty()) return divisions;

  const std::optional<Division> strips = usual_strips(layer);
  divisions.push_back(strips ? *strips : divide_into_tiles(layer, usual_tiles(layer)));

  const auto add = [&](const std::optional<Division>& division) {
    if (division && layer.fits(*division) && std::ranges::count(divisions, *division) == 0)
      divisions.push_back(*division);
  };
  for (const TileWish& wish : {TileWish{},
                               {.ahead = 1},
                               {.rows = 8},
                               {.rows = 8, .ahead = 1},
                               {.chunk_blocks = 2},
                               {.blocks = 1, .subgroups = 7}}) {
    add(divide_into_tiles(layer, wish));
  }
  for (const StripWish& wish : {StripWish{}, {.subgroups = 2}, {.tallest = 32}}) add(divide_into_strips(layer, wish));
  return divisions;
}

}  // namespace inframe::compiler
