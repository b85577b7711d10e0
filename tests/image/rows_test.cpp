#include "fake_gpu.hpp"
#include "fixtures.hpp"

namespace inframe::test {
namespace {

using Rows = FakeGpu;

TEST_F(Rows, GiveWhatViewsGiveWholeTiledAndFeathered) {
  for (const Body& body : {then(blur, then(blocks, enlarge)), Body(toward_mean)}) {
    for (const char* runtime : {"cpu", "fake"}) {
      for (const std::int64_t tile : {tile_off, std::int64_t{12}}) {
        ImagePipeline pipeline({make_model(any_rgb, body)}, on(runtime, {.tile = tile}));
        for (const Image& source : {noise({41, 54}), noise({5, 50})}) {
          EXPECT_EQ(difference(run_by_rows(pipeline, source), pipeline.run(source.view())), 0) << runtime << tile;
        }
      }
    }
  }
}

TEST_F(Rows, AreReadInBandsEvenIfTheDeviceCouldTakeThemAll) {
  struct Enough {};
  ImagePipeline pipeline({make_model(any_rgb, same, DataType::uint8)}, on("fake", {.memory_budget = SIZE_MAX / 2}));
  std::int64_t band = 0;
  const auto read = [&](std::int64_t, const MutableImageView& rows) {
    band = rows.format.height;
    throw Enough{};
  };
  EXPECT_THROW(pipeline.run(RowSource{{20'000, 1'000'000}, read}, [](auto...) {}), Enough);
  EXPECT_LT(band * 20'000 * 3, 100 << 20);
}

TEST_F(Rows, WhatAWriterThrowsPassesThroughWithNothingLeftInFlight) {
  ImagePipeline pipeline({make_model(any_rgb, blur)}, on("fake", {.tile = 8}));
  EXPECT_THROW(pipeline.run(RowSource{{30, 30}, [](auto...) {}}, [](auto...) { throw std::logic_error("full"); }),
               std::logic_error);
  EXPECT_EQ(gpu.runs_in_flight, 0);
}

TEST_F(Rows, StartAgainAfterAnOverflowOnlyIfTheyCan) {
  const Model model = make_model(any_rgb, blur);
  const Image source = noise({24, 40});
  gpu.first_overflow = 7;
  ImagePipeline restarting({model}, on("fake", {.tile = 8}));
  EXPECT_LE(difference(run_by_rows(restarting, source, true), run({model}, source)), 1);
  ImagePipeline failing({model}, on("fake", {.tile = 8}));
  EXPECT_TRUE(throws([&] { run_by_rows(failing, source); }, ErrorCode::overflow));
}

}  // namespace
}  // namespace inframe::test
