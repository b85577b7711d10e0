#include "compiler/tiles/matrix_layer.hpp"

#include <algorithm>

#include "compiler/lower/matmul.hpp"
#include "core/arithmetic.hpp"

namespace inframe::compiler {
namespace {

/// Registers that a kernel needs for addresses and its store, with no matrices in them.
constexpr std::int64_t working_registers = 48;
constexpr std::int64_t lean_working_registers = 26;

}  // namespace

MatrixLayer::MatrixLayer(const Kernel& source)
    : kernel(source),
      matrix{convolution_matrix(kernel.target).rows, static_cast<int>(conv_of(kernel).block_outputs),
             kernel.target.matrix->depth},
      window(conv_of(kernel).window),
      paired(as<MatrixConv>(kernel.node)->paired),
      pools(kernel.group.pool.has_value()),
      moment_rows(kernel.group.moments ? as<MatrixConv>(kernel.node)->moment_block[0] : 0),
      terms(conv_of(kernel).splits_operands ? 2 : 1),
      input_blocks(divide_up(input_channels(kernel), matrix.depth)),
      output_blocks(divide_up(output_channels(kernel), matrix.columns)) {}

ConvTile MatrixLayer::tile(const Division& division) const {
  return {division.across * matrix.rows,
          division.down * division.rows,
          division.deep * division.blocks * matrix.columns,
          paired && division.whole_window ? pack_width : division.chunk_blocks * matrix.depth,
          division.whole_window,
          paired};
}

std::int64_t MatrixLayer::tiles(const Division& division) const {
  return tiles_a_row(kernel, tile(division)) * divide_up(window[0].outputs, tile(division).height);
}

std::int64_t MatrixLayer::threads(const Division& division) const {
  return division.subgroups() * kernel.target.subgroup_size;
}

std::int64_t MatrixLayer::ring() const { return divide_up(window[0].span(1), window[0].stride); }

std::int64_t MatrixLayer::patch_height(const Division& division) const {
  return division.strip ? division.rows * window[0].stride : tile(division).patch_height(window);
}

std::int64_t MatrixLayer::patch_packs(const Division& division) const {
  return patch_height(division) * tile(division).patch_width(window) * tile(division).chunk / pack_width;
}

std::int64_t MatrixLayer::stages(const Division& division) const {
  return input_blocks / division.chunk_blocks * (division.whole_window ? 1 : window[0].taps * window[1].taps);
}

std::int64_t MatrixLayer::steps(const Division& division) const {
  return division.chunk_blocks / division.split * (division.whole_window ? window[1].taps : 1);
}

std::int64_t MatrixLayer::column_taps(const Division& division) const {
  constexpr std::int64_t most_lean_taps = 5;
  if (!division.whole_window) return 1;
  return kernel.target.architecture.lean && !division.strip ? largest_divisor(window[0].taps, most_lean_taps)
                                                            : window[0].taps;
}

Fetches MatrixLayer::fetches(const Division& division) const {
  return {patch_height(division), patch_packs(division) / patch_height(division), threads(division)};
}

// Where a word of padding for each pixel would be a third of the patch, and would cost a graphics queue resident
// workgroups: a multiprocessor there has only the shared memory that one may use.
bool MatrixLayer::stages_columns(const Division& division) const {
  if (!kernel.target.architecture.timed || division.product || terms * tile(division).chunk != 2 * pack_width)
    return false;
  const std::int64_t padded_bytes = patch_packs(division) * 3 / 2 * word_bytes;
  return division.strip || 2 * padded_bytes > kernel.target.shared_bytes;
}

std::int64_t MatrixLayer::line_words(const Division& division) const {
  return stages_columns(division) ? terms * tile(division).chunk / pack_width
                                  : tile(division).patch_width(window) * pixel_words(division);
}

// An odd count keeps the rows of a matrix in different banks of shared memory.
std::int64_t MatrixLayer::pixel_words(const Division& division) const {
  return ((stages_columns(division) ? patch_height(division) : 1) * terms * tile(division).chunk / pack_width) | 1;
}

std::int64_t MatrixLayer::patch_words(const Division& division) const {
  const std::int64_t lines = stages_columns(division) ? 1 : patch_height(division);
  return lines * tile(division).patch_width(window) * pixel_words(division);
}

// Rows this far apart are written without bank conflicts.
std::int64_t MatrixLayer::spill_row_words(const Division& division) const {
  return ((division.product ? tile(division).channels : matrix.columns) / 4) | 2;
}

std::int64_t MatrixLayer::band_rows(const Division& division) const {
  const std::int64_t fitting = (kernel.target.shared_bytes - vector_bytes) / word_bytes /
                               (division.down * tile(division).width * spill_row_words(division));
  return largest_divisor(division.rows, std::clamp<std::int64_t>(fitting, 1, division.rows));
}

std::int64_t MatrixLayer::band_words(const Division& division) const {
  return division.down * band_rows(division) * tile(division).width * spill_row_words(division);
}

std::int64_t MatrixLayer::band_copies(const Division& division) const {
  const std::int64_t fitting = (kernel.target.shared_bytes - vector_bytes) / word_bytes / band_words(division);
  return largest_divisor(division.split, std::clamp<std::int64_t>(fitting, 1, division.split));
}

// A strip stores while its patch is in use; a tile only when it is done with it.
std::int64_t MatrixLayer::spill_start(const Division& division) const {
  return division.strip ? patch_words(division) : 0;
}

std::int64_t MatrixLayer::shared_words(const Division& division) const {
  if (division.product) {
    return std::max(2 * patch_words(division), band_copies(division) * band_words(division));
  }
  const std::int64_t spilled = division.subgroups() * (division.split > 1 ? division.rows * division.blocks : 1);
  return std::max(patch_words(division), spill_start(division) + spilled * matrix.rows * spill_row_words(division));
}

std::int64_t MatrixLayer::pixels_words() const {
  return terms * kernel.target.architecture.operand_copies * matrix.rows * matrix.depth / 2 /
         kernel.target.subgroup_size;
}

std::int64_t MatrixLayer::weights_words() const {
  return terms * kernel.target.architecture.operand_copies * matrix.depth * matrix.columns / 2 /
         kernel.target.subgroup_size;
}

std::int64_t MatrixLayer::sums_words() const { return matrix.rows * matrix.columns / kernel.target.subgroup_size; }

std::int64_t MatrixLayer::registers(const Division& division) const {
  const std::int64_t early_steps = division.product ? steps(division) : division.ahead;
  const std::int64_t weights =
      column_taps(division) * (division.strip ? window[1].taps * input_blocks : std::max<std::int64_t>(early_steps, 1));
  const std::int64_t sums =
      (division.strip ? ring() : division.rows) + (pools ? 1 : 0) + (division.strip && moment_rows > 0 ? 2 : 0);
  const std::int64_t matrices =
      division.blocks * (weights * weights_words() + sums * sums_words()) + 2 * pixels_words();
  // Intel's compiler holds a loop's sums twice.
  if (kernel.target.architecture.lean) return matrices + division.blocks * sums * sums_words() + lean_working_registers;
  return matrices + 4 * terms * fetches(division).count + working_registers;
}

std::int64_t MatrixLayer::rows_together() const { return std::max<std::int64_t>(moment_rows, pools ? 2 : 1); }

bool MatrixLayer::fits(const Division& division) const {
  const Target& target = kernel.target;
  const bool keeps_rows =
      rows_together() == 1 || (division.split == 1 && (division.strip || division.rows % rows_together() == 0));
  return shared_words(division) * word_bytes + vector_bytes <= target.shared_bytes &&
         registers(division) <= target.architecture.registers && threads(division) <= target.most_threads &&
         resident(division) > 0 && keeps_rows && (terms == 1 || (!division.strip && !division.product));
}

std::int64_t MatrixLayer::multiprocessors() const { return multiprocessors_of(kernel.target); }

// A multiprocessor is taken to have twice the shared memory that one workgroup may use.
std::int64_t MatrixLayer::resident(const Division& division) const {
  const Architecture& architecture = kernel.target.architecture;
  const std::int64_t taken = architecture.fixed_registers ? architecture.registers : registers(division);
  return std::min(architecture.register_file / (taken * threads(division)),
                  2 * kernel.target.shared_bytes / (shared_words(division) * word_bytes + vector_bytes / 4));
}

}  // namespace inframe::compiler
