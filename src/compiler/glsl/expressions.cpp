#include "compiler/glsl/expressions.hpp"

#include <fmt/args.h>

#include <bit>
#include <map>

#include "core/fail.hpp"

namespace inframe::compiler {
namespace {

using graph::Graph;
using graph::Node;

/// {0}, {1} and {2} are the inputs, {T} and {bits} are the first one's type and width, and any other name is an
/// attribute. The functions are those of arithmetic.glsl.
struct Expression {
  std::string_view floating;
  std::string_view whole;  ///< For integers and booleans; empty if the operator takes none.
};

constexpr Expression any_type(std::string_view text) { return {text, text}; }

const std::map<std::string_view, Expression>& expressions() {
  static const std::map<std::string_view, Expression> table{
      {"Abs", {"abs({0})", "{0} < {T}(0) ? -{0} : {0}"}},
      {"Acos", {"arc_tangent(square_root((1.0 - {0}) * (1.0 + {0})), {0})"}},
      {"Acosh", {"area_cosine({0})"}},
      {"Add", any_type("{0} + {1}")},
      {"And", any_type("{0} && {1}")},
      {"Asin", {"arc_tangent({0}, square_root((1.0 - {0}) * (1.0 + {0})))"}},
      {"Asinh", {"area_sine({0})"}},
      {"Atan", {"arc_tangent({0}, 1.0)"}},
      {"Atanh", {"0.5 * (log_one_plus({0}) - log_one_plus(-{0}))"}},
      {"BitwiseAnd", {"", "{0} & {1}"}},
      {"BitwiseNot", {"", "~{0}"}},
      {"BitwiseOr", {"", "{0} | {1}"}},
      {"BitwiseXor", {"", "{0} ^ {1}"}},
      {"Cast", any_type("{0}")},
      {"Ceil", {"ceil({0})"}},
      {"Celu", {"{0} > 0.0 ? {0} : {alpha} * exp_minus_one({0} / {alpha})"}},
      {"CheckNaN", {"{0}"}},
      {"Copy", any_type("{0}")},
      {"Cos", {"cos(reduce_angle({0}))"}},
      {"Cosh", {"half_exp({0}) + half_exp(-{0})"}},
      {"Div", any_type("divide({0}, {1})")},
      {"Elu", {"{0} > 0.0 ? {0} : {alpha} * exp_minus_one({0})"}},
      {"Equal", any_type("{0} == {1}")},
      {"Erf", {"error_function({0})"}},
      {"Exp", {"exp({0})"}},
      {"Expand", any_type("{0}")},
      {"Floor", {"floor({0})"}},
      {"Gelu", {"gelu({0})"}},
      {"GeluTanh", {"{0} * sigmoid(1.59576912 * ({0} + 0.044715 * {0} * {0} * {0}))"}},
      {"Greater", any_type("{0} > {1}")},
      {"GreaterOrEqual", any_type("{0} >= {1}")},
      {"HardSigmoid", {"clamp({alpha} * {0} + {beta}, 0.0, 1.0)"}},
      {"HardSwish", {"{0} * clamp({0} / 6.0 + 0.5, 0.0, 1.0)"}},
      {"Held0", {"held[0][lane]"}},
      {"Held1", {"held[1][lane]"}},
      {"IsNaN", {"is_nan({0})"}},
      {"LeakyRelu", {"{0} < 0.0 ? {alpha} * {0} : {0}"}},
      {"Less", any_type("{0} < {1}")},
      {"LessOrEqual", any_type("{0} <= {1}")},
      {"Log", {"logarithm({0})"}},
      {"Max", {"larger({0}, {1})", "max({0}, {1})"}},
      {"Min", {"smaller({0}, {1})", "min({0}, {1})"}},
      {"Mish", {"mish({0})"}},
      {"Mod", any_type("modulo({0}, {1}, {fmod} != 0)")},
      {"Mul", any_type("{0} * {1}")},
      {"Neg", any_type("-{0}")},
      {"Not", any_type("!{0}")},
      {"Or", any_type("{0} || {1}")},
      {"Pow", {"power({0}, float({1}))"}},
      {"PRelu", any_type("{0} < {T}(0) ? {1} * {0} : {0}")},
      {"Reciprocal", {"divide(1.0, {0})"}},
      {"Relu", any_type("{0} < {T}(0) ? {T}(0) : {0}")},
      {"Round", {"roundEven({0})"}},
      {"RoundedOnce", {"rounded_once({0})"}},
      {"RoundToHalf", {"round_to_half({0})"}},
      {"Selu", {"{gamma} * ({0} > 0.0 ? {0} : {alpha} * exp_minus_one({0}))"}},
      {"ShiftLeft", {"", "{1} < {T}({bits}) ? {0} << {1} : {T}(0)"}},
      {"ShiftRight", {"", "{1} < {T}({bits}) ? {0} >> {1} : {T}(0)"}},
      {"Shrink", {"{0} < -{lambd} ? {0} + {bias} : {0} > {lambd} ? {0} - {bias} : 0.0"}},
      {"Sigmoid", {"sigmoid({0})"}},
      {"Sign", {"is_nan({0}) ? {0} : sign({0})", "{T}({0} > {T}(0)) - {T}({0} < {T}(0))"}},
      {"Sin", {"sin(reduce_angle({0}))"}},
      {"Sinh", {"hyperbolic_sine({0})"}},
      {"Softplus", {"softplus({0})"}},
      {"Softsign", {"{0} / (1.0 + abs({0}))"}},
      {"Sqrt", {"square_root({0})"}},
      {"Sub", any_type("{0} - {1}")},
      {"Tan", {"sin(reduce_angle({0})) / cos(reduce_angle({0}))"}},
      {"Tanh", {"hyperbolic_tangent({0})"}},
      {"ThresholdedRelu", {"{0} > {alpha} ? {0} : 0.0"}},
      {"Where", any_type("{0} ? {1} : {2}")},
      {"Xor", any_type("{0} != {1}")}};
  return table;
}

const std::map<DataType, GlslType>& glsl_types() {
  static const std::map<DataType, GlslType> table{
      {DataType::float32, {"float", "float", "Floats"}}, {DataType::float16, {"float", "float16_t", "Halves"}},
      {DataType::int8, {"int", "int8_t", "Int8s"}},      {DataType::int16, {"int", "int16_t", "Int16s"}},
      {DataType::int32, {"int", "int", "Int32s"}},       {DataType::int64, {"int64_t", "int64_t", "Int64s"}},
      {DataType::uint8, {"uint", "uint8_t", "Uint8s"}},  {DataType::uint16, {"uint", "uint16_t", "Uint16s"}},
      {DataType::uint32, {"uint", "uint", "Uint32s"}},   {DataType::uint64, {"uint64_t", "uint64_t", "Uint64s"}},
      {DataType::boolean, {"bool", "uint8_t", "Uint8s"}}};
  return table;
}

std::string_view pattern(const Graph& graph, const Node& node) {
  const Expression& row = expressions().at(node.name);
  return is_floating(graph.type(node.inputs[0])) ? row.floating : row.whole;
}

/// Converts to `type`. Narrow integers are computed in 32 bits, so they are wrapped to their own range.
std::string converted(const std::string& value, DataType type) {
  const std::string_view computed = glsl_type(type).computed;
  if (is_floating(type) || type == DataType::boolean || size_of(type) >= 4)
    return fmt::format("{}({})", computed, value);
  return fmt::format("bitfieldExtract({}(int({})), 0, {})", computed, value, 8 * size_of(type));
}

}  // namespace

const GlslType& glsl_type(DataType type) { return glsl_types().at(type); }

void require_type(DataType type, const Target& target) {
  if (!glsl_types().contains(type)) fail(ErrorCode::unsupported, "the GPU does not compute with {}", to_string(type));
  if (size_of(type) == 8 && !target.int64) {
    fail(ErrorCode::unsupported, "{} needs shaderInt64, which this device lacks", to_string(type));
  }
}

void require_interpolable(DataType type) {
  if (!is_floating(type)) fail(ErrorCode::unsupported, "only nearest resizing takes {}", to_string(type));
}

bool has_expression(const Node& node) { return expressions().contains(node.name); }

void require_expression(const Graph& graph, const Node& node) {
  if (pattern(graph, node).empty()) {
    fail(ErrorCode::unsupported, "it takes float32 or float16, not {}", to_string(graph.type(node.inputs[0])));
  }
}

std::string expression(const Graph& graph, const Node& node, const std::vector<std::string>& operands) {
  fmt::dynamic_format_arg_store<fmt::format_context> arguments;
  for (const std::string& operand : operands) arguments.push_back(operand);
  arguments.push_back(fmt::arg("T", glsl_type(graph.type(node.inputs[0])).computed));
  arguments.push_back(fmt::arg("bits", 8 * size_of(graph.type(node.inputs[0]))));
  for (const auto& [name, attribute] : node.attributes.entries()) {
    if (const auto* number = std::get_if<float>(&attribute)) {
      arguments.push_back(
          fmt::arg(name.c_str(), fmt::format("uintBitsToFloat({:#x}u)", std::bit_cast<std::uint32_t>(*number))));
    } else if (const auto* integer = std::get_if<std::int64_t>(&attribute)) {
      arguments.push_back(fmt::arg(name.c_str(), *integer));
    }
  }
  return converted(fmt::vformat(pattern(graph, node), arguments), graph.type(node.output));
}

std::string combination(const Graph& graph, std::string_view name, graph::ValueId like) {
  return expression(graph, {.name = name, .inputs = {like, like}, .output = like}, {"(a)", "(b)"});
}

}  // namespace inframe::compiler
