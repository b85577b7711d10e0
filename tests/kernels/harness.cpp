#include "kernels/harness.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "cards/pose.hpp"
#include "compiler/compile.hpp"
#include "core/platform.hpp"
#include "plan/barriers.hpp"
#include "support/support.hpp"

namespace inframe::test {
namespace {

struct Variant {
  std::string name;
  Precision precision;
  RuntimeSettings settings;
  bool fuses_everything = true;
};

/// The switches that are named are off.
RuntimeSettings without(const Names& switches) {
  RuntimeSettings settings;
  for (const std::string& name : switches) settings["vulkan." + name] = "off";
  return settings;
}

std::vector<Variant> variants() {
  return {
      {"fp32", Precision::fp32, {}},
      {"fp16 for any size", Precision::fp16, without({"suit_size"})},
      {"fp16", Precision::fp16, {}},
      {"fp16 without resident or ordered weights or folded upsampling", Precision::fp16,
       without({"suit_size", "resident_weights", "ordered_weights", "fold_upsampling"})},
      {"fp16 without cooperative matrices", Precision::fp16, without({"cooperative_matrices"})},
      {"fp32 without fused loads", Precision::fp32, without({"fuse_loads"}), false},
      {"fp32 without fused stores", Precision::fp32, without({"fuse_stores"}), false},
      {"fp16 without fusion", Precision::fp16, without({"fuse_loads", "fuse_stores"}), false},
  };
}

Target typical_card() {
  const auto in_order = [](std::size_t count) {
    std::vector<std::int32_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    return Constant(Tensor::from(order, {std::ssize(order)}));
  };
  return {.architecture = architectures::nvidia,
          .matrix = MatrixShape{16, 16, 16},
          .narrow_matrix = true,
          .bfloat16 = true,
          .subgroup_size = 32,
          .most_threads = 1024,
          .shared_bytes = 49152,
          .multiprocessors = 40,
          .push_words = 64,
          .int64 = true,
          .float16 = true,
          .can_round_to_even = true,
          .weight_orders = {{fragment_probe, in_order(32)}, {8, in_order(128)}, {16, in_order(256)}}};
}

class Devices final : public testing::Environment {
 public:
  const std::shared_ptr<Device>& get(const std::string& runtime) {
    std::shared_ptr<Device>& device = opened_[runtime];
    const auto pose = platform::environment_variable("INFRAME_TEST_POSE");
    if (!device && pose && runtime == "vulkan") device = open_posing_as(*pose);
    if (!device) device = choose_device({}, {.runtimes = {runtime}}).device;
    return device;
  }

  void TearDown() override { opened_.clear(); }

