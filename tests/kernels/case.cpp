#include "kernels/case.hpp"

#include <algorithm>
#include <numeric>

#include "support/support.hpp"

namespace inframe::test {

Case::Case(const std::string& seed, bool large) : large_(large) {
  std::seed_seq sequence(seed.begin(), seed.end());
  random_.seed(sequence);
}

std::int64_t Case::between(std::int64_t least, std::int64_t most) {
  return std::uniform_int_distribution(least, most)(random_);
}

Integers Case::several(std::size_t count, std::int64_t least, std::int64_t most) {
  Integers values(count);
  for (std::int64_t& value : values) value = between(least, most);
  return values;
}

std::int64_t Case::channels() {
  return large_ ? one_of({1, 2, 3, 4, 5, 8, 9, 12, 16, 20, 32, 33, 48, 64, 80, 112, 128, 160})
                : one_of({1, 3, 4, 5, 8, 16, 20});
}

Shape Case::shape(std::size_t rank) {
  Shape sizes = several(rank, 2, 5);
  if (rank > 0) sizes[between(0, std::ssize(sizes) - 1)] = side();
  return sizes;
}

Integers Case::permutation(std::size_t rank) {
  Integers axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  std::ranges::shuffle(axes, random_);
  return axes;
}

std::string Case::input(const Shape& shape, const Values& values) {
  return input(random_tensor(random_, values.type, shape, values.low, values.high));
}

std::string Case::input(const Tensor& tensor) {
  const std::string name = "input_" + std::to_string(inputs_.size());
  inputs_.push_back({name, tensor});
  return builder_.input(name, tensor.type(), tensor.shape());
}

std::string Case::constant(const Shape& shape, const Values& values) {
  return constant(random_tensor(random_, values.type, shape, values.low, values.high));
}

std::string Case::node(const std::string& op_type, const Names& inputs, const Attributes& attributes) {
  return builder_.node(op_type, inputs, attributes);
}

Names Case::node(const std::string& op_type, const Names& inputs, const Attributes& attributes, std::size_t outputs) {
  return builder_.node(op_type, inputs, attributes, outputs);
}

}  // namespace inframe::test
