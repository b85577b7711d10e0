// Finds the activations that an exporter has spelt out, and the Softmax and the Norm, along any axes.

#include <cmath>
#include <numbers>

#include "compiler/rewrite/pattern.hpp"
#include "compiler/rewrite/rewrite.hpp"

namespace inframe::compiler {
namespace {

using graph::Node;
using graph::Opcode;
using graph::ValueId;

class Recognizer : Pattern {
 public:
  using Pattern::Pattern;

  struct Found {
    std::string_view op;
    ValueId input;
    graph::Attributes attributes;
  };

  [[nodiscard]] std::optional<Found> ending_in(const Node& node) const {
    if ((node.op != Opcode::div && node.op != Opcode::mul) || !is_floating(source().type(node.output)))
      return std::nullopt;
    if (auto found = activation(node)) return found;
    for (std::size_t above = 0; above < (node.op == Opcode::mul ? 2U : 1U); ++above) {
      const ValueId numerator = node.inputs[above];
      if (source().shape(numerator) != source().shape(node.output)) continue;
      const Power denominator = as_power(node.inputs[1 - above], node.op == Opcode::mul ? -1 : 1);
      if (auto found = denominator.exponent == 1 ? softmax(numerator, denominator.base) : std::nullopt) return found;
      if (auto found = denominator.exponent == 0.5F ? norm(numerator, denominator.base) : std::nullopt) return found;
    }
    return std::nullopt;
  }

 private:
  struct Power {
    ValueId base;
    float exponent;
  };

  /// One form for a value to a power, whether by Sqrt, Pow, Reciprocal, 1 / x or x * x. Only reciprocals
  /// are looked through, since the root of a square has lost its sign.
  [[nodiscard]] Power as_power(ValueId value, float exponent) const {
    while (const Node* node = source().producer(value)) {
      const std::vector<ValueId>& inputs = node->inputs;
      std::optional<float> own;
      if (node->op == Opcode::sqrt) own = 0.5F;
      if (node->op == Opcode::pow && is_floating(source().type(inputs[0]))) own = number(inputs[1]);
      if (node->op == Opcode::mul && are_equal(inputs[0], inputs[1])) own = 2.0F;
      if (node->op == Opcode::reciprocal || (node->op == Opcode::div && number(inputs[0]) == 1.0F)) own = -1.0F;
      if (!own) break;
      value = node->op == Opcode::div ? inputs[1] : inputs[0];
      exponent *= *own;
      if (*own != -1) break;
    }
    return {value, exponent};
  }

  /// Code that writes `x - mean` twice may widen only one of them.
  [[nodiscard]] bool are_equal(ValueId one, ValueId other) const {
    for (ValueId* value : {&one, &other}) {
      const Node* cast = made_by(*value, Opcode::cast);
      if (cast != nullptr && source().type(*value) == DataType::float32 &&
          source().type(cast->inputs[0]) == DataType::float16) {
        *value = cast->inputs[0];
      }
    }
    return one == other;
  }

  /// x, if the value is x less that reduction of it along `axes`.
  [[nodiscard]] std::optional<ValueId> less_its(ValueId value, Opcode op, const Integers& axes) const {
    const Node* difference = made_by(value, Opcode::sub);
    const Node* reduction = difference != nullptr ? made_by(difference->inputs[1], op) : nullptr;
    if (reduction == nullptr || reduction->inputs[0] != difference->inputs[0] ||
        reduction->attributes.integers("axes") != axes) {
      return std::nullopt;
    }
    return difference->inputs[0];
  }

  /// A number times some tensors, in whatever order they are multiplied.
  struct Product {
    double number = 1;
    std::vector<ValueId> tensors;
  };

  /// `whole` is not taken apart.
  void gather_factors(ValueId value, int depth, std::optional<ValueId> whole, Product& product) const {
    const Node* node = depth > 0 && value != whole ? source().producer(value) : nullptr;
    const std::optional<float> divisor =
        node != nullptr && node->op == Opcode::div ? number(node->inputs[1]) : std::nullopt;
    if (const std::optional<float> own = number(value)) {
      product.number *= *own;
    } else if (divisor) {
      product.number /= *divisor;
      gather_factors(node->inputs[0], depth - 1, whole, product);
    } else if (node != nullptr && node->op == Opcode::mul) {
      for (const ValueId input : node->inputs) gather_factors(input, depth - 1, whole, product);
    } else {
      product.tensors.push_back(value);
    }
  }

