#pragma once

// What the compiler hands to the device: pure data, with no Vulkan in it.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/arithmetic.hpp"
#include "inframe/tensor.hpp"
#include "plan/constant.hpp"
#include "plan/output_length.hpp"

namespace inframe {

/// Every block starts at a multiple of this, and kernels may read up to the next one past a constant's end.
inline constexpr std::size_t block_alignment = 256;

/// The device memory that a buffer of that many bytes takes.
[[nodiscard]] inline std::size_t allocation_size(std::size_t bytes) {
  return round_up(std::max<std::size_t>(bytes, 1), block_alignment);
}

/// Baked files hold the numbers of these.
enum class Space {
  arena,     ///< An intermediate tensor.
  input,     ///< The chain's input `index`.
  output,    ///< The chain's output `index`.
  constant,  ///< Uploaded once a device, by its key.
  report,    ///< A 32-bit word for each of Plan::reported_nodes: zero before a run, and set by kernels.
  seed,      ///< The run's RunSeed, which follows the report in its memory.
};

/// A range of device memory.
struct Block {
  Space space = Space::arena;
  std::size_t bytes = 0;
  std::size_t index = 0;
  std::size_t offset = 0;  ///< In the arena.
  Constant constant;
  TensorSpec spec;  ///< For people: the type that is stored, and the shape before padding.
};

/// A dispatch's use of a block.
struct Binding {
  std::size_t block = 0;
  bool written = false;
  std::size_t parameter = 0;  ///< The block's address goes in this parameter (low half) and the next.
  /// The shader polls it until no entry is absent, so it needs no barrier after a writer that `overlaps`.
  bool awaited = false;
};

/// The same for dispatches that have the same candidates for their shader, whatever their sizes.
using LayerKey = std::size_t;

/// The dispatch of a kernel whose workgroups each walk down a strip of rows. How tall those should be depends on the
/// device and on a pass's budget, and is only a parameter, so fit_strips() settles it when the plan is loaded.
struct Strips {
  std::int64_t abreast = 1;  ///< Strips side by side.
  std::int64_t rows = 1;     ///< Of the result.
  std::int64_t stride = 1;   ///< Lines of input for each further row.
  std::int64_t window = 1;   ///< Lines of input for the first row.
  std::int64_t lines_at_once = 1;
  std::int64_t row_multiple = 1;
  std::int64_t tallest = 1;
  std::int64_t resident = 1;  ///< Workgroups that a multiprocessor runs at a time.
  std::size_t height_parameter = 0;
  std::size_t count_parameter = 0;  ///< Strips one above the other.
};

struct Dispatch {
  std::string kernel;              ///< For people: the kernel and its variant.
  std::vector<std::string> nodes;  ///< The ONNX nodes fused in it.
  /// A whole GLSL compute shader, without includes; empty in a baked plan. It holds no text from the model.
  std::string source;
  Constant spirv;                   ///< As uint32. A device that knows its key already never has it compiled.
  std::uint32_t subgroup_size = 0;  ///< If not 0, the shader needs full subgroups of this size.
  std::array<std::uint32_t, 3> workgroups{1, 1, 1};
  /// Push constants. If there are more than Plan::push_words, the first push_words - 2 are pushed, followed by the
  /// address of a table that holds the rest.
  std::vector<std::uint32_t> parameters;
  std::vector<Binding> bindings;
  bool barrier_before = false;  ///< All earlier dispatches must finish, and their writes be visible, first.
  double operations = 0;
  LayerKey layer = 0;
  std::size_t candidate_count = 1;
  /// Its workgroups are numbered along one line, and parameters 0 and 1 are the first to run and the end. So any range
  /// of them can be dispatched alone.
  bool divisible = false;
  std::optional<Strips> strips;
  bool overlaps = false;  ///< It stores each entry once, and later dispatches can see that with no barrier.
};

/// What each 16 bits of an awaited block must hold when a run starts: a NaN that no arithmetic gives, in fp16 or fp32.
inline constexpr std::uint32_t absent_half = 0xffa5;

/// In the report's word that is named for a model, if its result holds NaN.
inline constexpr std::int32_t nan_flag = 2;
/// In the report's word for a node that was given an integer divisor of 0.
inline constexpr std::int32_t zero_divisor_flag = 3;
/// For a node whose sizes or indices do not fit a length that the run has found.
inline constexpr std::int32_t length_flag = 4;
/// For a NonMaxSuppression whose IoU threshold is out of range, and for one past limits::box_comparisons.
inline constexpr std::int32_t threshold_flag = 5;
inline constexpr std::int32_t comparisons_flag = 6;
/// For a dispatch that gave up on an awaited block.
inline constexpr std::int32_t stall_flag = 7;

/// Both ends included.
struct IndexRange {
  std::int64_t lowest = 0;
  std::int64_t highest = 0;
};

struct Plan {
  std::vector<Block> blocks;
  std::vector<Dispatch> dispatches;
  std::size_t arena_bytes = 0;
  std::vector<TensorSpec> outputs;
  /// What each word of the report names: a dispatch's nodes, a node whose input is checked, or a model for a NaN.
  std::vector<std::string> reported_nodes;
  /// The words, by their place in `reported_nodes`, that get an index outside this range instead of a flag.
  std::map<std::size_t, IndexRange> index_ranges;
  std::uint32_t push_words = 32;
  std::vector<OutputLength> lengths;  ///< One for each of the last outputs, which the chain does not have.
};

/// What decides a plan, of one input.
struct InputBinding {
  TensorSpec spec;
  Tensor host_values;  ///< Required for an input whose values decide a shape; ignored for the others.
};

[[nodiscard]] inline bool uses_matrices(const Plan& plan) {
  return std::ranges::any_of(plan.dispatches, [](const Dispatch& dispatch) { return dispatch.subgroup_size != 0; });
}

/// A matrix trial is a plan on this input, whose outputs come in pairs: from cooperative matrices, and from plain
/// kernels.
[[nodiscard]] inline TensorSpec matrix_trial_input() { return {DataType::float32, {1, 16, 5, 20}}; }

/// A dispatch that writes one entry of WeightOrders to its output, and then how many elements an invocation holds.
struct OrderProbe {
  std::int64_t columns = 0;
  Dispatch dispatch;
};

}  // namespace inframe
