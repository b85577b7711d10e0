#pragma once

#include <future>
#include <string>
#include <vector>

#include "inframe/inframe.hpp"
#include "runtime/toy_runtime.hpp"
#include "support/support.hpp"

namespace inframe::test {

using Numbers = std::vector<double>;

/// A one-dimensional float32 tensor.
Tensor floats(const std::vector<float>& values);

/// One operator on the float32 input "x".
Model unary_model(const std::string& op_type, const Shape& shape = {-1});
/// Inputs "a" and "b"; the outputs are a + b and relu(a).
Model sum_model(const Shape& shape = {-1});

/// Allows those runtimes only.
SessionOptions on(std::vector<std::string> runtimes);

/// Work that finishes when the test says so, or else when the gate is destroyed.
class Gate {
 public:
  Gate();

  [[nodiscard]] const Event& event() const { return event_; }
  void open() { promise_.set_value(); }
  void fail(const Error& error) { promise_.set_exception(std::make_exception_ptr(error)); }

 private:
  std::promise<void> promise_;
  Event event_;
};

/// For what holds on every runtime. The parameter is the runtime's name.
class EachRuntime : public testing::TestWithParam<std::string> {
 protected:
  [[nodiscard]] static SessionOptions options() { return on({GetParam()}); }

 private:
  ToyRuntime toy_;
};

#define INSTANTIATE_FOR_EACH_RUNTIME(suite) \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::Values("cpu", "vulkan", "toy"), [](const auto& run) { return run.param; })

}  // namespace inframe::test
