#include "compiler/glsl/awaits.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/arithmetic.hpp"

namespace inframe::compiler {
namespace {

constexpr std::int64_t awaited_word_bytes = 16;
/// An invocation has all of its words in flight at once.
constexpr std::int64_t most_own_words = 16;
constexpr std::int64_t most_awaited_bytes = 24576;
/// On a multiprocessor. A dispatch with more is not brief, and gains nothing from a copy in each workgroup.
constexpr std::int64_t resident_threads = 1024;

}  // namespace

void Awaits::allow(std::int64_t threads, std::int64_t workgroups, std::int64_t own_shared_bytes) {
  overlaps_ = enabled_ && workgroups * threads <= resident_threads * multiprocessors_of(shader_.target());
  threads_ = threads;
  const std::int64_t bytes = std::min(most_awaited_bytes, shader_.target().shared_bytes - own_shared_bytes);
  spare_words_ = overlaps_ ? std::min(most_own_words * threads, bytes / awaited_word_bytes) : 0;
}

bool Awaits::take(graph::ValueId value, const std::string& name) {
  if (copies_.contains(value)) return true;
  const std::size_t index = schedule_.storage[value]->block;
  const Block& block = schedule_.blocks[index];
  const std::int64_t words = static_cast<std::int64_t>(block.bytes) / awaited_word_bytes;
  // Nothing writes padding.
  const bool is_whole = words > 0 && block.bytes % awaited_word_bytes == 0 && block.bytes == block.spec.byte_size();
  const bool is_float = block.spec.type == DataType::float16 || block.spec.type == DataType::float32;
  if (!published_.contains(index) || block.space != Space::arena || !is_whole || !is_float || words > spare_words_)
    return false;
  spare_words_ -= words;
  copies_[value] = {name + "_copy", words};
  shader_.add_global("shared uvec4", fmt::format("{}_copy[{}]", name, words));
  shader_.awaited_address(name + "_copy_source", index);
  return true;
}

std::string Awaits::load(graph::ValueId value, Form form, const std::string& index) const {
  const bool is_half = schedule_.storage[value]->type == DataType::float16;
  const std::string& copy = copies_.at(value).name;
  if (form == Form::halves) return fmt::format("uvec4[1]({}[{}])", copy, index);
  if (form == Form::pack && is_half) return fmt::format("from_halves({}[{}])", copy, index);
  if (form == Form::pack)
    return fmt::format("from_quads(uintBitsToFloat({0}[2 * {1}]), uintBitsToFloat({0}[2 * {1} + 1]))", copy, index);
  if (is_half) return fmt::format("float[1](from_halves({0}[{1} / 8][{1} / 2 % 4])[{1} % 2])", copy, index);
  return fmt::format("float[1](uintBitsToFloat({0}[{1} / 4][{1} % 4]))", copy, index);
}

void Awaits::write() const {
  if (overlaps_) shader_.define({{"OVERLAPS", 1}});
  if (!waits()) return;
  std::string each;
  std::string latest;
  for (const auto& [value, copy] : copies_) {
    latest = fmt::format("action({0}, {0}_source, {1}, {2}, {3:d})", copy.name, copy.words,
                         divide_up(copy.words, threads_), schedule_.storage[value]->type == DataType::float16);
    each += " " + latest;
  }
  shader_.define({{"AWAITS", 1}, {"ABSENT", absent_half}, {"STALL_FLAG", stall_flag}});
  shader_.define("EACH_AWAITED(action)", each);
  shader_.define("LATEST_AWAITED(action)", latest);
  shader_.add_file("awaits.glsl");
}

}  // namespace inframe::compiler
