#include "runtime/fixtures.hpp"

namespace inframe::test {
namespace {

class Chains : public EachRuntime {
 protected:
  std::shared_ptr<Device> device = choose_device({}, options().device).device;
  /// total = x - x + y, through three stages.
  Chain chain{.inputs = {"x", "y"},
              .stages = {{unary_model("Neg"), {"x"}, {"negated"}},
                         {sum_model(), {"negated", "x"}, {"zero", "positive"}},
                         {sum_model(), {"zero", "y"}, {"total", "unused"}}},
              .outputs = {"total", "positive"}};
  std::vector<Tensor> inputs{to_device(floats({1, -2}), *device), to_device(floats({5, 6}), *device)};

  [[nodiscard]] Tensor allocate() const { return device->allocate({DataType::float32, {2}}, Placement::device); }
};

INSTANTIATE_FOR_EACH_RUNTIME(Chains);

TEST_P(Chains, PassValuesBetweenStagesByName) {
  const inframe::Run run = device->prepare_chain(chain, {})->run(inputs, {});
  EXPECT_EQ(numbers(to_host(run.outputs.get()[0])), (Numbers{5, 6}));
  EXPECT_EQ(numbers(to_host(run.outputs.get()[1])), (Numbers{0, 2}));
}

TEST_P(Chains, FillBoundOutputsThatRepeatAnInputOrAnOutput) {
  chain.outputs = {"negated", "y", "negated"};
  const std::vector<Tensor> outputs{allocate(), allocate(), allocate()};
  device->prepare_chain(chain, {})->run_and_wait(inputs, outputs);
  EXPECT_EQ(numbers(to_host(outputs[0])), (Numbers{-1, 2}));
  EXPECT_EQ(numbers(to_host(outputs[1])), (Numbers{5, 6}));
  EXPECT_EQ(numbers(to_host(outputs[2])), (Numbers{-1, 2}));
}

TEST_P(Chains, RefuseANameThatNothingDefines) {
  chain.stages[1].inputs[1] = "missing";
  EXPECT_TRUE(
      throws([&] { device->prepare_chain(chain, {})->run(inputs, {}); }, ErrorCode::invalid_argument, {"missing"}));
}

TEST(DefaultChains, NeedTheirStagesMemoryAndWhatPassesBetweenThem) {
  const ToyRuntime toy({.most_elements = 100});
  const Model negate = unary_model("Neg");
  const Chain chain{{"x"}, {{negate, {"x"}, {"y"}}, {negate, {"y"}, {"z"}}}, {"z"}};
  const auto executable = choose_device({}, {.runtimes = {"toy"}}).device->prepare_chain(chain, {});
  EXPECT_EQ(executable->estimate_memory({{{DataType::float32, {100}}}}), 3 * 400);
  EXPECT_EQ(executable->estimate_memory({{{DataType::float32, {101}}}}), SIZE_MAX);
}

}  // namespace
}  // namespace inframe::test
