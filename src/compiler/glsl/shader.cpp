#include "compiler/glsl/shader.hpp"

#include <fmt/ranges.h>

#include <bit>

#include "core/fail.hpp"
#include "plan/workgroups.hpp"

namespace inframe::compiler {
namespace {

/// A kernel's file, with the files that it includes put in place.
std::string expanded(std::string_view file) {
  constexpr std::string_view directive = "#include \"";
  std::string_view rest = kernel_file(file);
  if (rest.empty()) fail(ErrorCode::internal, "the kernel file {} is not built in", file);
  std::string text;
  for (std::size_t start = rest.find(directive); start != std::string_view::npos; start = rest.find(directive)) {
    text += rest.substr(0, start);
    rest.remove_prefix(start + directive.size());
    const std::size_t quote = rest.find('"');
    text += expanded(rest.substr(0, quote));
    rest.remove_prefix(quote + 1);
  }
  return text += rest;
}

std::uint32_t as_parameter(std::int64_t value) {
  if (!std::in_range<std::int32_t>(value)) fail(ErrorCode::unsupported, "the size or offset {} is past 2^31", value);
  return static_cast<std::uint32_t>(value);
}

}  // namespace

Shader::Shader(const Target& target) : target_(target) {
  integer("first_workgroup", 0);
  integer("end_workgroup", 0);
  dispatch_.divisible = true;
}

void Shader::define(std::initializer_list<std::pair<std::string_view, std::int64_t>> constants) {
  for (const auto& [name, value] : constants) define(name, std::to_string(value));
}

void Shader::define(std::string_view name, std::string_view text) {
  constants_ += fmt::format("#define {} {}\n", name, text);
}

std::string Shader::parameter(const std::string& name, std::string_view conversion,
                              std::initializer_list<std::uint32_t> words) {
  if (parameters_.contains(name)) return name;
  places_[name] = dispatch_.parameters.size();
  std::vector<std::string> reads;
  for (const std::uint32_t word : words) {
    reads.push_back(fmt::format("parameter({})", dispatch_.parameters.size()));
    dispatch_.parameters.push_back(word);
  }
  parameters_[name] = fmt::format("{}({})", conversion, fmt::join(reads, ", "));
  return name;
}

std::string Shader::integer(const std::string& name, std::int64_t value) {
  return parameter(name, "int", {as_parameter(value)});
}

std::string Shader::number(const std::string& name, float value) {
  return parameter(name, "uintBitsToFloat", {std::bit_cast<std::uint32_t>(value)});
}

std::string Shader::address(const std::string& name, std::size_t block, bool written) {
  if (!parameters_.contains(name)) dispatch_.bindings.push_back({block, written, dispatch_.parameters.size()});
  return parameter(name, "uvec2", {0, 0});
}

std::string Shader::awaited_address(const std::string& name, std::size_t block) {
  dispatch_.bindings.push_back({.block = block, .parameter = dispatch_.parameters.size(), .awaited = true});
  return parameter(name, "uvec2", {0, 0});
}

void Shader::add_function(std::string_view signature, std::string_view body) {
  functions_ += fmt::format("\n{} {{\n{}}}\n", signature, body);
}

void Shader::add_global(std::string_view type, std::string_view name) {
  functions_ += fmt::format("\n{} {};\n", type, name);
}

void Shader::add_source(std::string_view text) { functions_ += fmt::format("\n{}\n", text); }

void Shader::add_file(std::string_view file) { add_source(expanded(file)); }

std::string Shader::check_range(std::string_view values, std::string_view lanes) {
  checks_range_ = true;
  return fmt::format("  check_range({}, {});\n", values, lanes);
}

Dispatch Shader::finish(std::string_view file, std::int64_t workgroups, bool cooperative_matrices) && {
  set_workgroups(dispatch_, as_parameter(workgroups));
  dispatch_.subgroup_size = cooperative_matrices ? target_.subgroup_size : 0;

  const bool spills = dispatch_.parameters.size() > target_.push_words;
  define({{"PUSHED_PARAMETERS", spills ? target_.push_words - 2 : std::ssize(dispatch_.parameters)},
          {"HAS_PARAMETER_TABLE", spills},
          {"HAS_INT64", target_.int64},
          {"HAS_FLOAT16", target_.float16},
          {"HAS_MATRICES", cooperative_matrices},
          {"SOFTWARE", target_.software},
          {"CAN_ROUND_TO_EVEN", target_.can_round_to_even || target_.can_round_all_to_even},
          {"ROUNDS_ALL_ALIKE", !target_.can_round_to_even},
          {"FUSED_FMA", target_.architecture.fused_fma},
          {"CHECKS_RANGE", checks_range_}});
  for (const auto& [name, value] : parameters_) define(name, value);
  dispatch_.source = fmt::format("#version 460\n{}{}{}\n{}{}", constants_, expanded("common.glsl"), functions_,
                                 expanded(file), expanded("main.glsl"));
  return std::move(dispatch_);
}

}  // namespace inframe::compiler
