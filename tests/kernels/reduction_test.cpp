// Reductions, and the normalisations that are built on them.

#include "kernels/harness.hpp"
#include "kernels/layers.hpp"

namespace inframe::test {
namespace {

class Reduce : public testing::TestWithParam<std::string> {
 protected:
  /// Such that sums do not cancel, logarithms exist and long products stay finite.
  static Values values() {
    if (GetParam() == "Prod") return {0.97, 1.03};
    return GetParam() == "LogSum" ? Values{0.5, 2} : Values{-0.5, 1};
  }
};

INSTANTIATE_TEST_SUITE_P(, Reduce,
                         testing::Values("Sum", "Mean", "Max", "Min", "Prod", "L1", "L2", "SumSquare", "LogSum",
                                         "LogSumExp"),
                         [](const auto& run) { return run.param; });

TEST_P(Reduce, SomeAxes) {
  check([](Case& c) {
    Integers axes = c.permutation(4);
    axes.resize(c.between(1, 3));
    axes[0] -= 4;
    c.output(c.node("Reduce" + GetParam(), {c.input(c.shape(4), values()), c.integers(axes)},
                    {{"keepdims", c.between(0, 1)}}));
  });
}

TEST(Reduction, OfEverythingInALongTensor) {
  for (const std::string op : {"ReduceSum", "ReduceMax"}) {
    check(op, [&](Case& c) { c.output(c.node(op, {c.input({3, c.side(), 1031}, {-0.5, 1})})); });
  }
}

TEST(Reduction, OfNegativeNumbersAlone) {
  check([](Case& c) { c.output(c.node("ReduceMax", {c.input({1, 5, c.side(), 3}, {-9, -1}), c.integers({1})})); });
}

TEST(Reduction, OfIntegersIsExact) {
  for (const DataType type : {DataType::int32, DataType::int64}) {
    check(std::string(to_string(type)), [&](Case& c) {
      const std::string x = c.input({c.side(), 7}, {-1e8, 1e8, type});
      for (const char* op : {"ReduceSum", "ReduceMin"}) c.output(c.node(op, {x, c.integers({1})}), type);
    });
  }
}

TEST(Softmax, AlongAnyAxis) {
  for (const std::string op : {"Softmax", "LogSoftmax"}) {
    check(op, [&](Case& c) { c.output(c.node(op, {c.input(c.shape(4), {-4, 4})}, {{"axis", c.between(-4, 3)}})); });
  }
}

TEST(Softmax, OfALongRowOfLargeNumbers) {
  check([](Case& c) { c.output(c.node("Softmax", {c.input({2, 1000 + c.side()}, {190, 200})})); });
}

TEST(Softmax, FlattensUnderOldOpsets) {
  check([](Case& c) {
    c.use_opset(11);
    c.output(c.node("Softmax", {c.input(c.shape(4))}, {{"axis", c.between(1, 2)}}));
  });
}

TEST(InstanceNormalization, OfAnyRank) {
  for (const std::size_t rank : {3, 4, 5}) {
    check(std::to_string(rank), [&](Case& c) {
      Shape shape = c.shape(rank);
      shape[1] = c.channels();
      c.output(c.node("InstanceNormalization", {c.input(shape), c.constant({shape[1]}), c.constant({shape[1]})},
                      {{"epsilon", 1e-2F}}));
    });
  }
}

TEST(InstanceNormalization, KeepsASmallVarianceAroundALargeMean) {
  check([](Case& c) {
    const Shape shape{1, 5, 20 + c.side(), 20 + c.side()};
    c.output(instance_norm(c, {c.input(shape, {49, 51}), shape[1], shape[2], shape[3]}).name);
  });
}

TEST(BatchNormalization, UsesItsStoredStatistics) {
  check([](Case& c) { c.output(batch_norm(c, input_map(c, c.channels())).name); });
}

TEST(LayerNormalization, OverTheLastAxes) {
  check([](Case& c) {
    const Shape shape{2, c.side(), 3, c.side()};
    const std::int64_t axis = c.between(1, 3);
    const Shape normalized(shape.begin() + axis, shape.end());
    c.output(c.node("LayerNormalization", {c.input(shape), c.constant(normalized), c.constant(normalized)},
                    {{"axis", axis}}));
  });
}

TEST(GroupNormalization, OverGroupsOfChannels) {
  check([](Case& c) {
    c.use_opset(21);
    c.output(c.node("GroupNormalization", {c.input({2, 12, c.side(), c.side()}), c.constant({12}), c.constant({12})},
                    {{"num_groups", c.one_of({2, 3, 6})}}));
  });
}

}  // namespace
}  // namespace inframe::test
