#include <array>
#include <thread>

#include "runtime/fixtures.hpp"

namespace inframe::test {
namespace {

constexpr ErrorCode invalid = ErrorCode::invalid_argument;

class Sessions : public EachRuntime {
 protected:
  Model model = sum_model();
  std::string sum = model.outputs()[0].name;
  std::string positive = model.outputs()[1].name;
  Session session{model, options()};
  Bindings inputs{{"b", floats({10, 20, 30})}, {"a", floats({1, -2, 3})}};

  /// What is counted for copying that many bytes to or from the session's device.
  [[nodiscard]] std::size_t counted(std::size_t bytes) const {
    return session.device()->info().uses_host_memory ? 0 : bytes;
  }
};

INSTANTIATE_FOR_EACH_RUNTIME(Sessions);

TEST_P(Sessions, GiveHostOutputsByNameAndByPosition) {
  const Outputs outputs = session.run(inputs);
  ASSERT_EQ(outputs.size(), 2);
  EXPECT_TRUE(outputs.done().ready());
  EXPECT_EQ(numbers(outputs[0]), (Numbers{11, 18, 33}));
  EXPECT_EQ(numbers(outputs[positive]), (Numbers{1, 0, 3}));
  EXPECT_EQ(session.transfers().uploaded_bytes, counted(24));
  EXPECT_EQ(session.transfers().downloaded_bytes, counted(24));
  EXPECT_TRUE(throws([&] { (void)outputs[2]; }, invalid, {"2 outputs"}));
  EXPECT_TRUE(throws([&] { (void)outputs["total"]; }, invalid, {"'total'", sum, positive}));
}

TEST_P(Sessions, KeepEarlierOutputsThroughLaterRunsOfOtherSizes) {
  const Outputs first = session.run(inputs);
  const Outputs second = session.run({{"a", floats({5})}, {"b", floats({6})}});
  const Outputs third = session.run({{"a", floats({0, 0, 0})}, {"b", floats({7, 8, 9})}});
  EXPECT_EQ(numbers(first[0]), (Numbers{11, 18, 33}));
  EXPECT_EQ(numbers(second[0]), Numbers{11});
  EXPECT_EQ(numbers(third[0]), (Numbers{7, 8, 9}));
}

TEST_P(Sessions, RunOnEmptyTensors) {
  EXPECT_EQ(session.run({{"a", floats({})}, {"b", floats({})}})[0].shape(), Shape{0});
}

TEST_P(Sessions, AcceptAnotherSizeThanTheDeclaredOne) {
  Session fixed(sum_model({2}), options());
  EXPECT_EQ(numbers(fixed.run(inputs)[0]), (Numbers{11, 18, 33}));
  EXPECT_EQ(numbers(fixed.run({{"a", floats({1, 2})}, {"b", floats({3, 4})}})[0]), (Numbers{4, 6}));
}

TEST_P(Sessions, SayWhatWasDeclaredWhenAnotherSizeDoesNotFit) {
  Session fixed(sum_model({2}), options());
  const Bindings unequal{{"a", floats({1, 2, 3})}, {"b", floats({3, 4})}};
  EXPECT_TRUE(throws([&] { fixed.run(unequal); }, invalid, {"sum.onnx", "'a' is [3]", "declared as float32 [2]"}));
  EXPECT_TRUE(throws([&] { (void)fixed.run_async(unequal); }, invalid, {"declared as float32 [2]"}));
  EXPECT_EQ(numbers(fixed.run(inputs)[0]), (Numbers{11, 18, 33}));
}

TEST_P(Sessions, WriteBoundHostOutputs) {
  std::array<float, 3> mine{};
  const Bindings bound{{sum, Tensor::borrow(std::span<float>(mine), {3})}};
  const Outputs outputs = session.run(inputs, bound);
  EXPECT_EQ(mine, (std::array<float, 3>{11, 18, 33}));
  EXPECT_EQ(outputs[0].values<float>().data(), mine.data());
  EXPECT_EQ(numbers(outputs[1]), (Numbers{1, 0, 3}));

  mine = {};
  const Event done = session.run_async(inputs, bound).done();
  while (!done.ready()) std::this_thread::yield();
  EXPECT_EQ(mine, (std::array<float, 3>{11, 18, 33}));
}

TEST_P(Sessions, WriteBoundDeviceOutputsWithNoDownload) {
  const Tensor target = session.device()->allocate({DataType::float32, {3}}, Placement::device);
  const Outputs outputs = session.run(inputs, {{sum, target}});
  EXPECT_EQ(outputs[0].buffer(), target.buffer());
  EXPECT_EQ(numbers(to_host(target)), (Numbers{11, 18, 33}));
  EXPECT_EQ(session.transfers().downloaded_bytes, counted(12));
}

TEST_P(Sessions, RefuseABoundOutputOfTheWrongSize) {
  EXPECT_TRUE(throws([&] { session.run(inputs, {{sum, floats({0, 0})}}); }, invalid, {"[2]", "[3]"}));
}

TEST_P(Sessions, FeedOneAnotherOnADeviceWithNoCopy) {
  Session negate(unary_model("Neg"), session.device());
  const Outputs first = session.run_async(inputs);
  EXPECT_EQ(numbers(negate.run({{"x", first[0]}})[0]), (Numbers{-11, -18, -33}));
  EXPECT_EQ(session.transfers().downloaded_bytes, 0);
  EXPECT_EQ(negate.transfers().uploaded_bytes, 0);
  EXPECT_EQ(negate.transfers().downloaded_bytes, counted(12));
}

TEST_P(Sessions, FeedOtherRuntimesThroughACountedCopy) {
  const ToyRuntime other({.name = "other"});
  Session on_other(unary_model("Neg"), on({"other"}));
  const Tensor negated = on_other.run_async({{"x", session.run_async(inputs)[0]}})[0];
  EXPECT_EQ(on_other.transfers().downloaded_bytes, counted(12));
  EXPECT_EQ(on_other.transfers().uploaded_bytes, 12);

  const Outputs back = session.run_async({{"a", negated}, inputs[0]});
  EXPECT_EQ(session.transfers().downloaded_bytes, 12);
  EXPECT_EQ(numbers(to_host(back[0])), (Numbers{-1, 2, -3}));
}

TEST_P(Sessions, TakeTheirOwnHostOutputsAsInputs) {
  const Outputs first = session.run(inputs);
  EXPECT_EQ(numbers(session.run({{"a", first[0]}, {"b", first[1]}})[0]), (Numbers{12, 18, 36}));
}

TEST_P(Sessions, FinishTheirRunsAfterTheyAreGone) {
  const Outputs outputs = Session(unary_model("Neg"), options()).run_async({{"x", floats({1, 2})}});
  EXPECT_EQ(numbers(to_host(outputs[0])), (Numbers{-1, -2}));
}

TEST_P(Sessions, RunOneModelOnManyThreads) {
  const auto count_up = [&](float step) {
    Session own(model, options());
    Tensor total = floats({0, 1});
    for (int round = 0; round < 10; ++round) {
      const Bindings given{{"a", total}, {"b", floats({step, step})}};
      total = round % 3 == 0 ? own.run(given)[0] : own.run_async(given)[0];
    }
    return numbers(to_host(total));
  };
  std::vector<std::future<Numbers>> results(6);
  for (int i = 0; i < 6; ++i) results[i] = std::async(std::launch::async, count_up, i);
  for (int i = 0; i < 6; ++i) EXPECT_EQ(results[i].get(), (Numbers{10.0 * i, 10.0 * i + 1}));
}

TEST(Bindings, AreCheckedByNameTypeAndRank) {
  Session session(sum_model({2}), on({"cpu"}));
  const Tensor good = floats({1, 2});
  const auto refused = [&](const Bindings& inputs, std::initializer_list<std::string_view> parts) {
    return throws([&] { session.run(inputs); }, invalid, parts);
  };
  EXPECT_TRUE(refused({{"a", good}, {"c", good}}, {"sum.onnx", "no input 'c'", "'a', 'b'"}));
  EXPECT_TRUE(refused({{"a", good}}, {"'b'", "float32 [2]", "not given"}));
  EXPECT_TRUE(refused({{"a", good}, {"a", good}}, {"'a'", "twice"}));
  EXPECT_TRUE(refused({{"a", good}, {"b", Tensor()}}, {"'b'", "no memory"}));
  EXPECT_TRUE(refused({{"a", good}, {"b", Tensor(DataType::int64, {2})}}, {"'b'", "int64 [2]", "float32 [2]"}));
  EXPECT_TRUE(refused({{"a", good}, {"b", good.with_shape({1, 2})}}, {"'b'", "[1,2]", "float32 [2]"}));
}

TEST(Bindings, RefuseAnOutputThatOverlapsAnInput) {
  Session session(unary_model("Neg"), on({"cpu"}));
  const std::string y = session.model().outputs()[0].name;
  std::array<float, 4> memory{1, 2, 0, 0};
  const auto part = [&](std::size_t start) { return Tensor::borrow(std::span<float>(memory).subspan(start, 2), {2}); };
  EXPECT_TRUE(throws([&] { session.run({{"x", part(0)}}, {{y, part(1)}}); }, invalid, {y, "shares memory", "'x'"}));
  session.run({{"x", part(0)}}, {{y, part(2)}});
  EXPECT_EQ(memory, (std::array<float, 4>{1, 2, -1, -2}));
}

TEST(Bindings, RefuseAnOutputOnAnotherDevice) {
  const ToyRuntime toy;
  const Tensor foreign = to_device(floats({0}), *choose_device({}, {.runtimes = {"toy"}}).device);
  Session session(unary_model("Neg"), on({"cpu"}));
  const std::string y = session.model().outputs()[0].name;
  EXPECT_TRUE(throws([&] { session.run({{"x", floats({1})}}, {{y, foreign}}); }, invalid, {y, "another device"}));
}

}  // namespace
}  // namespace inframe::test
