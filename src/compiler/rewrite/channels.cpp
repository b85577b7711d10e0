// A layer's channels can be cut, or put in another order, in its weights, where that costs a run nothing. That is done
// where its readers would otherwise tear packs apart or read both halves of a gate, and before a Resize, whose result
// may then be computed in its one reader's loads.

#include <map>
#include <numeric>
#include <set>

#include "compiler/operators/operator.hpp"
#include "compiler/rewrite/pattern.hpp"
#include "compiler/rewrite/rewrite.hpp"

namespace inframe::compiler {
namespace {

using graph::Node;
using graph::Opcode;
using graph::ValueId;
using graph::rules::Term;

/// Takes some entries along an axis.
using Pick = std::function<Term(const Term&, std::size_t axis)>;

class ChannelArranger : Pattern {
 public:
  explicit ChannelArranger(const Rewriting& rewriting) : Pattern(rewriting.source), rewriting_(rewriting) {}

  [[nodiscard]] std::optional<Term> cut(const Node& node) const {
    const std::optional<Piece> piece = piece_of(node.output);
    if (!piece || !is_worth_cutting(piece->whole, piece->axis)) return std::nullopt;
    const Pick pick = [&](const Term& x, std::size_t axis) { return x.slice(axis, piece->start, piece->count); };
    return picked(piece->whole, piece->axis, pick, !are_whole_packs(piece->whole));
  }

  /// A pixel shuffle's [N, C x cells, H, W] as [N, C, cell, cell, H, W]. The cells come first in the weights.
  [[nodiscard]] std::optional<Term> unshuffled(const Node& node) const {
    const ValueId x = node.inputs[0];
    const Shape before = source().shape(x);
    const Shape after = source().shape(node.output);
    if (node.op != Opcode::reshape || before.size() != 4 || after.size() != 6 || after[1] % pack_width != 0 ||
        after[0] != before[0] || after[4] != before[2] || after[5] != before[3] || rewriting_.users[x].size() != 1) {
      return std::nullopt;
    }
    const Node* layer = maker_of(x, 1);
    if (layer == nullptr || layer->op != Opcode::conv || is_depthwise(*layer)) return std::nullopt;
    const Pick pick = [&](const Term& all, std::size_t axis) {
      Shape split = all.shape();
      split[axis] /= after[1];
      split.insert(split.begin() + static_cast<std::ptrdiff_t>(axis), after[1]);
      return all.reshape(split).move_axis(axis, axis + 1).reshape(all.shape());
    };
    return picked(x, 1, pick, false)
        .reshape({after[0], after[2], after[3], after[1], after[4], after[5]})
        .move_axis(3, 1);
  }

 private:
  /// The input of a node that does arithmetic on one tensor and constants.
  [[nodiscard]] std::optional<ValueId> only_operand(const Node& node) const {
    const auto varies = [&](ValueId input) { return !is_constant(input); };
    if (!is_arithmetic(node) || std::ranges::count_if(node.inputs, varies) != 1) return std::nullopt;
    const ValueId operand = *std::ranges::find_if(node.inputs, varies);
    return source().shape(operand) == source().shape(node.output) ? std::optional(operand) : std::nullopt;
  }

  /// The layer or Resize from which the value alone is made, entry by entry, if it can give any entries of that axis.
  [[nodiscard]] const Node* maker_of(ValueId value, std::size_t axis) const {
    constexpr int most_steps = 16;
    const Node* node = source().producer(value);
    for (int step = 0; node != nullptr && step < most_steps; ++step) {
      const std::optional<ValueId> operand = only_operand(*node);
      if (!operand) break;
      node = rewriting_.users[*operand].size() == 1 ? source().producer(*operand) : nullptr;
    }
    if (node == nullptr) return nullptr;
    if (node->op == Opcode::resize) {
      const bool keeps = node->attributes.numbers("scales")[axis] == 1 &&
                         source().shape(node->inputs[0])[axis] == source().shape(value)[axis] &&
                         node->attributes.text("coordinate_transformation_mode") != "tf_crop_and_resize";
      return keeps ? node : nullptr;
    }
    const bool is_plain = node->attributes.integer("group", 1) == 1 || is_depthwise(*node);
    return is_plain && channels_of_layer(*node) == axis ? node : nullptr;
  }

  /// Empty unless the value is read only in a few pieces of that axis, which do not overlap.
  [[nodiscard]] std::map<std::int64_t, ValueId> pieces_by_start(ValueId value, std::size_t axis) const {
    constexpr std::size_t most_pieces = 4;
    if (rewriting_.users[value].size() > most_pieces) return {};
    std::map<std::int64_t, ValueId> pieces;
    for (const std::size_t user : rewriting_.users[value]) {
      const std::optional<Piece> piece =
          user != graph::no_node ? piece_of(source().nodes()[user].output) : std::nullopt;
      if (!piece || piece->axis != axis || !pieces.emplace(piece->start, source().nodes()[user].output).second)
        return {};
    }
    std::int64_t end = 0;
    for (const auto& [start, piece] : pieces) {
      if (start < std::exchange(end, start + source().shape(piece)[axis])) return {};
    }
    return pieces;
  }

