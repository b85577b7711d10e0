#include "compiler/glsl/access.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "compiler/glsl/expressions.hpp"
#include "core/arithmetic.hpp"

namespace inframe::compiler {

using graph::ValueId;

Coordinates coordinate_names(std::size_t rank, std::string_view prefix) {
  Coordinates names;
  for (std::size_t axis = 0; axis < rank; ++axis) names.push_back(fmt::format("{}{}", prefix, axis));
  return names;
}

std::string declarations(const Coordinates& names) {
  return names.empty() ? "" : fmt::format("int {}", fmt::join(names, ", int "));
}

std::string Access::name(ValueId value) {
  return fmt::format("v{}", numbers_.try_emplace(value, numbers_.size()).first->second);
}

std::string Access::type(ValueId value, Lanes lanes) const {
  return fmt::format("{}[{}]", lanes.form == Form::halves ? "uvec4" : glsl_type(graph_.type(value)).computed,
                     lanes.width());
}

std::string Access::size(ValueId value, std::size_t axis, Axis lane_axis) {
  const std::int64_t count = graph_.shape(value)[axis];
  if (count == 1 || axis == lane_axis) return std::to_string(count);
  return shader_.integer(fmt::format("{}_size{}", name(value), axis), count);
}

std::string Access::real_lanes(ValueId value, Lanes lanes, const Coordinates& at) const {
  if (lanes.form == Form::entry) return "1";
  const std::int64_t count = graph_.shape(value)[*lanes.axis];
  if (count <= pack_width || count % pack_width == 0) return std::to_string(std::min(count, pack_width));
  return fmt::format("({} - {})", count, at[*lanes.axis]);
}

bool Access::has_whole_packs(ValueId value, Axis axis) const {
  const Storage& storage = *schedule_.storage[value];
  if (!axis || !is_floating(storage.type)) return false;
  if (storage.packed_axis) return storage.packed_axis == axis;
  const Shape shape = graph_.shape(value);
  const bool innermost = element_count({shape.begin() + static_cast<std::ptrdiff_t>(*axis) + 1, shape.end()}) == 1;
  const bool padded = graph_.value(value).constant && element_count(shape) == shape[*axis];
  return innermost && (shape[*axis] % pack_width == 0 || padded);
}

std::string Access::address(ValueId value, bool written) {
  return shader_.address(name(value) + "_memory", schedule_.storage[value]->block, written);
}

/// In entries or, if `lanes` is a pack, in packs.
std::string Access::offset(ValueId value, Lanes lanes, const Coordinates& at) {
  const Shape shape = graph_.shape(value);
  const Axis innermost = lanes.form == Form::entry ? schedule_.storage[value]->packed_axis : lanes.axis;
  std::string index;
  const auto append = [&](const auto& extent, const std::string& coordinate) {
    index = index.empty() ? fmt::format("uint({})", coordinate)
                          : fmt::format("({} * {} + {})", index, extent(), coordinate);
  };
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != 1 && axis != innermost) append([&] { return size(value, axis, lanes.axis); }, at[axis]);
  }
  if (innermost && lanes.form == Form::entry) {
    append([&] { return round_up(shape[*innermost], pack_width); }, at[*innermost]);
  } else if (innermost) {
    append([&] { return divide_up(shape[*innermost], pack_width); }, fmt::format("uint({}) / 8", at[*innermost]));
  }
  return index.empty() ? "0" : index;
}

bool Access::is_vector(ValueId value, Axis axis) const {
  return has_whole_packs(value, axis) && schedule_.storage[value]->type == DataType::float32 &&
         element_count(graph_.shape(value)) == graph_.shape(value)[*axis];
}

bool Access::stage_as_vector(ValueId value, Axis axis) {
  constexpr std::int64_t longest = 256;
  const std::int64_t count = element_count(graph_.shape(value));
  if (spare_shared_bytes_ == 0 || !is_vector(value, axis) || count > longest) return false;
  if (vector_quads_.contains(value)) return true;
  const std::int64_t entries = round_up(count, pack_width);
  if (entries * 4 > spare_shared_bytes_) return false;
  spare_shared_bytes_ -= entries * 4;
  vector_quads_[value] = entries / 4;
  shader_.add_global("shared vec4", fmt::format("{}_vector[{}]", name(value), entries / 4));
  return true;
}

void Access::write_stage_vectors() {
  std::string text;
  for (const auto& [value, quads] : vector_quads_) {
    text += fmt::format(
        "  [[unroll]] for (uint first = 0; first < {0}; first += THREADS) {{\n    const uint i = first + "
        "gl_LocalInvocationID.x;\n"
        "    if (i < {0}) {1}_vector[i] = QuadsIn({2}).at[i];\n  }}\n",
        quads, name(value), address(value, false));
  }
  shader_.add_function("void stage_vectors()", text);
}