 private:
  std::map<std::string, std::shared_ptr<Device>> opened_;
};

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): GoogleTest takes environments before main() runs the tests.
auto* const devices = static_cast<Devices*>(testing::AddGlobalTestEnvironment(new Devices));

int seed_count() {
  if (const auto count = platform::environment_variable("INFRAME_TEST_SEEDS")) return std::stoi(*count);
  return gpu_is_real() ? 5 : 1;
}

std::vector<InputBinding> input_bindings(const Bindings& inputs) {
  std::vector<InputBinding> bindings;
  for (const NamedTensor& input : inputs) bindings.push_back({input.tensor.spec(), input.tensor});
  return bindings;
}

std::string list_dispatches(const Plan& plan) {
  std::string text = "dispatches on a typical card:";
  for (const Dispatch& dispatch : plan.dispatches) {
    text += fmt::format("\n  {}: {}", dispatch.kernel, fmt::join(dispatch.nodes, ", "));
  }
  return text;
}

std::size_t dispatches_from_first_product(const Plan& plan) {
  const auto multiplies = [](const Dispatch& dispatch) { return dispatch.operations > 0; };
  const auto first = std::ranges::find_if(plan.dispatches, multiplies);
  return first == plan.dispatches.end() ? plan.dispatches.size() : plan.dispatches.end() - first;
}

double tolerance(const Case& drawn, const Variant& variant, const Tensor& right) {
  const bool half = variant.precision == Precision::fp16 || right.type() == DataType::float16;
  const double of_floats = half ? fp16_tolerance : fp32_tolerance;
  if (is_floating(right.type())) return of_floats;
  return drawn.rounds_to_integers ? std::max(of_floats, 1 / std::ranges::max(numbers(right))) : 0;
}

void expect_agreement(const Case& drawn, const Model& model, const Variant& variant, const Outputs& right) {
  const Outputs found = Session(model, gpu(), variant.precision, variant.settings).run(drawn.inputs());
  for (std::size_t i = 0; i < right.size(); ++i) {
    EXPECT_LE(relative_error(found[i], right[i]), tolerance(drawn, variant, right[i]))
        << "output " << i << " is " << to_string(found[i].shape()) << " and should be " << to_string(right[i].shape());
  }
}

/// A software GPU takes seconds to compile a kernel, so each case runs the first two variants and one of the others.
bool is_run(std::size_t variant, std::size_t drawn) {
  return variant < 2 || variant == drawn || gpu_is_real() || platform::environment_variable("INFRAME_TEST_SEEDS");
}

void check_variants(Case& drawn) {
  const Model model = drawn.model();
  const Outputs right = Session(model, cpu()).run(drawn.inputs());
  SCOPED_TRACE("graph:\n" + to_string(graph::specialize(Chain::of(model), input_bindings(drawn.inputs()))));

  std::set<Names> tried;
  const std::vector<Variant> all = variants();
  const std::size_t extra = drawn.between(2, std::ssize(all) - 1);
  for (std::size_t index = 0; index < all.size(); ++index) {
    const Variant& variant = all[index];
    SCOPED_TRACE("variant: " + variant.name);
    EXPECT_NO_THROW({
      const Plan plan = checked_plan(model, drawn.inputs(), variant.precision, variant.settings);

      SCOPED_TRACE(list_dispatches(plan));
      if (drawn.most_dispatches && variant.fuses_everything) {
        const bool matrices = plan.dispatches.end() != std::ranges::find_if(plan.dispatches, &Dispatch::subgroup_size);
        EXPECT_LE(dispatches_from_first_product(plan), *drawn.most_dispatches + (matrices ? 0 : drawn.poolings));
      }
      if (is_run(index, extra) && tried.insert(shader_sources(plan)).second)
        expect_agreement(drawn, model, variant, right);
    });
  }
}

}  // namespace

const std::shared_ptr<Device>& gpu() { return devices->get("vulkan"); }
const std::shared_ptr<Device>& cpu() { return devices->get("cpu"); }
bool gpu_is_real() { return gpu()->info().kind != DeviceKind::software_gpu; }

void check(const std::string& label, const std::function<void(Case&)>& describe) {
  const testing::TestInfo& test = *testing::UnitTest::GetInstance()->current_test_info();
  for (int round = 0; round < seed_count(); ++round) {
    const std::string seed = fmt::format("{}.{} {} #{}", test.test_suite_name(), test.name(), label, round);
    SCOPED_TRACE("case: " + seed);
    EXPECT_NO_THROW({
      Case drawn(seed, gpu_is_real());
      describe(drawn);
      check_variants(drawn);
    });
  }
}

std::size_t count_kernels(const Case& drawn, std::string_view name) {
  return std::ranges::count_if(checked_plan(drawn.model(), drawn.inputs(), Precision::fp16).dispatches,
                               [&](const Dispatch& dispatch) { return dispatch.kernel.starts_with(name); });
}

Names shader_sources(const Plan& plan) {
  Names sources;
  for (const Dispatch& dispatch : plan.dispatches) sources.push_back(dispatch.source);
  return sources;
}

Plan checked_plan(const Model& model, const Bindings& inputs, Precision precision, const RuntimeSettings& settings) {
  Plan plan = compiler::compile(Chain::of(model, precision), input_bindings(inputs), typical_card(),
                                compiler::CompileOptions::from(settings));
  EXPECT_EQ(find_hazard(plan), std::nullopt);
  for (Dispatch& dispatch : plan.dispatches) {
    if (!std::exchange(dispatch.barrier_before, false)) continue;
    EXPECT_NE(find_hazard(plan), std::nullopt) << "nothing needs the barrier before " << dispatch.kernel;
    dispatch.barrier_before = true;
  }
  return plan;
}

}  // namespace inframe::test
