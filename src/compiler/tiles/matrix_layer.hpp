#pragma once

// A convolution on cooperative matrices, and what each way of dividing it asks of the device.

#include <vector>

#include "compiler/tiles/conv_tile.hpp"

namespace inframe::compiler {

/// How a workgroup's subgroups share a tile. The names are those of matrices.glsl.
struct Division {
  bool strip = false;
  std::int64_t rows = 1;
  std::int64_t blocks = 1;
  std::int64_t across = 1;
  std::int64_t down = 1;
  std::int64_t deep = 1;
  std::int64_t split = 1;
  std::int64_t chunk_blocks = 1;
  std::int64_t ahead = 0;
  std::int64_t tallest = 128;  ///< The most rows in a strip.
  bool whole_window = true;
  bool product = false;  ///< It runs on product.comp, which loads weights a whole stage ahead.

  [[nodiscard]] std::int64_t subgroups() const { return across * down * deep * split; }
  bool operator==(const Division&) const = default;
};

struct MatrixLayer {
  explicit MatrixLayer(const Kernel& source);

  [[nodiscard]] ConvTile tile(const Division& division) const;
  [[nodiscard]] std::int64_t tiles(const Division& division) const;
  [[nodiscard]] std::int64_t threads(const Division& division) const;
  /// The rows of a strip that one line of input adds to.
  [[nodiscard]] std::int64_t ring() const;
  [[nodiscard]] std::int64_t patch_height(const Division& division) const;
  [[nodiscard]] std::int64_t patch_packs(const Division& division) const;
  [[nodiscard]] Fetches fetches(const Division& division) const;
  /// How many patches a tile goes through, and how many sets of weights a subgroup loads for each.
  [[nodiscard]] std::int64_t stages(const Division& division) const;
  [[nodiscard]] std::int64_t steps(const Division& division) const;
  /// The taps, one above the other, whose weights a subgroup holds at a time.
  [[nodiscard]] std::int64_t column_taps(const Division& division) const;

  /// Whether a patch lies in shared memory column by column, and not line by line.
  [[nodiscard]] bool stages_columns(const Division& division) const;
  /// From one line of a patch to the next, and from one pixel of a line to the next.
  [[nodiscard]] std::int64_t line_words(const Division& division) const;
  [[nodiscard]] std::int64_t pixel_words(const Division& division) const;
  [[nodiscard]] std::int64_t patch_words(const Division& division) const;
  [[nodiscard]] std::int64_t spill_row_words(const Division& division) const;
  /// For product.comp: the rows of sums that a subgroup spills at a time, the size of all subgroups' rows, and how many
  /// of those that split the input write at once.
  [[nodiscard]] std::int64_t band_rows(const Division& division) const;
  [[nodiscard]] std::int64_t band_words(const Division& division) const;
  [[nodiscard]] std::int64_t band_copies(const Division& division) const;
  [[nodiscard]] std::int64_t spill_start(const Division& division) const;
  [[nodiscard]] std::int64_t shared_words(const Division& division) const;

  /// The registers that one matrix of each kind takes in an invocation.
  [[nodiscard]] std::int64_t pixels_words() const;
  [[nodiscard]] std::int64_t weights_words() const;
  [[nodiscard]] std::int64_t sums_words() const;
  /// An estimate, for one invocation.
  [[nodiscard]] std::int64_t registers(const Division& division) const;
  /// The rows that one subgroup must store together, for their pooling or their moments.
  [[nodiscard]] std::int64_t rows_together() const;
  [[nodiscard]] bool fits(const Division& division) const;
  [[nodiscard]] std::int64_t multiprocessors() const;
  /// How many workgroups a multiprocessor is expected to run at a time.
  [[nodiscard]] std::int64_t resident(const Division& division) const;

  const Kernel& kernel;
  MatrixShape matrix;
  Window window;
  bool paired;
  bool pools;
  std::int64_t moment_rows;  ///< The height of the blocks whose moments it takes, or 0.
  std::int64_t terms;        ///< Of each operand.
  std::int64_t input_blocks;
  std::int64_t output_blocks;
};

/// The divisions that are worth trying. The first is used without tuning.
[[nodiscard]] std::vector<Division> list_divisions(const MatrixLayer& layer);
/// For an architecture on which nothing was timed: the cheapest by an estimate, ever leaner ones, and the next
/// cheapest.
[[nodiscard]] std::vector<Division> list_estimated_divisions(const MatrixLayer& layer);
/// Each of the divisions with each of the values for one member.
[[nodiscard]] std::vector<Division> varied(const std::vector<Division>& divisions, std::int64_t Division::* member,
                                           std::initializer_list<std::int64_t> values);
/// Those of product.comp that fit, the likely fastest first.
[[nodiscard]] std::vector<Division> list_product_divisions(const MatrixLayer& layer);
[[nodiscard]] bool fills_device(const MatrixLayer& layer, const Division& division);

}  // namespace inframe::compiler
