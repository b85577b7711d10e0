// The divisions of a convolution on cooperative matrices, where no clock has chosen them. Every shape that fits the
// device is costed by the instructions that it issues, and by how many subgroups are there to hide each other's waits.

#include <algorithm>
#include <cmath>

#include "compiler/lower/matmul.hpp"
#include "compiler/tiles/matrix_layer.hpp"
#include "core/arithmetic.hpp"

namespace inframe::compiler {
namespace {

// In instructions, as `./dev cards` counts them. A word is one register of each invocation.
constexpr double product_cost = 8;
constexpr double shared_word_cost = 1.5;
constexpr double weights_word_cost = 1.5;
constexpr double fetch_cost = 40;
constexpr double stage_cost = 20;
constexpr double store_cost = 70;
constexpr double start_cost = 150;
/// A subgroup waits about as long as so many others take to issue their instructions.
constexpr double waiting = 1.5;

constexpr std::int64_t most_threads = 256;
constexpr std::int64_t usual_strip_rows = 48;

/// Those of one subgroup for one tile, or for one step down a strip.
double instructions(const MatrixLayer& layer, const Division& division) {
  const WindowAxis& down = layer.window[0];
  const std::int64_t columns = layer.input_blocks * layer.window[1].taps / division.split;
  const std::int64_t taps = layer.column_taps(division);
  const std::int64_t overlapping = (division.rows - 1) * down.stride + (taps - 1) * down.dilation + 1;
  const std::int64_t lines =
      division.strip ? layer.patch_height(division) : down.taps / taps * std::min(overlapping, division.rows * taps);
  const std::int64_t weights = columns * down.taps * division.blocks;
  const std::int64_t turns = divide_up(layer.sums_words(), pack_width);
  const double once = start_cost + weights_word_cost * static_cast<double>(weights * layer.weights_words());
  return product_cost * static_cast<double>(weights * division.rows) +
         shared_word_cost * static_cast<double>(columns * lines * layer.pixels_words()) +
         static_cast<double>(layer.stages(division)) *
             (stage_cost + fetch_cost * static_cast<double>(layer.fetches(division).count)) +
         store_cost * static_cast<double>(division.rows * division.blocks * turns) +
         (division.strip ? once * static_cast<double>(division.rows) / usual_strip_rows : once);
}

/// `is_sized` if the layer's window has its true size, and not just any that may be large.
double estimate_cost(const MatrixLayer& layer, const Division& division, bool is_sized) {
  const ConvTile tile = layer.tile(division);
  const auto schedulers = static_cast<double>(layer.kernel.target.architecture.schedulers);
  auto workgroups = static_cast<double>(divide_up(output_channels(layer.kernel), tile.channels)) /
                    static_cast<double>(tile.width * tile.height);
  auto resident = static_cast<double>(layer.resident(division));
  if (is_sized) {
    const std::int64_t tiles = tiles_a_row(layer.kernel, tile) * divide_up(layer.window[0].outputs, tile.height);
    workgroups = static_cast<double>(divide_up(tiles, layer.multiprocessors()));
    const std::int64_t steps = division.strip ? std::min(usual_strip_rows, layer.window[0].outputs) / division.rows : 1;
    resident = std::min(resident, std::ceil(workgroups / static_cast<double>(std::max<std::int64_t>(steps, 1))));
  }
  // The subgroups of one workgroup wait at its barriers together, so they count for less than others.
  const double subgroups = static_cast<double>(division.subgroups());
  const double hiding = resident * subgroups / schedulers * resident / (resident + 1);
  return workgroups * subgroups * instructions(layer, division) * (1 + waiting / hiding);
}

std::vector<Division> list_shapes(const MatrixLayer& layer, bool is_sized) {
  std::vector<Division> shapes = varied({Division()}, &Division::deep, {1, 2, 3, 4, 5, 6, 7, 8, 12, 16});
  shapes = varied(shapes, &Division::blocks, {1, 2, 3, 4});
  std::erase_if(shapes, [&](const Division& shape) {
    return layer.output_blocks % shape.blocks != 0 || shape.deep * shape.blocks > layer.output_blocks;
  });
  // A product's rows lie in a picture that is one matrix wide, or on Intel two.
  shapes = conv_of(layer.kernel).is_matmul ? shapes : varied(shapes, &Division::across, {1, 2, 4});
  if (layer.window[0].outputs == 1) return varied(shapes, &Division::split, {1, is_sized ? 4 : 1});

  std::vector<Division> strips;
  if (layer.kernel.options.resident_weights && !conv_of(layer.kernel).is_matmul) strips = shapes;
  for (Division& strip : strips) {
    strip.strip = true;
    strip.rows = round_up<std::int64_t>(2, layer.ring());
    strip.chunk_blocks = layer.input_blocks;
  }
  shapes = varied(varied(shapes, &Division::rows, {1, 2, 3, 4, 6, 8}), &Division::down, {1, 2, 4, 8});
  if (is_sized) shapes = varied(shapes, &Division::split, {1, 2, 4});
  shapes.insert(shapes.end(), strips.begin(), strips.end());
  return shapes;
}

struct Costed {
  Division division;
  double cost;
  std::int64_t registers;
};

std::vector<Costed> list_fitting(const MatrixLayer& layer, bool is_sized) {
  std::vector<Costed> fitting;
  const auto add = [&](const Division& division) {
    if (layer.input_blocks % division.chunk_blocks != 0 || !layer.fits(division)) return false;
    fitting.push_back({division, estimate_cost(layer, division, is_sized), layer.registers(division)});
    return true;
  };
  for (Division shape : list_shapes(layer, is_sized)) {
    if (layer.threads(shape) > most_threads) continue;
    if (shape.strip) {
      add(shape);
      continue;
    }
    const bool overlaps = layer.tile(shape).gains_from_whole_window(layer.window);
    for (const std::int64_t chunk : {1, 2, 3, 4}) {
      shape.chunk_blocks = chunk * shape.split;
      shape.whole_window = overlaps;
      if (add(shape) || chunk > 1 || !overlaps) continue;
      shape.whole_window = false;
      add(shape);
    }
  }
  return fitting;
}

}  // namespace

std::vector<Division> list_estimated_divisions(const MatrixLayer& given) {
  constexpr std::size_t most_leaner = 6;
  constexpr std::size_t most_listed = 9;
  constexpr std::int64_t least_saving = 8;
  MatrixLayer layer = given;
  const bool is_product = conv_of(layer.kernel).is_matmul;
  std::int64_t& height = layer.window[0].outputs;
  if (is_product) height = product_height_to_plan_for(height, layer.kernel.options);
  std::vector<Costed> fitting = list_fitting(layer, is_product || layer.kernel.options.suit_size);
  std::ranges::stable_sort(fitting, {}, &Costed::cost);

  // What is fused into a layer takes registers too, so the next is always one that can mend a spill.
  std::vector<Division> divisions;
  std::int64_t most_registers = INT64_MAX;
  for (const Costed& next : fitting) {
    if (next.registers > most_registers || divisions.size() == most_leaner) continue;
    divisions.push_back(next.division);
    most_registers = next.registers - least_saving;
  }
  // The others are for tuning. Each differs from all before it in more than its chunk.
  for (const Costed& next : fitting) {
    const auto is_alike = [&](Division listed) {
      listed.chunk_blocks = next.division.chunk_blocks;
      return listed == next.division;
    };
    if (divisions.size() < most_listed && std::ranges::none_of(divisions, is_alike)) divisions.push_back(next.division);
  }
  return divisions;
}

}  // namespace inframe::compiler
