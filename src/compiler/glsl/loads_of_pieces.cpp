// The loads of values that are made of pieces of others.

#include <fmt/format.h>

#include <algorithm>

#include "compiler/glsl/expressions.hpp"
#include "compiler/glsl/loads.hpp"
#include "compiler/operators/moves.hpp"
#include "core/arithmetic.hpp"

namespace inframe::compiler {
namespace {

using graph::Node;
using graph::ValueId;

/// A piece, and where it starts in the result.
using PlacedPiece = std::pair<Piece, std::int64_t>;

/// Empty unless the node's result is such pieces of that axis, with zeros between them.
std::vector<PlacedPiece> pieces_along(const graph::Graph& graph, const Node& node, std::size_t axis) {
  const auto whole = [&](ValueId value) { return Piece{value, axis, 0, graph.shape(value)[axis]}; };
  std::vector<PlacedPiece> pieces;
  if (const std::optional<Piece> piece = piece_of(graph, node.output); piece && piece->axis == axis)
    return {{*piece, 0}};
  if (const auto* concat = as<Concat>(node); concat != nullptr && concat->axis == axis) {
    for (const ValueId part : node.inputs) {
      pieces.emplace_back(whole(part), pieces.empty() ? 0 : pieces.back().second + pieces.back().first.count);
    }
  }
  if (const auto* pad = as<Pad>(node); pad != nullptr && pad->mode == Pad::Mode::constant && node.inputs.size() == 1) {
    Shape others = graph.shape(node.inputs[0]);
    others[axis] = graph.shape(node.output)[axis];
    if (others == graph.shape(node.output)) pieces.emplace_back(whole(node.inputs[0]), pad->before[axis]);
  }
  return pieces;
}

}  // namespace

std::string Loads::concat(const Node& node, const Request& request) {
  const auto& [value, lanes, at] = request;
  const graph::Graph& graph = access_.graph();
  const std::size_t axis = as<Concat>(node)->axis;
  std::vector<Piece> pieces;
  for (const ValueId part : node.inputs) {
    const std::optional<Piece> piece = is_in_memory(part) ? std::nullopt : piece_of(graph, part);
    pieces.push_back(piece.value_or(Piece{part, axis, 0, graph.shape(part)[axis]}));
  }
  const auto is_alike = [&](const Piece& piece) {
    const auto& storage = access_.schedule().storage;
    const DataType type =
        lanes.form == Form::halves || !storage[pieces[0].whole] ? DataType::float16 : storage[pieces[0].whole]->type;
    return piece.axis == axis && piece.start % pack_width == 0 && is_in_memory(piece.whole) &&
           storage[piece.whole]->packed_axis == axis && storage[piece.whole]->type == type;
  };
  if (lanes.form != Form::entry && lanes.axis == axis && std::ranges::all_of(pieces, is_alike)) {
    return access_.load_joined(pieces, lanes, at);
  }

  std::string text;
  for (std::size_t input = 0; input + 1 < node.inputs.size(); ++input) {
    const std::string size = access_.size(node.inputs[input], axis, lanes.axis);
    text += fmt::format("  if ({0} < {1}) return {2};\n  {0} -= {1};\n", at[axis], size,
                        read_input(node, input, lanes, at));
  }
  return text + fmt::format("  return {};\n", read_input(node, node.inputs.size() - 1, lanes, at));
}

// Each piece is shifted by a count of lanes that is known here, so a pack of it comes from two of its whole.
std::optional<std::string> Loads::shifted(const Node& node, const Request& request) {
  const auto& [value, lanes, at] = request;
  const graph::Graph& graph = access_.graph();
  const std::vector<PlacedPiece> pieces = pieces_along(graph, node, *lanes.axis);
  if (pieces.empty()) return std::nullopt;
  const std::string type = access_.type(value, lanes);
  const std::string first = graph.shape(value)[*lanes.axis] <= pack_width ? "0" : at[*lanes.axis];
  std::string text =
      fmt::format("  {} result;\n  EACH_LANE(8) result[lane] = {}(0);\n", type, glsl_type(graph.type(value)).computed);
  for (const auto& [piece, place] : pieces) {
    const std::int64_t packs = divide_down(piece.start - place, pack_width);
    const std::int64_t shift = piece.start - place - packs * pack_width;
    const std::int64_t lowest = piece.start / pack_width * pack_width;
    const std::int64_t highest = (piece.start + piece.count - 1) / pack_width * pack_width;
    const auto pack_at = [&](std::int64_t further) {
      Coordinates source = at;
      source[piece.axis] = fmt::format("clamp({} + {}, {}, {})", first, further * pack_width, lowest, highest);
      return read(piece.whole, lanes, source);
    };
    text += fmt::format(
        "  if ({0} + 8 > {1} && {0} < {1} + {2}) {{\n    const {3} low = {4}, high = {5};\n"
        "    EACH_LANE(8) if (is_within({0} + lane - {1}, {2}))\n"
        "      result[lane] = lane + {6} < 8 ? low[(lane + {6}) % 8] : high[(lane + {6}) % 8];\n  }}\n",
        first, place, piece.count, type, pack_at(packs), shift == 0 || lowest == highest ? "low" : pack_at(packs + 1),
        shift);
  }
  return text + "  return result;\n";
}

}  // namespace inframe::compiler
