#include "compiler/lower/scores.hpp"

#include <cmath>
#include <set>

#include "compiler/lower/conv.hpp"
#include "compiler/lower/repeats.hpp"
#include "compiler/rewrite/pattern.hpp"

namespace inframe::compiler {
namespace {

using graph::Node;
using graph::ValueId;
using graph::rules::Term;

constexpr int most_score_steps = 12;

Shape batch_of(const Shape& matrices) { return {matrices.begin(), matrices.end() - 2}; }

/// The coarsest shape from which each of these, which have one count of entries, follows by joining neighbouring axes.
std::optional<Shape> common_heads(const std::vector<Shape>& views) {
  if (std::ranges::count(views, views.front()) == std::ssize(views)) return views.front();
  std::set<std::int64_t> strides{element_count(views.front()), 1};
  for (const Shape& view : views) std::ranges::copy(dense_strides(view), std::inserter(strides, strides.end()));
  Shape shape;
  for (auto inner = strides.begin(), outer = std::next(inner); outer != strides.end(); ++inner, ++outer) {
    if (*outer % *inner != 0) return std::nullopt;
    shape.insert(shape.begin(), *outer / *inner);
  }
  return shape;
}

/// Takes matrices that broadcast to the heads `view` to ones that broadcast to the finer `heads`.
Term under_heads(Term matrices, const Shape& view, const Shape& heads) {
  while (matrices.rank() < view.size() + 2) matrices = matrices.unsqueeze(0);
  if (view == heads) return matrices;
  Shape shape;
  for (std::size_t axis = 0; axis < view.size(); ++axis) {
    for (std::int64_t left = view[axis]; left > 1; left /= heads[shape.size() - 1]) {
      shape.push_back(matrices.size(axis) == 1 ? 1 : heads[shape.size()]);
    }
  }
  shape.insert(shape.end(), {matrices.size(view.size()), matrices.size(view.size() + 1)});
  return matrices.reshape(shape);
}

/// A table is read once for each score, so its width counts. Rounding changes a weight by a part in 500 at most, unless
/// the bias is so low that the weight is nothing.
Term narrowed(const Term& bias) {
  constexpr std::int64_t most_entries = std::int64_t{1} << 22;
  constexpr float largest_rounded = 8;
  constexpr float masking = -64;
  const Constant known = bias.graph().value(bias.id()).constant;
  if (!known || bias.count() == 1 || bias.count() > most_entries) return bias;
  const std::span<const float> entries = known.tensor().values<float>();
  for (std::size_t first = 0; first < entries.size(); first += bias.shape().back()) {
    const std::span row = entries.subspan(first, bias.shape().back());
    const auto is_small = [&](float entry) { return std::abs(entry) <= largest_rounded; };
    if (std::ranges::none_of(row, is_small) ||
        !std::ranges::all_of(row, [&](float entry) { return is_small(entry) || entry < masking; })) {
      return bias;
    }
  }
  const Term halves = bias.cast(DataType::float16);
  return bias.graph().value(halves.id()).constant ? halves : bias;
}

class AttentionFinder : Pattern {
 public:
  explicit AttentionFinder(const Lowering& lowering) : Pattern(lowering.source), lowering_(lowering) {}

  [[nodiscard]] std::optional<FoundAttention> find() {
    const ValueId given = without_moves(lowering_.node.inputs[0]);
    const ValueId weights = without_nan_guard(given);
    const Node* softmax = made_by(weights, Opcode::softmax);
    const Shape scores = source().shape(weights);
    if (softmax == nullptr || softmax->attributes.integers("axes") != Integers{std::ssize(scores) - 1} ||
        element_count(batch_of(scores)) != element_count(batch_of(lowering_.shape))) {
      return std::nullopt;
    }
    const Node* product = find_steps(softmax->inputs[0], most_score_steps);
    if (product == nullptr) return std::nullopt;

    std::vector views{batch_of(lowering_.shape), batch_of(source().shape(product->output))};
    for (const Step& step : steps_) views.push_back(batch_of(source().shape(step.node->output)));
    const std::optional<Shape> heads = common_heads(views);
    if (!heads) return std::nullopt;
    const auto input = [&](const Node& node, ValueId value) {
      return under_heads({lowering_.graph, lowering_.find(value)}, batch_of(source().shape(node.output)), *heads);
    };
    const Term queries = input(*product, product->inputs[0]);
    FoundAttention found{*heads,
                         queries,
                         input(*product, product->inputs[1]).move_axis(heads->size() + 1, heads->size()),
                         input(lowering_.node, lowering_.node.inputs[1]),
                         queries.scalar(1).reshape(Shape(queries.rank(), 1)),
                         {},
                         weights != given};

    std::vector<Term> operands;
    for (const auto& [node, through] : steps_) {
      for (std::size_t index = 0; index < node->inputs.size(); ++index) {
        if (index != through) operands.push_back(input(*node, unexpanded(node->inputs[index])));
      }
    }
    const std::optional<WithoutRepeats> distinct = without_repeats(operands, heads->size());
    std::span<const Term> left = distinct ? distinct->tensors : operands;
    for (const Step& step : steps_) {
      take_step(step, left, found);
      left = left.subspan(step.node->inputs.size() - 1);
    }
    if (found.bias && uses_half(lowering_)) found.bias = narrowed(*found.bias);
    if (distinct) found.factor = distinct->repeated(found.factor);
    if (distinct && found.bias) found.bias = distinct->repeated(*found.bias);
    return found;
  }

