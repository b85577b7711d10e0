// Which of the two convolutions on cooperative matrices runs a layer, and how it divides the work.

#include <algorithm>
#include <optional>

#include "core/arithmetic.hpp"
#include "vulkan/compiler/conv_tile.hpp"

namespace inframe::vulkan {
namespace {

/// Registers that a kernel needs for addresses, a matrix of pixels and its store.
constexpr std::int64_t working_registers = 56;
/// The registers of one multiprocessor, and how many of those a device is taken to have if it does not say.
constexpr std::int64_t register_file = 65536;
constexpr std::int64_t usual_multiprocessors = 32;
/// Starting a strip, with its weights, takes about as long as this many lines.
constexpr std::int64_t strip_start_lines = 4;

/// How a workgroup's subgroups share a tile. The names are those of matrices.glsl.
struct Division {
  bool strip = false;
  std::int64_t rows = 1;
  std::int64_t blocks = 1;
  std::int64_t across = 1;
  std::int64_t down = 1;
  std::int64_t deep = 1;
  std::int64_t chunk = 0;
  bool whole_window = true;

  [[nodiscard]] std::int64_t subgroups() const { return across * down * deep; }
  /// An odd count keeps the rows of a matrix in different banks of shared memory.
  [[nodiscard]] std::int64_t pixel_words() const { return (chunk / pack_width) | 1; }
};

class MatrixConv {
 public:
  explicit MatrixConv(const Kernel& kernel)
      : kernel_(kernel),
        target_(kernel.target),
        matrix_(*kernel.target.matrix),
        window_(window_of(kernel.graph, kernel.node)),
        paired_(kernel.node.attributes.integer("paired") != 0),
        input_blocks_(divide_up(input_channels(kernel), matrix_.depth)),
        output_blocks_(divide_up(output_channels(kernel), matrix_.columns)),
        subgroups_(std::clamp(target_.most_threads / target_.subgroup_size, 1, 4)) {}

  [[nodiscard]] Launch write() const {
    const std::optional<Division> strip = kernel_.options.resident_weights ? divide_into_strips() : std::nullopt;
    const Division division = strip ? *strip : divide_into_tiles();
    ConvTile tile = tile_of(division);
    Shader& shader = kernel_.shader;
    write_window(kernel_, Form::halves);
    shader.define({{"THREADS", threads(division)},
                   {"SUBGROUP_SIZE", target_.subgroup_size},
                   {"MATRIX_PIXELS", matrix_.rows},
                   {"MATRIX_OUTPUTS", matrix_.columns},
                   {"MATRIX_INPUTS", matrix_.depth},
                   {"ROWS", division.rows},
                   {"BLOCKS", division.blocks},
                   {"SUBGROUPS_ACROSS", division.across},
                   {"SUBGROUPS_DEEP", division.deep},
                   {"PATCH_HEIGHT", patch_height(division)},
                   {"PIXEL_WORDS", division.pixel_words()},
                   {"SPILL_START", spill_start(division)},
                   {"SPILL_ROW_WORDS", spill_row_words()},
                   {"SHARED_WORDS", shared_words(division)}});
    if (strip) {
      tile.height = strip_height(division);
      shader.integer("TILE_HEIGHT", tile.height);
    } else {
      shader.define({{"TILE_HEIGHT", tile.height}});
      shader.define("STEP_LOOP", target_.software ? "[[dont_unroll]]" : "[[unroll]]");
    }
    Launch launch = write_tiles(kernel_, tile, strip ? "conv_strip.comp" : "conv_matrix.comp");
    launch.cooperative_matrices = true;
    return launch;
  }

 private:
  [[nodiscard]] ConvTile tile_of(const Division& division) const {
    return {division.across * matrix_.rows,
            division.down * division.rows,
            division.deep * division.blocks * matrix_.columns,
            division.chunk,
            division.whole_window,
            paired_};
  }

  [[nodiscard]] std::int64_t threads(const Division& division) const {
    return division.subgroups() * target_.subgroup_size;
  }
  [[nodiscard]] std::int64_t ring() const { return divide_up(window_[0].span(1), window_[0].stride); }

  [[nodiscard]] std::int64_t patch_height(const Division& division) const {
    return division.strip ? division.rows * window_[0].stride : tile_of(division).patch_height(window_);
  }

  [[nodiscard]] std::int64_t patch_pixels(const Division& division) const {
    return patch_height(division) * tile_of(division).patch_width(window_);
  }

  [[nodiscard]] std::int64_t spill_row_words() const { return matrix_.columns / 4 + 1; }

