#include "graph/attributes.hpp"

#include <array>

#include "core/fail.hpp"

namespace inframe::graph {
namespace {

// In the order of Attribute's alternatives.
constexpr auto kind_names = std::to_array<std::string_view>(
    {"an integer", "a number", "a string", "a list of integers", "a list of numbers", "a tensor"});

template <class Kind>
const Kind& lookup(const Attributes::Map& entries, std::string_view name) {
  const auto entry = entries.find(name);
  if (entry == entries.end()) fail(ErrorCode::invalid_model, "the attribute '{}' is missing", name);
  if (const Kind* value = std::get_if<Kind>(&entry->second)) return *value;
  fail(ErrorCode::invalid_model, "the attribute '{}' is {}, not {}", name, kind_names.at(entry->second.index()),
       kind_names.at(Attribute(Kind{}).index()));
}

}  // namespace

std::int64_t Attributes::integer(std::string_view name) const { return lookup<std::int64_t>(entries_, name); }

std::int64_t Attributes::integer(std::string_view name, std::int64_t fallback) const {
  return has(name) ? integer(name) : fallback;
}

float Attributes::number(std::string_view name) const { return lookup<float>(entries_, name); }

float Attributes::number(std::string_view name, float fallback) const { return has(name) ? number(name) : fallback; }

const std::string& Attributes::text(std::string_view name) const { return lookup<std::string>(entries_, name); }

std::string Attributes::text(std::string_view name, std::string_view fallback) const {
  return has(name) ? text(name) : std::string(fallback);
}

const Integers& Attributes::integers(std::string_view name) const { return lookup<Integers>(entries_, name); }

Integers Attributes::integers(std::string_view name, const Integers& fallback) const {
  return has(name) ? integers(name) : fallback;
}

const Floats& Attributes::numbers(std::string_view name) const { return lookup<Floats>(entries_, name); }

const Tensor& Attributes::tensor(std::string_view name) const { return lookup<Tensor>(entries_, name); }

}  // namespace inframe::graph