 private:
  /// A node whose input `through` the scores are, and that keeps their form.
  struct Step {
    const Node* node;
    std::size_t through;
  };

  /// Looks through Casts between floats, and Reshapes that leave each matrix as it is.
  [[nodiscard]] ValueId without_moves(ValueId value) const {
    while (const Node* node = source().producer(value)) {
      const Shape before = source().shape(node->inputs[0]);
      const Shape after = source().shape(value);
      const bool keeps_matrices = node->op == Opcode::reshape && before.size() >= 2 && after.size() >= 2 &&
                                  std::equal(after.end() - 2, after.end(), before.end() - 2);
      if (!keeps_matrices && (node->op != Opcode::cast || !is_arithmetic(*node))) break;
      value = node->inputs[0];
    }
    return value;
  }

  /// PyTorch's exports replace the NaN weights of a query that is masked from every key with zeros.
  [[nodiscard]] ValueId without_nan_guard(ValueId value) const {
    const Node* choice = made_by(value, Opcode::where);
    const Node* test = choice != nullptr ? made_by(choice->inputs[0], Opcode::is_nan) : nullptr;
    const bool guards = test != nullptr && test->inputs[0] == choice->inputs[2] && number(choice->inputs[1]) == 0.0F &&
                        source().shape(value) == source().shape(test->output);
    return guards ? without_moves(choice->inputs[2]) : value;
  }

  [[nodiscard]] ValueId unexpanded(ValueId value) const {
    while (const Node* expansion = made_by(value, Opcode::expand)) value = expansion->inputs[0];
    return value;
  }

  /// Gives the product that the scores start from, or null.
  const Node* find_steps(ValueId value, int most) {
    const Node* node = source().producer(without_moves(value));
    if (node == nullptr || most == 0 || !is_floating(source().type(value))) return nullptr;
    if (node->op == Opcode::matmul) return node;
    const bool commutes = node->op == Opcode::add || node->op == Opcode::mul;
    const bool chooses = node->op == Opcode::where;
    if (!commutes && !chooses && node->op != Opcode::sub && node->op != Opcode::div) return nullptr;
    for (std::size_t input = chooses ? 1 : 0; input < (commutes || chooses ? node->inputs.size() : 1); ++input) {
      if (source().shape(node->inputs[input]) != source().shape(node->output)) continue;
      if (const Node* product = find_steps(node->inputs[input], most - 1)) {
        steps_.push_back({node, input});
        return product;
      }
    }
    return nullptr;
  }

  void take_step(const Step& step, std::span<const Term> operands, FoundAttention& found) const {
    const Node& node = *step.node;
    std::optional<Term>& bias = found.bias;
    const Term bias_or_zero = bias.value_or(found.factor.scalar(0));
    if (node.op == Opcode::where) {
      found.replaces_scores = true;
      const Term kept = step.through == 1 ? operands[0] : operands[0].apply("Not");
      // No product of fp16 numbers could change such a mask.
      constexpr float absorbing = -1e20F;
      const bool absorbs = uses_half(lowering_) && number(node.inputs[3 - step.through]).value_or(0) < absorbing;
      if (!absorbs) found.factor = where(kept, found.factor, 0);
      bias = where(kept, bias_or_zero, operands[1]);
    } else if (node.op == Opcode::add || node.op == Opcode::sub) {
      // A mask that is used as it is can be stored once for all layers.
      bias = !bias && node.op == Opcode::add ? operands[0] : bias_or_zero.apply(node.name, {operands[0]});
    } else {
      found.factor = found.factor.apply(node.name, {operands[0]});
      if (bias) bias = bias->apply(node.name, {operands[0]});
    }
  }

  const Lowering& lowering_;
  std::vector<Step> steps_;
};

}  // namespace

std::optional<FoundAttention> find_attention(const Lowering& lowering) {
  const bool may_end_one =
      lowering.node.op == Opcode::matmul && lowering.graph.type(lowering.inputs[0]) == DataType::float32;
  return may_end_one ? AttentionFinder(lowering).find() : std::nullopt;
}

}  // namespace inframe::compiler