  /// A strip stores while it has two patches in use; a tile only when it is done with its one.
  [[nodiscard]] std::int64_t spill_start(const Division& division) const {
    return division.strip ? 2 * patch_pixels(division) * division.pixel_words() : 0;
  }

  [[nodiscard]] std::int64_t shared_words(const Division& division) const {
    return std::max(patch_pixels(division) * division.pixel_words(),
                    spill_start(division) + division.subgroups() * division.blocks * matrix_.rows * spill_row_words());
  }

  /// An estimate, for one invocation.
  [[nodiscard]] std::int64_t registers(const Division& division) const {
    const std::int64_t column_taps = division.whole_window ? window_[0].taps : 1;
    const std::int64_t weights = division.strip ? column_taps * window_[1].taps * input_blocks_ : column_taps;
    const std::int64_t sums = division.strip ? ring() : division.rows;
    const std::int64_t matrix_words =
        weights * matrix_.depth * matrix_.columns / 2 + sums * matrix_.rows * matrix_.columns;
    const std::int64_t fetches = divide_up(patch_pixels(division) * division.chunk / pack_width, threads(division));
    return division.blocks * matrix_words / target_.subgroup_size + 4 * fetches + working_registers;
  }

  [[nodiscard]] bool fits(const Division& division) const {
    return shared_words(division) * word_bytes <= target_.shared_bytes && registers(division) <= target_.registers;
  }

  /// Subgroups side by side along the channels, such that the last tile of channels wastes the least.
  [[nodiscard]] std::int64_t subgroups_deep(std::int64_t blocks) const {
    const std::int64_t needed = output_blocks_ / blocks;
    return divide_up(needed, divide_up(needed, subgroups_));
  }

  [[nodiscard]] std::optional<Division> divide_into_strips() const {
    if (window_[0].outputs == 1) return std::nullopt;
    for (const std::int64_t blocks : {2, 1}) {
      if (output_blocks_ % blocks != 0) continue;
      Division division{.strip = true,
                        .rows = round_up<std::int64_t>(2, ring()),
                        .blocks = blocks,
                        .deep = subgroups_deep(blocks),
                        .chunk = paired_ ? pack_width : input_blocks_ * matrix_.depth};
      division.across = subgroups_ / division.deep;
      if (fits(division)) return division;
    }
    return std::nullopt;
  }

  [[nodiscard]] Division divide_into_tiles() const {
    Division division{.blocks = output_blocks_ % 2 == 0 ? 2 : 1,
                      .chunk = paired_ ? pack_width : matrix_.depth * (input_blocks_ % 2 == 0 ? 2 : 1)};
    division.deep = subgroups_deep(division.blocks);
    if (window_[0].outputs == 1) {
      division.across = subgroups_ / division.deep;
    } else {
      division.down = subgroups_ / division.deep;
      division.rows = target_.software ? 2 : 8;
    }
    division.whole_window = tile_of(division).gains_from_whole_window(window_);
    while (!fits(division)) {
      if (division.chunk > matrix_.depth) {
        division.chunk /= 2;
      } else if (division.rows > 2) {
        division.rows /= 2;
      } else if (division.whole_window && division.blocks > 1) {
        division.blocks = 1;
      } else {
        division.whole_window = false;
        break;
      }
    }
    if (paired_ && !division.whole_window) division.chunk = matrix_.depth;
    return division;
  }

  /// Tall strips waste the least on starting, but the last wave of workgroups should not leave the device half idle.
  [[nodiscard]] std::int64_t strip_height(const Division& division) const {
    const std::int64_t resident = std::max<std::int64_t>(register_file / (registers(division) * threads(division)), 1);
    const std::int64_t wave =
        resident * (target_.multiprocessors > 0 ? target_.multiprocessors : usual_multiprocessors);
    const std::int64_t strips_a_row = tiles_a_row(kernel_, tile_of(division));
    const auto time = [&](std::int64_t height) {
      const std::int64_t lines = round_up(window_[0].span(height), patch_height(division)) + strip_start_lines;
      return divide_up(strips_a_row * divide_up(window_[0].outputs, height), wave) * lines;
    };
    constexpr std::int64_t tallest = 128;
    std::int64_t best = 1;
    for (std::int64_t height = 2; height <= std::min(tallest, window_[0].outputs); ++height) {
      if (time(height) <= time(best)) best = height;
    }
    return best;
  }

  const Kernel& kernel_;
  const Target& target_;
  MatrixShape matrix_;
  Window window_;
  bool paired_;
  std::int64_t input_blocks_;
  std::int64_t output_blocks_;
  std::int64_t subgroups_;
};

}  // namespace

Launch write_matrix_conv(const Kernel& kernel) { return MatrixConv(kernel).write(); }

}  // namespace inframe::vulkan
