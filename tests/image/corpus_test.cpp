#include "fixtures.hpp"

namespace inframe::test {
namespace {

Model real(const std::string& name) { return Model::load(corpus() / "models" / name); }

TEST(RealModels, AreDescribedAsTheirAuthorsMeantThem) {
  SKIP_WITHOUT_CORPUS();
  const StageDescription candy = describe(real("fns-candy.onnx"));
  EXPECT_EQ(candy.output.convention.order, ChannelOrder::bgr);
  EXPECT_EQ(candy.output.convention.range, (Range{0, 255}));
  EXPECT_EQ(candy.horizontal.fixed_size, 720);
  EXPECT_FALSE(candy.exact());

  const StageDescription selfie = describe(real("selfie-segmentation-landscape.onnx"));
  EXPECT_EQ(selfie.output.layout, Layout::nhwc);
  EXPECT_EQ(selfie.fit, Fit::resize);

  const StageDescription denoiser = describe(real("oidn-fp16/rt_hdr_alb_nrm.onnx"));
  EXPECT_EQ(denoiser.inputs.size(), 3);
  EXPECT_EQ(denoiser.vertical.size_multiple, 16);
  EXPECT_FALSE(denoiser.vertical.fixed_size);

  for (const char* name : {"mnist-8.onnx", "squeezenet-fp16.onnx", "yunet-n-dynamic.onnx", "silero-vad.onnx"}) {
    EXPECT_TRUE(throws([&] { (void)describe(real(name)); }, ErrorCode::invalid_argument, {"eval"})) << name;
  }
}

TEST(RealModels, TakePicturesOfAnySize) {
  SKIP_WITHOUT_CORPUS();
  const Image source = flat(33, 21, {0.6, 0.4, 0.2});
  EXPECT_EQ(run({real("selfie-segmentation-landscape.onnx")}, source).format(), (ImageFormat{33, 21, 1}));
  const Image larger = run({real("espcn-x3.onnx")}, source);
  ASSERT_EQ(larger.format(), (ImageFormat{99, 63}));
  EXPECT_LE(difference(larger.view().crop(30, 20, 33, 21), source.view()), 3);
}

}  // namespace
}  // namespace inframe::test
