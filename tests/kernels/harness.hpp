#pragma once

// Checks the Vulkan runtime against ONNX Runtime. A test describes a model; the harness draws it from several seeds,
// runs each under every variant in harness.cpp, and checks the plan's barriers.
//
// On a software GPU sizes are tiny, and seeds and variants few. INFRAME_TEST_SEEDS sets the number of seeds on any GPU,
// and runs all variants.

#include <gtest/gtest.h>

#include <functional>
#include <memory>
#include <string>

#include "inframe/session.hpp"
#include "kernels/case.hpp"
#include "plan/plan.hpp"

namespace inframe::test {

/// The relative errors allowed.
inline constexpr double fp32_tolerance = 1e-4;
inline constexpr double fp16_tolerance = 1e-2;

/// The devices, which stay open from first use until the tests end.
const std::shared_ptr<Device>& gpu();
const std::shared_ptr<Device>& cpu();
bool gpu_is_real();

/// Checks the cases that `describe` draws. The test's name and `label` make the seeds.
void check(const std::string& label, const std::function<void(Case&)>& describe);
inline void check(const std::function<void(Case&)>& describe) { check("", describe); }

/// The plan for a typical card with cooperative matrices. Expects its barriers to be both enough and all needed.
Plan checked_plan(const Model& model, const Bindings& inputs, Precision precision,
                  const RuntimeSettings& settings = {});

/// The fp16 plan's dispatches whose kernel's name starts so.
std::size_t count_kernels(const Case& drawn, std::string_view name);

Names shader_sources(const Plan& plan);

}  // namespace inframe::test