  [[nodiscard]] bool are_whole_packs(ValueId value) const {
    return std::ranges::all_of(rewriting_.users[value], [&](std::size_t user) {
      return piece_of(source().nodes()[user].output).value_or(Piece()).start % pack_width == 0;
    });
  }

  /// The products that a few element-wise steps lead to.
  void find_products(ValueId value, int steps, std::set<std::size_t>& products) const {
    constexpr std::size_t most_users = 3;
    if (steps == 0 || rewriting_.users[value].size() > most_users) return;
    for (const std::size_t user : rewriting_.users[value]) {
      if (user == graph::no_node || !is_arithmetic(source().nodes()[user])) continue;
      if (source().nodes()[user].op == Opcode::mul) products.insert(user);
      find_products(source().nodes()[user].output, steps - 1, products);
    }
  }

  [[nodiscard]] bool is_gate(const std::map<std::int64_t, ValueId>& pieces) const {
    constexpr int most_steps = 4;
    std::set<std::size_t> one;
    std::set<std::size_t> other;
    find_products(pieces.begin()->second, most_steps, one);
    find_products(pieces.rbegin()->second, most_steps, other);
    return pieces.size() == 2 && std::ranges::any_of(one, [&](std::size_t product) { return other.contains(product); });
  }

  [[nodiscard]] bool is_worth_cutting(ValueId value, std::size_t axis) const {
    const Node* maker = maker_of(value, axis);
    const std::map<std::int64_t, ValueId> pieces = pieces_by_start(value, axis);
    if (maker == nullptr || pieces.empty()) return false;
    if (maker->op == Opcode::resize) return true;
    // Each piece reads the input again, and one of a few channels takes a matrix's time all the same.
    const auto is_wide = [&](const auto& piece) { return source().shape(piece.second)[axis] > pack_width; };
    return (is_dense(*maker) || is_depthwise(*maker)) && std::ranges::all_of(pieces, is_wide) &&
           (!are_whole_packs(value) || is_gate(pieces));
  }

  /// For a value that has a maker_of(). With `goes_on`, the layer before a depthwise one is cut too.
  [[nodiscard]] Term picked(ValueId value, std::size_t axis, const Pick& pick, bool goes_on) const {
    const Node& node = *source().producer(value);
    std::vector<ValueId> inputs;
    graph::Attributes attributes = node.attributes;
    if (const std::optional<ValueId> operand = only_operand(node)) {
      const std::size_t rank = source().shape(value).size();
      for (const ValueId input : node.inputs) {
        const Term given = rewriting_.find(input);
        const bool spans = given.rank() + axis >= rank && given.size(given.rank() + axis - rank) > 1;
        inputs.push_back((input == operand ? picked(input, axis, pick, goes_on)
                          : spans          ? pick(given, given.rank() + axis - rank)
                                           : given)
                             .id());
      }
    } else if (node.op == Opcode::resize) {
      inputs = {pick(rewriting_.find(node.inputs[0]), axis).id()};
      Shape shape = source().shape(value);
      shape[axis] = rewriting_.graph.shape(inputs[0])[axis];
      attributes.set("shape", shape);
    } else {
      const ValueId x = node.inputs[0];
      inputs = {rewriting_.find(x).id(),
                pick(rewriting_.find(node.inputs[1]), node.op == Opcode::conv ? 0 : axis).id()};
      if (is_depthwise(node)) {
        const Node* before = goes_on && rewriting_.users[x].size() == 1 ? maker_of(x, axis) : nullptr;
        inputs[0] =
            (before != nullptr && is_dense(*before) ? picked(x, axis, pick, false) : pick(rewriting_.find(x), axis))
                .id();
        attributes.set("group", rewriting_.graph.shape(inputs[0])[axis]);
      }
    }
    rewriting_.graph.set_origin(node.origin);
    return {rewriting_.graph, rewriting_.graph.add(node.name, inputs, attributes)};
  }

  const Rewriting& rewriting_;
};

}  // namespace

graph::Graph arrange_channels(const graph::Graph& source) {
  return rewritten(source, [](const Rewriting& rewriting, const Node& node) {
    return node.op == Opcode::slice ? ChannelArranger(rewriting).cut(node)
                                    : ChannelArranger(rewriting).unshuffled(node);
  });
}

}  // namespace inframe::compiler