  /// x, if the value is 1 + erf(x / sqrt 2).
  [[nodiscard]] std::optional<ValueId> argument_of_gelu(ValueId value) const {
    const Node* sum = made_by(value, Opcode::add);
    const std::size_t one = sum != nullptr && number(sum->inputs[0]) == 1.0F ? 0 : 1;
    const Node* erf =
        sum != nullptr && number(sum->inputs[one]) == 1.0F ? made_by(sum->inputs[1 - one], Opcode::erf) : nullptr;
    if (erf == nullptr) return std::nullopt;
    Product scaled;
    gather_factors(erf->inputs[0], 1, std::nullopt, scaled);
    const double tolerance = source().type(value) == DataType::float16 ? 1e-3 : 1e-6;
    const bool fits = scaled.tensors.size() == 1 && std::abs(scaled.number * std::numbers::sqrt2 - 1) < tolerance;
    return fits ? std::optional(scaled.tensors[0]) : std::nullopt;
  }

  [[nodiscard]] std::optional<Found> activation(const Node& node) const {
    constexpr int most_depth = 2;
    Product all;
    gather_factors(node.output, most_depth, std::nullopt, all);
    for (const ValueId gate : all.tensors) {
      const Node* tanh = made_by(gate, Opcode::tanh);
      const Node* softplus = tanh != nullptr ? made_by(tanh->inputs[0], Opcode::softplus) : nullptr;
      const std::optional<ValueId> x = softplus != nullptr ? softplus->inputs[0] : argument_of_gelu(gate);
      if (!x || source().shape(*x) != source().shape(node.output)) continue;
      Product product;
      gather_factors(node.output, most_depth, x, product);
      if (std::ranges::is_permutation(product.tensors, std::array{*x, gate}) &&
          product.number == (softplus != nullptr ? 1 : 0.5)) {
        return Found{softplus != nullptr ? "Mish" : "Gelu", *x, {}};
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<Found> softmax(ValueId numerator, ValueId denominator) const {
    const Node* power = made_by(numerator, Opcode::exp);
    const Node* sum = made_by(denominator, Opcode::reduce_sum);
    if (power == nullptr || sum == nullptr || sum->inputs[0] != numerator) return std::nullopt;
    const Integers& axes = sum->attributes.integers("axes");
    const std::optional<ValueId> x = less_its(power->inputs[0], Opcode::reduce_max, axes);
    if (!x) return std::nullopt;
    return Found{"Softmax", *x, {{"axes", axes}}};
  }

  [[nodiscard]] std::optional<Found> norm(ValueId numerator, ValueId radicand) const {
    const Node* sum = made_by(radicand, Opcode::add);
    if (sum == nullptr) return std::nullopt;
    const std::size_t constant = number(sum->inputs[1]) ? 1 : 0;
    const std::optional<float> epsilon = number(sum->inputs[constant]);
    const Node* mean = made_by(sum->inputs[1 - constant], Opcode::reduce_mean);
    if (!epsilon || mean == nullptr || source().shape(radicand) != source().shape(mean->output)) return std::nullopt;
    const Power squares = as_power(mean->inputs[0], 1);
    if (squares.exponent != 2 || !are_equal(squares.base, numerator) ||
        source().shape(mean->inputs[0]) != source().shape(numerator)) {
      return std::nullopt;
    }
    const Integers& axes = mean->attributes.integers("axes");
    const std::optional<ValueId> uncentred = less_its(numerator, Opcode::reduce_mean, axes);
    return Found{"Norm",
                 uncentred.value_or(numerator),
                 {{"axes", axes}, {"epsilon", *epsilon}, {"centres", std::int64_t{uncentred ? 1 : 0}}}};
  }
};

}  // namespace

void recognize_spelt_out(graph::Graph& graph) {
  for (std::size_t index = 0; index < graph.nodes().size(); ++index) {
    if (auto found = Recognizer(graph).ending_in(graph.nodes()[index])) {
      graph.replace_node(index, found->op, {found->input}, std::move(found->attributes));
    }
  }
  graph.remove_unused_nodes();
}

}  // namespace inframe::compiler
