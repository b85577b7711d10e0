#include "vulkan/device/glsl.hpp"

#include <glslang/Public/ResourceLimits.h>
#include <glslang/Public/ShaderLang.h>
#include <glslang/SPIRV/GlslangToSpv.h>

#include <mutex>
#include <sstream>

#include "core/fail.hpp"
#include "vulkan/device/unroll.hpp"

namespace inframe::vulkan {
namespace {

/// The numbered lines of `source` that the log's errors point at.
std::string offending_lines(const std::string& source, std::string_view log) {
  std::string quoted;
  std::istringstream lines(source);
  std::string line;
  for (int number = 1; std::getline(lines, line); ++number) {
    if (log.find(fmt::format("ERROR: 0:{}:", number)) != std::string_view::npos) {
      quoted += fmt::format("{:5} | {}\n", number, line);
    }
  }
  return quoted;
}

}  // namespace

std::vector<std::uint32_t> compile_glsl(const std::string& source, std::string_view name) {
  // glslang keeps tables for the whole process, which take a while to build, so it is never finalised.
  static std::once_flag initialised;
  std::call_once(initialised, glslang::InitializeProcess);

  const auto refuse = [&](const char* log) {
    fail(ErrorCode::internal, "the kernel {} does not compile:\n{}{}", name, log, offending_lines(source, log));
  };
  const auto rules = static_cast<EShMessages>(EShMsgSpvRules | EShMsgVulkanRules);
  const char* text = source.c_str();
  glslang::TShader shader(EShLangCompute);
  shader.setStrings(&text, 1);
  shader.setEnvInput(glslang::EShSourceGlsl, EShLangCompute, glslang::EShClientVulkan, 100);
  shader.setEnvClient(glslang::EShClientVulkan, glslang::EShTargetVulkan_1_3);
  shader.setEnvTarget(glslang::EShTargetSpv, glslang::EShTargetSpv_1_6);
  if (!shader.parse(GetDefaultResources(), 460, false, rules)) refuse(shader.getInfoLog());

  glslang::TProgram program;
  program.addShader(&shader);
  if (!program.link(rules)) refuse(program.getInfoLog());

  std::vector<std::uint32_t> words;
  glslang::GlslangToSpv(*program.getIntermediate(EShLangCompute), words);
  return unroll_loops(words);
}

std::string glsl_compiler_identity() {
  const glslang::Version version = glslang::GetVersion();
  return fmt::format("glslang {}.{}.{}{} for SPIR-V 1.6, unrolled", version.major, version.minor, version.patch,
                     version.flavor);
}

}  // namespace inframe::vulkan
