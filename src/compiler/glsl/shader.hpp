#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "plan/plan.hpp"
#include "plan/target.hpp"

namespace inframe::compiler {

/// The contents of a file of src/compiler/kernels.
std::string_view kernel_file(std::string_view name);

/// Collects one dispatch: its constants, its run-time parameters and its generated functions, around a kernel's file.
/// Only constants and functions reach the source, so dispatches that differ in parameters alone share a pipeline.
class Shader {
 public:
  explicit Shader(const Target& target);

  [[nodiscard]] const Target& target() const { return target_; }

  /// Macros for the kernel's file.
  void define(std::initializer_list<std::pair<std::string_view, std::int64_t>> constants);
  void define(std::string_view name, std::string_view text);

  // Each of these makes `name` a run-time parameter, unless it is one already, and returns the name.
  std::string integer(const std::string& name, std::int64_t value);
  std::string number(const std::string& name, float value);
  std::string address(const std::string& name, std::size_t block, bool written);
  std::string awaited_address(const std::string& name, std::size_t block);
  /// Where a parameter is among the dispatch's words.
  [[nodiscard]] std::size_t place_of(const std::string& name) const { return places_.at(name); }

  /// A function may call those added before it.
  void add_function(std::string_view signature, std::string_view body);

  void add_global(std::string_view type, std::string_view name);
  /// GLSL as it is, or a file of src/compiler/kernels, among the functions.
  void add_source(std::string_view text);
  void add_file(std::string_view file);

  /// Returns a statement that notes whether the first `lanes` of the float[8] or float[1] `values` fit in fp16.
  [[nodiscard]] std::string check_range(std::string_view values, std::string_view lanes);
  [[nodiscard]] bool checks_range() const { return checks_range_; }

  /// The file defines `void compute(uint workgroup)`, which is run for so many workgroups of THREADS invocations.
  /// If checks_range(), the address `overflow_flags` and the integer `overflow_index` must be set by now.
  [[nodiscard]] Dispatch finish(std::string_view file, std::int64_t workgroups, bool cooperative_matrices) &&;

 private:
  std::string parameter(const std::string& name, std::string_view conversion,
                        std::initializer_list<std::uint32_t> words);

  const Target& target_;
  std::string constants_;
  std::map<std::string, std::string> parameters_;
  std::map<std::string, std::size_t> places_;
  std::string functions_;
  bool checks_range_ = false;
  Dispatch dispatch_;
};

}  // namespace inframe::compiler
