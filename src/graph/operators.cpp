#include "graph/operators.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "graph/footprint.hpp"
#include "graph/rules/formulas.hpp"
#include "graph/rules/rules.hpp"

namespace inframe::graph {
namespace {

using namespace rules;
using Reals = Elements<double>;
using Bits = Elements<std::int64_t>;

template <class... Positions>
constexpr InputSet at(Positions... positions) {
  return ((InputSet{1} << positions) | ...);
}

Operator elementwise(std::string_view name, OnnxRules onnx, Formula formula) {
  return {name, onnx, {elementwise_shape, broadcast_footprint, evaluate_elementwise}, true, std::move(formula)};
}

Operator elementwise(std::string_view name, int first_opset, Formula formula) {
  return elementwise(name, {resolve_elementwise, first_opset}, std::move(formula));
}

/// A function of one floating-point number.
Formula real(double (*function)(Reals), Attributes defaults = {}) {
  return {1, Signature::floating, function, nullptr, std::move(defaults)};
}

Formula bits(std::size_t arity, std::int64_t (*function)(Bits)) {
  return {arity, Signature::bitwise, nullptr, function};
}

/// A generic function that serves doubles and integers alike.
template <class Function>
Formula generic(std::size_t arity, Signature signature, Function /*function*/) {
  using Integer = std::int64_t;
  return {arity, signature, [](Reals e) { return static_cast<double>(Function{}(e)); },
          [](Elements<Integer> e) { return static_cast<Integer>(Function{}(e)); }};
}

Operator reduction(std::string_view name, Tensor (*evaluate)(const HostOperands&)) {
  return {name,
          {.resolve = resolve_reduce, .host_inputs = at(1)},
          {reduce_shape, reduce_footprint, evaluate, simplify_reduce}};
}

using enum Signature;

// NOLINTNEXTLINE(readability-function-size): it is data.
const std::vector<Operator>& table() {
  // clang-format off
  static const std::vector<Operator> rows = {
    elementwise("Add", 7, generic(2, numeric, [](auto e) { return sum(e.x, e.y); })),
    elementwise("Sub", 7, generic(2, numeric, [](auto e) { return sum(e.x, negative(e.y)); })),
    elementwise("Mul", 7, generic(2, numeric, [](auto e) { return product(e.x, e.y); })),
    elementwise("Div", 7, generic(2, numeric, [](auto e) { return quotient(e.x, e.y); })),
    elementwise("Pow", 7, generic(2, power, [](auto e) { return raised(e.x, e.y); })),
    elementwise("Mod", 10, {2, numeric, modulo<double>, modulo<std::int64_t>, {{"fmod", std::int64_t{0}}}}),
    elementwise("Min", {resolve_variadic}, generic(2, numeric, [](auto e) { return least(e.x, e.y); })),
    elementwise("Max", {resolve_variadic}, generic(2, numeric, [](auto e) { return greatest(e.x, e.y); })),
    elementwise("Abs", 7, generic(1, numeric, [](auto e) { return e.x < 0 ? negative(e.x) : e.x; })),
    elementwise("Neg", 7, generic(1, numeric, [](auto e) { return negative(e.x); })),
    elementwise("Sign", 9, generic(1, numeric, [](auto e) { return e.x > 0 ? 1 : e.x < 0 ? -1 : e.x; })),
    elementwise("Floor", 7, real([](Reals e) { return std::floor(e.x); })),
    elementwise("Ceil", 7, real([](Reals e) { return std::ceil(e.x); })),
    elementwise("Round", 11, real([](Reals e) { return std::nearbyint(e.x); })),
    elementwise("Sqrt", 7, real([](Reals e) { return std::sqrt(e.x); })),
    elementwise("Reciprocal", 7, real([](Reals e) { return 1 / e.x; })),
    elementwise("Exp", 7, real([](Reals e) { return std::exp(e.x); })),
    elementwise("Log", 7, real([](Reals e) { return std::log(e.x); })),
    elementwise("Sin", 7, real([](Reals e) { return std::sin(e.x); })),
    elementwise("Cos", 7, real([](Reals e) { return std::cos(e.x); })),
    elementwise("Tan", 7, real([](Reals e) { return std::tan(e.x); })),
    elementwise("Asin", 7, real([](Reals e) { return std::asin(e.x); })),
    elementwise("Acos", 7, real([](Reals e) { return std::acos(e.x); })),
    elementwise("Atan", 7, real([](Reals e) { return std::atan(e.x); })),
    elementwise("Sinh", 9, real([](Reals e) { return std::sinh(e.x); })),
    elementwise("Cosh", 9, real([](Reals e) { return std::cosh(e.x); })),
    elementwise("Asinh", 9, real([](Reals e) { return std::asinh(e.x); })),
    elementwise("Acosh", 9, real([](Reals e) { return std::acosh(e.x); })),
    elementwise("Atanh", 9, real([](Reals e) { return std::atanh(e.x); })),
    elementwise("Erf", 9, real([](Reals e) { return std::erf(e.x); })),

    elementwise("Relu", 7, generic(1, numeric, [](auto e) { return e.x < 0 ? 0 : e.x; })),
    elementwise("PRelu", {resolve_prelu},
                generic(2, numeric, [](auto e) { return e.x < 0 ? product(e.x, e.y) : e.x; })),
    elementwise("LeakyRelu", 7, real([](Reals e) { return e.x < 0 ? e.alpha * e.x : e.x; }, {{"alpha", 0.01F}})),
    elementwise("ThresholdedRelu", 7, real([](Reals e) { return e.x > e.alpha ? e.x : 0; }, {{"alpha", 1.0F}})),
    elementwise("Shrink", 9, real([](Reals e) { return shrunk(e.x, e.alpha, e.beta); },
                                  {{"bias", 0.0F}, {"lambd", 0.5F}})),
    elementwise("Elu", 7, real([](Reals e) { return elu(e.x, e.alpha); }, {{"alpha", 1.0F}})),
    elementwise("Selu", 7, real([](Reals e) { return e.beta * elu(e.x, e.alpha); },
                                {{"alpha", 1.67326319F}, {"gamma", 1.05070102F}})),
    elementwise("Celu", 12, real([](Reals e) { return e.x < 0 ? e.alpha * std::expm1(e.x / e.alpha) : e.x; },
                                 {{"alpha", 1.0F}})),
    elementwise("HardSigmoid", 7, real([](Reals e) { return std::clamp(e.alpha * e.x + e.beta, 0.0, 1.0); },
                                       {{"alpha", 0.2F}, {"beta", 0.5F}})),
    elementwise("HardSwish", 14, real([](Reals e) { return e.x * std::clamp(e.x / 6 + 0.5, 0.0, 1.0); })),
    elementwise("Sigmoid", 7, real([](Reals e) { return 1 / (1 + std::exp(-e.x)); })),
    elementwise("Tanh", 7, real([](Reals e) { return std::tanh(e.x); })),
    elementwise("Softplus", 7, real([](Reals e) { return softplus(e.x); })),
    elementwise("Softsign", 7, real([](Reals e) { return e.x / (1 + std::fabs(e.x)); })),
    elementwise("Mish", 18, real([](Reals e) { return e.x * std::tanh(softplus(e.x)); })),
    elementwise("Gelu", {resolve_gelu, 20},
                real([](Reals e) { return e.x * std::erfc(-e.x / std::numbers::sqrt2) / 2; })),
    elementwise("GeluTanh", OnnxRules{}, real([](Reals e) { return gelu_by_tanh(e.x); })),

    elementwise("Equal", 7, generic(2, comparison, [](auto e) { return e.x == e.y; })),
    elementwise("Less", 7, generic(2, comparison, [](auto e) { return e.x < e.y; })),
    elementwise("LessOrEqual", 12, generic(2, comparison, [](auto e) { return e.x <= e.y; })),
    elementwise("Greater", 7, generic(2, comparison, [](auto e) { return e.x > e.y; })),
    elementwise("GreaterOrEqual", 12, generic(2, comparison, [](auto e) { return e.x >= e.y; })),
    elementwise("IsNaN", 9, generic(1, comparison, [](auto e) { return std::isnan(e.x); })),
    elementwise("And", 7, generic(2, logical, [](auto e) { return e.x != 0 && e.y != 0; })),
    elementwise("Or", 7, generic(2, logical, [](auto e) { return e.x != 0 || e.y != 0; })),
    elementwise("Xor", 7, generic(2, logical, [](auto e) { return e.x != e.y; })),
    elementwise("Not", 7, generic(1, logical, [](auto e) { return e.x == 0; })),
    elementwise("Where", 9, generic(3, selection, [](auto e) { return e.x != 0 ? e.y : e.z; })),
    {"IsInf", {resolve_is_inf, 10}},

    elementwise("BitwiseAnd", 18, bits(2, [](Bits e) { return e.x & e.y; })),
    elementwise("BitwiseOr", 18, bits(2, [](Bits e) { return e.x | e.y; })),
    elementwise("BitwiseXor", 18, bits(2, [](Bits e) { return e.x ^ e.y; })),
    elementwise("BitwiseNot", 18, bits(1, [](Bits e) { return ~e.x; })),
    elementwise("ShiftLeft", OnnxRules{}, bits(2, [](Bits e) { return shifted(e.x, e.y, true); })),
    elementwise("ShiftRight", OnnxRules{}, bits(2, [](Bits e) { return shifted(e.x, e.y, false); })),
    {"BitShift", {resolve_bit_shift, 11}},

    {"Cast", {.resolve = resolve_cast, .refusal = refuse_cast},
             {cast_shape, broadcast_footprint, evaluate_cast, drop_if_same_spec}, true},
    {"CastLike", {.resolve = resolve_cast_like, .first_opset = 15, .spec_inputs = at(1)}},
    {"Clip", {resolve_clip}},
    {"Sum", {resolve_sum}},
    {"Mean", {resolve_mean}},
    {"Affine", {.resolve = resolve_affine, .last_opset = 9}},
    {"ImageScaler", {.resolve = resolve_image_scaler, .last_opset = 9}},

    {"Identity", {resolve_identity}},
    {"Dropout", {.resolve = resolve_dropout, .host_inputs = at(2)}},
    {"Constant", {.resolve = resolve_constant, .refusal = refuse_constant}},
    {"ConstantOfShape", {.resolve = resolve_constant_of_shape, .first_opset = 9, .host_inputs = at(0)}},
    {"Range", {.resolve = resolve_range, .first_opset = 11, .host_inputs = at(0, 1, 2)}},
    {"Shape", {.resolve = resolve_shape, .spec_inputs = at(0)}},
    {"Size", {.resolve = resolve_size, .spec_inputs = at(0)}},

    {"Reshape", {.resolve = resolve_reshape, .host_inputs = at(1)},
                {reshape_shape, reshape_footprint, evaluate_reshape, simplify_reshape}},
    {"Flatten", {resolve_flatten}},
    {"Squeeze", {.resolve = resolve_squeeze, .host_inputs = at(1)}},
    {"Unsqueeze", {.resolve = resolve_unsqueeze, .host_inputs = at(1)}},
    {"Transpose", {resolve_transpose},
                  {transpose_shape, transpose_footprint, evaluate_transpose, simplify_transpose}},
    {"DepthToSpace", {resolve_depth_to_space}},
    {"SpaceToDepth", {resolve_space_to_depth}},
    {"Expand", {.resolve = resolve_expand, .first_opset = 8, .host_inputs = at(1)},
               {expand_shape, broadcast_footprint, evaluate_expand, drop_if_same_spec}},
    {"Tile", {.resolve = resolve_tile, .host_inputs = at(1)}},

    {"Slice", {.resolve = resolve_slice, .host_inputs = at(1, 2, 3, 4)},
              {slice_shape, slice_footprint, evaluate_slice, simplify_slice}},
    {"Split", {.resolve = resolve_split, .host_inputs = at(1), .many_outputs = true}},
    {"Crop", {.resolve = resolve_crop, .last_opset = 9}},
    {"Gather", {resolve_gather}, {gather_shape, gather_footprint, evaluate_gather}},
    {"Pad", {.resolve = resolve_pad, .host_inputs = at(1, 3)},
            {pad_shape, pad_footprint, evaluate_pad, simplify_pad}},
    {"Concat", {resolve_concat}, {concat_shape, concat_footprint, evaluate_concat, simplify_concat}},

    {"Resize", {.resolve = resolve_resize, .first_opset = 10, .host_inputs = at(1, 2, 3)},
               {resize_shape, resize_footprint, nullptr, simplify_resize}},
    {"Upsample", {.resolve = resolve_upsample, .last_opset = 9, .host_inputs = at(1)}},

    {"Conv", {resolve_conv}, {conv_shape, conv_footprint}},
    {"ConvTranspose", {resolve_conv_transpose}, {conv_transpose_shape, conv_transpose_footprint}},
    {"MaxPool", {resolve_max_pool}, {pool_shape, pool_footprint}},
    {"AveragePool", {resolve_average_pool}, {pool_shape, pool_footprint}},
    {"MatMul", {resolve_matmul}, {matmul_shape, matmul_footprint, nullptr, simplify_matmul}},
    {"Gemm", {resolve_gemm}},

    reduction("ReduceSum", evaluate_reduce_sum),
    reduction("ReduceMean", evaluate_reduce_mean),
    reduction("ReduceMax", evaluate_reduce_max),
    reduction("ReduceMin", evaluate_reduce_min),
    reduction("ReduceProd", evaluate_reduce_prod),
    {"ReduceSumSquare", {.resolve = resolve_reduce_sum_square, .host_inputs = at(1)}},
    {"ReduceL1", {.resolve = resolve_reduce_l1, .host_inputs = at(1)}},
    {"ReduceL2", {.resolve = resolve_reduce_l2, .host_inputs = at(1)}},
    {"ReduceLogSum", {.resolve = resolve_reduce_log_sum, .host_inputs = at(1)}},
    {"ReduceLogSumExp", {.resolve = resolve_reduce_log_sum_exp, .host_inputs = at(1)}},
    {"GlobalAveragePool", {resolve_global_average_pool}},
    {"GlobalMaxPool", {resolve_global_max_pool}},

    {"Softmax", {resolve_softmax}},
    {"LogSoftmax", {resolve_log_softmax}},
    {"InstanceNormalization", {resolve_instance_normalization},
                              {instance_normalization_shape, instance_normalization_footprint}},
    {"LayerNormalization", {resolve_layer_normalization, 17}},
    {"GroupNormalization", {resolve_group_normalization, 21}},
    {"BatchNormalization", {.resolve = resolve_batch_normalization, .refusal = refuse_batch_normalization}},
  };
  // clang-format on
  return rows;
}

}  // namespace

std::span<const Operator> operator_table() { return table(); }

const Operator* find_operator(std::string_view name) {
  const auto row = std::ranges::find(table(), name, &Operator::name);
  return row == table().end() ? nullptr : &*row;
}

bool is_elementwise(std::string_view op) {
  const Operator* row = find_operator(op);
  return row != nullptr && row->elementwise;
}

}  // namespace inframe::graph
