#include "image/fixtures.hpp"

namespace inframe::test {
namespace {

void expect_exact_tiles(const std::string& name, const ImageFormat& format, std::int64_t tile) {
  const Model model = Model::load(corpus() / "models" / name);
  ImagePipeline tiled({model}, on("cpu", {.tile = tile}));
  ImagePipeline whole({model}, on("cpu", {.tile = tile_off}));
  std::vector<Image> pictures;
  std::vector<ImageView> sources;
  while (sources.size() < tiled.source_count())
    sources.push_back(pictures.emplace_back(noise(format, sources.size())).view());
  const Image found(tiled.result_format(format));
  const Image right(whole.result_format(format));
  tiled.run(sources, found.view());
  whole.run(sources, right.view());
  EXPECT_LE(difference(found, right), 1);
  EXPECT_TRUE(tiled.report().exact);
  EXPECT_GE(tiled.report().tiles, 2);
}

TEST(RealModels, UpscalersTileExactly) {
  SKIP_WITHOUT_CORPUS();
  expect_exact_tiles("realesr-animevideov3.onnx", {91, 77}, 46);
  expect_exact_tiles("realesr-animevideov3-fp16.onnx", {91, 23}, 32);
  expect_exact_tiles("espcn-x3.onnx", {91, 77, 4}, 24);
}

// Its halo is long, so only a long picture has tiles that are shorter than itself.
TEST(RealModels, ADenoiserOfThreePicturesTilesExactly) {
  SKIP_WITHOUT_CORPUS();
  expect_exact_tiles("oidn-fp16/rt_hdr_alb_nrm.onnx", {451, 21}, 160);
  expect_exact_tiles("oidn-fp16/rt_hdr_alb_nrm.onnx", {21, 451}, 160);
}

TEST(RealModels, ADenoiserTakesASinglePixel) {
  SKIP_WITHOUT_CORPUS();
  ImagePipeline pipeline({Model::load(corpus() / "models/oidn-fp16/rt_hdr_alb_nrm.onnx")}, on("cpu"));
  const auto denoised = [&](std::int64_t side) {
    const Image source = flat(side, side, {0.6, 0.4, 0.2});
    Image result(source.format());
    pipeline.run(std::vector<ImageView>(3, source.view()), result.view());
    return result;
  };
  EXPECT_EQ(difference(denoised(1).view(), denoised(16).view().crop(0, 0, 1, 1)), 0);
}

}  // namespace
}  // namespace inframe::test
