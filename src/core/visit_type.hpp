#pragma once

#include <cstdint>
#include <type_traits>

#include "core/fail.hpp"
#include "inframe/data_type.hpp"

namespace inframe {

/// Calls `action` with a zero of the C++ type of `type`'s elements. Throws unsupported if there is no such type.
template <class Action>
decltype(auto) visit_type(DataType type, Action&& action) {
  switch (type) {
    case DataType::float32: return action(float{});
    case DataType::float16: return action(Half{});
    case DataType::float64: return action(double{});
    case DataType::int8: return action(std::int8_t{});
    case DataType::int16: return action(std::int16_t{});
    case DataType::int32: return action(std::int32_t{});
    case DataType::int64: return action(std::int64_t{});
    case DataType::uint8: return action(std::uint8_t{});
    case DataType::uint16: return action(std::uint16_t{});
    case DataType::uint32: return action(std::uint32_t{});
    case DataType::uint64: return action(std::uint64_t{});
    case DataType::boolean: return action(bool{});
    default: fail(ErrorCode::unsupported, "cannot compute with {} values", to_string(type));
  }
}

/// static_cast between any two element types, Half included.
template <class To, class From>
[[nodiscard]] To element_cast(From value) {
  if constexpr (std::is_same_v<To, Half> || std::is_same_v<From, Half>) {
    return static_cast<To>(static_cast<float>(value));
  } else {
    return static_cast<To>(value);
  }
}

}  // namespace inframe
