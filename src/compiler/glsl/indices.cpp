#include "compiler/glsl/indices.hpp"

#include <fmt/ranges.h>

namespace inframe::compiler {
namespace {

std::string joined(const std::vector<std::string>& parts, std::string_view between) {
  return parts.size() == 1 ? parts.front() : fmt::format("({})", fmt::join(parts, between));
}

struct IndexPrinter {
  Access& access;
  const Coordinates& at;

  [[nodiscard]] std::string print(const Factor& factor, const IndexAtom* atom = nullptr) const {
    std::vector<std::string> parts;
    parts.reserve(factor.parameters.size() + 2);
    for (const auto& [value, role, axis, number] : factor.parameters) {
      parts.push_back(access.shader().integer(fmt::format("{}_{}{}", access.name(value), role, axis), number));
    }
    if (factor.literal != 1 || (parts.empty() && atom == nullptr)) parts.push_back(std::to_string(factor.literal));
    if (atom != nullptr) parts.push_back(print(*atom));
    return joined(parts, " * ");
  }

  [[nodiscard]] std::string print(const Index& index) const {
    std::vector<std::string> terms;
    terms.reserve(index.terms.size());
    for (const IndexTerm& term : index.terms) terms.push_back(print(term.factor, term.atom.get()));
    return terms.empty() ? "0" : joined(terms, " + ");
  }

  [[nodiscard]] std::string print(const IndexAtom& atom) const {
    using enum IndexAtom::Kind;
    if (atom.kind == coordinate) return at[atom.axis];
    std::string operand = print(atom.operand);
    const std::string by = print(atom.by);
    switch (atom.kind) {
      case quotient: return fmt::format("int(uint({}) / {})", operand, by);
      case remainder: return fmt::format("int(uint({}) % {})", operand, by);
      case clamped: return fmt::format("clamped({}, {})", operand, by);
      case reflected: return fmt::format("reflected({}, {})", operand, by);
      case wrapped: return fmt::format("wrapped({}, {})", operand, by);
      case rolled: return fmt::format("rolled({}, {})", operand, by);
      case sliced: return fmt::format("sliced({}, {})", operand, by);
      default: return operand;
    }
  }
};

}  // namespace

PrintedMap print_map(Access& access, const IndexMap& map, const Coordinates& at) {
  const IndexPrinter printer{access, at};
  PrintedMap printed;
  for (const Index& index : map.coordinates) printed.coordinates.push_back(printer.print(index));
  for (const auto& [index, size] : map.conditions) {
    const std::string place = printer.print(index);
    printed.condition +=
        fmt::format("{}is_within({}, {})", printed.condition.empty() ? "" : " && ", place, printer.print(size));
  }
  return printed;
}

}  // namespace inframe::compiler
