#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "compiler/glsl/awaits.hpp"
#include "compiler/glsl/forms.hpp"
#include "compiler/glsl/shader.hpp"
#include "compiler/operators/piece.hpp"
#include "compiler/schedule/schedule.hpp"

namespace inframe::compiler {

/// A GLSL expression for each axis, each a name, a literal or in parentheses.
using Coordinates = std::vector<std::string>;

/// Writes the GLSL that finds a value's entries: its name, its sizes, its place in memory.
class Access {
 public:
  Access(const graph::Graph& graph, const Schedule& schedule, Shader& shader, Awaits& awaits)
      : graph_(graph), schedule_(schedule), shader_(shader), awaits_(awaits) {}

  [[nodiscard]] const graph::Graph& graph() const { return graph_; }
  [[nodiscard]] const Schedule& schedule() const { return schedule_; }
  [[nodiscard]] Shader& shader() const { return shader_; }
  [[nodiscard]] Awaits& awaits() const { return awaits_; }

  /// Values are numbered as a shader meets them, so that like layers have the same source.
  std::string name(graph::ValueId value);
  /// As in "float[8]".
  [[nodiscard]] std::string type(graph::ValueId value, Lanes lanes) const;
  /// A literal if the axis is the lane axis or its size is 1, and otherwise a parameter.
  std::string size(graph::ValueId value, std::size_t axis, Axis lane_axis);
  /// How many lanes of the pack at `at` are within the value.
  [[nodiscard]] std::string real_lanes(graph::ValueId value, Lanes lanes, const Coordinates& at) const;

  /// Whether a stored value's packs along `axis` are aligned runs of memory.
  [[nodiscard]] bool has_whole_packs(graph::ValueId value, Axis axis) const;
  /// An expression that loads an entry or, given has_whole_packs, a pack (as halves only if it is stored so).
  std::string load(graph::ValueId value, Lanes lanes, const Coordinates& at);
  /// Statements that return a pack of tensors that are joined along their packed axis. They choose an address, and load
  /// once. Each piece is whole packs of a tensor that is stored like the others.
  std::string load_joined(std::span<const Piece> pieces, Lanes lanes, const Coordinates& at);
  /// Statements that store the entry or pack in `variable`.
  std::string store(graph::ValueId value, Lanes lanes, const Coordinates& at, const std::string& variable);

  /// From now on, short vectors of channels are loaded from a copy in shared memory, while those bytes last. A load
  /// from global memory would wait behind those that fetch the next pixels.
  void offer_shared_memory(std::int64_t bytes) { spare_shared_bytes_ = bytes; }
  [[nodiscard]] std::int64_t spare_shared_bytes() const { return spare_shared_bytes_; }
  /// Writes `void stage_vectors()`, which makes those copies.
  void write_stage_vectors();
  /// Writes `uint warm_vectors(uint workgroup)`, which brings the vectors that are loaded from global memory into the
  /// cache, so that a brief kernel does not wait for its biases at its end. Its result must seem to be used.
  void write_warm_vectors();

 private:
  [[nodiscard]] bool is_vector(graph::ValueId value, Axis axis) const;
  [[nodiscard]] bool stage_as_vector(graph::ValueId value, Axis axis);
  std::string address(graph::ValueId value, bool written);
  std::string offset(graph::ValueId value, Lanes lanes, const Coordinates& at);

  const graph::Graph& graph_;
  const Schedule& schedule_;
  Shader& shader_;
  Awaits& awaits_;
  std::map<graph::ValueId, std::size_t> numbers_;
  std::int64_t spare_shared_bytes_ = 0;
  std::map<graph::ValueId, std::int64_t> vector_quads_;
  std::map<std::string, std::int64_t> unstaged_vectors_;  ///< From the name of its address to its entries.
};

/// "i0", "i1" and so on.
[[nodiscard]] Coordinates coordinate_names(std::size_t rank, std::string_view prefix = "i");
/// "int i0, int i1", for a function's signature.
[[nodiscard]] std::string declarations(const Coordinates& names);

}  // namespace inframe::compiler
