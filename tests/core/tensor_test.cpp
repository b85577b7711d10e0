#include <cmath>

#include "support/support.hpp"

namespace inframe::test {
namespace {

TEST(Tensor, BorrowedMemoryIsShared) {
  std::vector<float> memory{1, 2, 3, 4};
  const Tensor tensor = Tensor::borrow(std::span(memory), {2, 2});
  tensor.with_shape({4}).values<float>()[3] = 9;
  EXPECT_EQ(memory[3], 9);
}

TEST(Tensor, WithNoElementsIsStillOnTheHost) {
  const Tensor tensor(DataType::int64, {3, 0});
  EXPECT_TRUE(tensor.on_host());
  EXPECT_TRUE(tensor.bytes().empty());
}

TEST(Tensor, MisuseIsNamed) {
  const Tensor tensor(DataType::float32, {2, 3});
  constexpr auto wrong = ErrorCode::invalid_argument;
  EXPECT_TRUE(throws([&] { (void)tensor.values<Half>(); }, wrong, {"float32", "float16"}));
  EXPECT_TRUE(throws([&] { (void)tensor.with_shape({7}); }, wrong, {"28 bytes", "24"}));
  EXPECT_TRUE(throws([] { (void)Tensor::from<float>({1, 2}, {3}); }, wrong, {"3 values", "2 were"}));
  EXPECT_TRUE(throws([] { (void)Tensor(DataType::uint8, {2, -1}); }, wrong, {"[2,-1]"}));
  EXPECT_TRUE(throws([] { (void)Tensor(DataType::uint8, {1 << 30, 1 << 30, 1 << 30}); }, wrong, {"too large"}));
}

TEST(Event, AskingForTheIntervalWaitsEvenWhereNothingIsTimed) {
  struct Failing final : Event::State {
    bool ready() override { return false; }
    void wait() override { throw Error(ErrorCode::device_lost, "the card is gone"); }
  };
  const Event event(std::make_shared<Failing>());
  EXPECT_TRUE(throws([&] { (void)event.interval(); }, ErrorCode::device_lost, {"gone"}));
}

TEST(Half, EveryValueSurvivesATripThroughFloat) {
  for (std::uint32_t bits = 0; bits <= 0xffff; ++bits) {
    Half half;
    half.bits = static_cast<std::uint16_t>(bits);
    const auto wide = static_cast<float>(half);
    ASSERT_TRUE(std::isnan(wide) ? (bits & 0x7fffU) > 0x7c00 : Half(wide).bits == bits) << bits;
  }
}

TEST(Half, RoundsTiesToEven) {
  EXPECT_EQ(static_cast<float>(Half(2049.0F)), 2048.0F);
  EXPECT_EQ(static_cast<float>(Half(2051.0F)), 2052.0F);
  EXPECT_EQ(static_cast<float>(Half(0x1p-25F)), 0.0F);
  EXPECT_EQ(static_cast<float>(Half(65519.0F)), 65504.0F);
  EXPECT_EQ(static_cast<float>(Half(65520.0F)), INFINITY);
}

}  // namespace
}  // namespace inframe::test
