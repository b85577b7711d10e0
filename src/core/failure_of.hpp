#pragma once

#include <exception>

namespace inframe {

/// Calls `action`, and gives what it threw, if anything.
template <class Action>
std::exception_ptr failure_of(const Action& action) noexcept {
  try {
    action();
    return nullptr;
  } catch (...) {
    return std::current_exception();
  }
}

}  // namespace inframe
