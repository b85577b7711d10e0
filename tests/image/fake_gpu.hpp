#pragma once

#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <memory>

namespace inframe::test {

/// What the fake GPU has seen, and how it should behave.
struct FakeGpuLog {
  std::size_t uploaded_bytes = 0;
  std::size_t downloaded_bytes = 0;
  int allocations = 0;
  int preparations = 0;
  int runs = 0;
  int runs_in_flight = 0;
  int most_runs_in_flight = 0;
  std::size_t held_bytes = 0;
  std::size_t peak_bytes = 0;
  /// From this run on, counted from 0, runs in fp16 overflow.
  int first_overflow = INT32_MAX;
  bool refuses_chains = false;  ///< Though it accepts every model.
};

/// Registers the runtime "fake", written from the public headers alone. It has memory that the host cannot address,
/// and does no work until the host waits for it, so a missing wait gives wrong pixels. Every step takes 1 ms.
class FakeGpu : public testing::Test {
 protected:
  FakeGpu();
  ~FakeGpu() override;

  FakeGpuLog gpu;
};

}  // namespace inframe::test
