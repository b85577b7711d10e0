// A head of 10 or 30 channels tears the packs of the projection that makes it, and of the one that reads it. With zeros
// in their weights, each head is whole packs.

#include <ranges>
#include <set>

#include "compiler/operators/operator.hpp"
#include "compiler/rewrite/pattern.hpp"
#include "compiler/rewrite/rewrite.hpp"
#include "compiler/rewrite/strided_view.hpp"
#include "core/arithmetic.hpp"

namespace inframe::compiler {
namespace {

using graph::Node;
using graph::Opcode;
using graph::ValueId;
using graph::rules::Term;

/// Heads of queries, keys or values that are columns of a projection.
struct ProjectedHeads {
  const Node* product = nullptr;
  std::optional<ValueId> bias;
  StridedView view;  ///< Its digits have the sizes and the order that they have in the padded projection.
  Integers columns;  ///< Those of the weights, a head after the other.
  std::int64_t depth = 0;
};

class HeadPadder {
 public:
  std::optional<Term> operator()(const Rewriting& rewriting, const Node& node) {
    const Pattern pattern(rewriting.source);
    if (node.op != Opcode::matmul || !is_floating(rewriting.source.type(node.output))) return std::nullopt;
    if (pattern.is_dense(node)) return reading_padded_heads(rewriting, node);

    const std::size_t last = rewriting.source.shape(node.output).size() - 1;
    const std::optional<ProjectedHeads> queries = heads_of(pattern, node.inputs[0], last);
    const std::optional<ProjectedHeads> keys = heads_of(pattern, node.inputs[1], last - 1);
    const std::optional<ProjectedHeads> values = heads_of(pattern, node.inputs[1], last);
    if (!(queries && keys) && !values) return std::nullopt;
    const Term left = values ? rewriting.find(node.inputs[0]) : padded(rewriting, *queries);
    const Term right = padded(rewriting, values ? *values : *keys);
    rewriting.graph.set_origin(node.origin);
    const Term product = left.apply("MatMul", {right});
    if (!values) return product;
    padded_results_.insert(product.id());
    return product.slice(last, 0, values->depth);
  }

 private:
  /// Splits each digit that runs on from the columns of a matrix into its rows.
  static bool split_at(std::int64_t columns, std::vector<Digit>& digits) {
    for (auto digit = digits.begin(); digit != digits.end(); ++digit) {
      if (digit->stride >= columns || digit->size * digit->stride <= columns) continue;
      const std::int64_t inner = columns / digit->stride;
      if (columns % digit->stride != 0 || digit->size % inner != 0) return false;
      const Digit outer{std::exchange(digit->size, inner) / inner, columns};
      digit = digits.insert(digit, outer);
    }
    return true;
  }

  /// `axis` is the heads' depth.
  static std::optional<ProjectedHeads> heads_of(const Pattern& pattern, ValueId value, std::size_t axis) {
    const graph::Graph& source = pattern.source();
    ProjectedHeads heads{.depth = source.shape(value)[axis]};
    if (heads.depth % pack_width == 0) return std::nullopt;
    StridedView& view = heads.view = strided_view_of(source, value);
    ValueId product = view.base;
    if (const Node* sum = pattern.made_by(product, Opcode::add)) {
      const std::size_t constant = pattern.is_constant(sum->inputs[0]) ? 0 : 1;
      heads.bias = sum->inputs[constant];
      product = sum->inputs[1 - constant];
    }
    heads.product = pattern.made_by(product, Opcode::matmul);
    if (heads.product == nullptr || !pattern.is_dense(*heads.product) ||
        source.shape(product) != source.shape(view.base))
      return std::nullopt;
    const std::int64_t columns = source.shape(product).back();
    if (heads.bias && (!pattern.is_constant(*heads.bias) || element_count(source.shape(*heads.bias)) != columns ||
                       source.shape(*heads.bias).empty() || source.shape(*heads.bias).back() != columns)) {
      return std::nullopt;
    }
    if (!std::ranges::all_of(view.axes, [&](std::vector<Digit>& digits) { return split_at(columns, digits); }) ||
        view.axes[axis].size() != 1 || view.axes[axis][0].stride != 1 || heads.depth >= columns) {
      return std::nullopt;
    }

    std::vector<Digit*> of_columns;
    std::int64_t rows = 1;
    for (Digit& digit : view.axes | std::views::join) {
      if (digit.stride < columns) of_columns.push_back(&digit);
      rows *= digit.stride < columns ? 1 : digit.size;
    }
    std::ranges::sort(of_columns, {}, &Digit::stride);
    heads.columns = {view.offset};
    for (const Digit* digit : of_columns) {
      const std::size_t inner = heads.columns.size();
      while (std::cmp_less(heads.columns.size(), inner * digit->size)) {
        heads.columns.push_back(heads.columns[heads.columns.size() - inner] + digit->stride);
      }
    }
    view.axes[axis][0].size = round_up(heads.depth, pack_width);
    const bool fits = rows * columns == element_count(source.shape(product)) && heads.columns.back() < columns;
    return fits ? std::optional(heads) : std::nullopt;
  }

  static Term padded(const Rewriting& rewriting, const ProjectedHeads& heads) {
    const auto chosen = [&](ValueId constant) {
      const Term all = rewriting.find(constant);
      const std::size_t last = all.rank() - 1;
      const Shape table{std::ssize(heads.columns) / heads.depth, heads.depth};
      const std::int64_t padding = round_up(heads.depth, pack_width) - heads.depth;
      Shape shape = all.shape();
      shape.back() = table[0] * (heads.depth + padding);
      return all.gather(last, graph::rules::index_table(rewriting.graph, heads.columns, table))
          .pad(last + 1, 0, padding)
          .reshape(shape);
    };
    rewriting.graph.set_origin(heads.product->origin);
    Term result = rewriting.find(heads.product->inputs[0]).apply("MatMul", {chosen(heads.product->inputs[1])});
    if (heads.bias) result = result + chosen(*heads.bias);
    for (const Node* scaling : heads.view.scalings) {
      result = result.apply(scaling->name, {rewriting.find(scaling->inputs[1]).reshape({})});
    }
    return viewed(result, heads.view.axes);
  }

  [[nodiscard]] std::optional<Term> reading_padded_heads(const Rewriting& rewriting, const Node& node) const {
    if (padded_results_.empty()) return std::nullopt;
    StridedView view = strided_view_of(rewriting.graph, rewriting.find(node.inputs[0]).id());
    if (!padded_results_.contains(view.base) || !view.scalings.empty() || view.axes.back().empty()) return std::nullopt;
    const Term heads(rewriting.graph, view.base);
    Digit& innermost = view.axes.back().back();
    const std::int64_t depth = std::exchange(innermost.size, heads.shape().back());
    std::int64_t count = 1;
    for (const Digit& digit : view.axes | std::views::join) count *= digit.size;
    if (view.offset != 0 || innermost.stride != 1 || depth > innermost.size || count != heads.count())
      return std::nullopt;

    const Term weights = rewriting.find(node.inputs[1]);
    Shape shape = weights.shape();
    std::int64_t& rows = shape[shape.size() - 2];
    const Term by_head = weights.reshape({rows / depth, depth, shape.back()}).pad(1, 0, innermost.size - depth);
    rows = rows / depth * innermost.size;
    return viewed(heads, view.axes).apply("MatMul", {by_head.reshape(shape)});
  }

  std::set<ValueId> padded_results_;  ///< In the new graph.
};

}  // namespace

graph::Graph pad_heads(const graph::Graph& source) { return rewritten(source, HeadPadder()); }

}  // namespace inframe::compiler