void Access::write_warm_vectors() {
  std::string text = "  const uint entry = (workgroup * THREADS + gl_LocalInvocationID.x) * 8;\n  uint bits = 0;\n";
  for (const auto& [memory, count] : unstaged_vectors_) {
    text += fmt::format("  if (entry < {}) bits |= Uint32sIn({}).at[entry];\n", count, memory);
  }
  shader_.add_function("uint warm_vectors(uint workgroup)", text + "  return bits;\n");
}

std::string Access::load(ValueId value, Lanes lanes, const Coordinates& at) {
  if (awaits_.take(value, name(value))) return awaits_.load(value, lanes.form, offset(value, lanes, at));
  const DataType stored = schedule_.storage[value]->type;
  const std::string memory = address(value, false);
  const std::string index = offset(value, lanes, at);
  if (lanes.form == Form::pack && stage_as_vector(value, lanes.axis)) {
    return fmt::format("from_quads({0}_vector[2 * {1}], {0}_vector[2 * {1} + 1])", name(value), index);
  }
  if (lanes.form == Form::pack && is_vector(value, lanes.axis)) {
    unstaged_vectors_[memory] = element_count(graph_.shape(value));
  }
  if (lanes.form == Form::halves) return fmt::format("uvec4[1](WordsIn({}).at[{}])", memory, index);
  if (lanes.form == Form::pack) return fmt::format("load_{}({}, {})", to_string(stored), memory, index);
  const GlslType& glsl = glsl_type(stored);
  const std::string entry = fmt::format("{}In({}).at[{}]", glsl.buffer, memory, index);
  if (stored == DataType::boolean) return fmt::format("bool[1](uint({}) != 0)", entry);
  return fmt::format("{0}[1]({0}({1}))", glsl.computed, entry);
}

std::string Access::load_joined(std::span<const Piece> pieces, Lanes lanes, const Coordinates& at) {
  const ValueId first = pieces.front().whole;
  const Shape shape = graph_.shape(first);
  std::string text = "  uvec2 memory;\n  uint packs;\n  int shift;\n  uint place = 0;\n";
  std::int64_t start = 0;
  for (const auto& [whole, axis, own_start, count] : pieces) {
    const std::string is_reached = start == 0 ? "" : fmt::format("if ({} >= {}) ", at[axis], start);
    text += fmt::format("  {}memory = {}, packs = {}, shift = {};\n", is_reached, address(whole, false),
                        divide_up(graph_.shape(whole)[axis], pack_width), own_start - start);
    start += count;
  }
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != 1 && axis != lanes.axis)
      text += fmt::format("  place = place * {} + {};\n", size(first, axis, lanes.axis), at[axis]);
  }
  text += fmt::format("  place = place * packs + uint({} + shift) / 8;\n", at[*lanes.axis]);
  if (lanes.form == Form::halves) return text + "  return uvec4[1](WordsIn(memory).at[place]);\n";
  return text + fmt::format("  return load_{}(memory, place);\n", to_string(schedule_.storage[first]->type));
}

std::string Access::store(ValueId value, Lanes lanes, const Coordinates& at, const std::string& variable) {
  const DataType stored = schedule_.storage[value]->type;
  const std::string memory = address(value, true);
  const std::string real = real_lanes(value, lanes, at);
  std::string text;
  if (stored != graph_.type(value)) {
    text = shader_.check_range(variable, real);
  } else if (stored == DataType::float16 && graph_.producer(value)->origin.precision != Precision::fp32) {
    // A tensor that is fp16 by its type may hold infinities on purpose.
    text = shader_.check_range(fmt::format("without_infinities({})", variable), real);
  }
  if (lanes.form == Form::pack && has_whole_packs(value, lanes.axis)) {
    return text +
           fmt::format("  store_{}({}, {}, {});\n", to_string(stored), memory, offset(value, lanes, at), variable);
  }
  Coordinates entry = at;
  if (lanes.form == Form::pack) entry[*lanes.axis] = fmt::format("({} + lane)", at[*lanes.axis]);
  const GlslType& glsl = glsl_type(stored);
  const char* conversion = stored == DataType::boolean ? "uint" : stored == DataType::float16 ? "nearest_half" : "";
  return text + fmt::format("  EACH_LANE({}) if (lane < {}) {}Out({}).at[{}] = {}({}({}[lane]));\n", lanes.width(),
                            real, glsl.buffer, memory, offset(value, lanes.as(Form::entry), entry), glsl.stored,
                            conversion, variable);
}

}  // namespace inframe::compiler
