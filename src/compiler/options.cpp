#include <charconv>
#include <map>
#include <ranges>

#include "compiler/compile.hpp"
#include "core/fail.hpp"
#include "plan/random_runs.hpp"
#include "runtime/chooser.hpp"

namespace inframe::compiler {

namespace {

constexpr std::string_view candidate_setting = "vulkan.candidate";

std::size_t parse_candidate(const std::string& text) {
  std::size_t index = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), index);
  if (error != std::errc() || end != text.data() + text.size()) {
    fail(ErrorCode::invalid_argument, "the setting {} is a whole number from 0, not '{}'", candidate_setting, text);
  }
  return index;
}

}  // namespace

CompileOptions CompileOptions::from(const RuntimeSettings& settings) {
  CompileOptions options;
  const std::map<std::string, bool*> switches{{"vulkan.cooperative_matrices", &options.cooperative_matrices},
                                              {"vulkan.resident_weights", &options.resident_weights},
                                              {"vulkan.ordered_weights", &options.ordered_weights},
                                              {"vulkan.fold_upsampling", &options.fold_upsampling},
                                              {"vulkan.winograd", &options.winograd},
                                              {"vulkan.split_operands", &options.split_operands},
                                              {"vulkan.fuse_loads", &options.fuse_loads},
                                              {"vulkan.fuse_stores", &options.fuse_stores},
                                              {"vulkan.overlap", &options.overlap},
                                              {"vulkan.suit_size", &options.suit_size}};
  for (const auto& [name, value] : settings) {
    if (!name.starts_with("vulkan.") || name == seed_setting || name == split_setting) continue;
    if (name == candidate_setting) {
      options.candidate = [index = parse_candidate(value)](LayerKey) { return index; };
      continue;
    }
    const auto found = switches.find(name);
    if (found == switches.end()) {
      fail(ErrorCode::invalid_argument, "there is no setting '{}'; vulkan has {}, {}, {}, {}", name, seed_setting,
           split_setting, candidate_setting, listed(std::views::keys(switches), ", "));
    }
    if (value != "on" && value != "off") {
      fail(ErrorCode::invalid_argument, "the setting {} is 'on' or 'off', not '{}'", name, value);
    }
    *found->second = value == "on";
  }
  return options;
}

}  // namespace inframe::compiler
