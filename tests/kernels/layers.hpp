#pragma once

// The layers of image networks, with their shapes kept track of. Each keeps values near -1..1.

#include <string>

#include "kernels/case.hpp"

namespace inframe::test {

/// An NCHW float32 value.
struct Map {
  std::string name;
  std::int64_t channels = 0;
  std::int64_t height = 0;
  std::int64_t width = 0;

  /// Another value of the same shape.
  [[nodiscard]] Map renamed(std::string other) const { return {std::move(other), channels, height, width}; }
};

/// Weights that keep the variance of a sum of `terms` products.
Values weights_for(std::int64_t terms);

/// An input whose sides are multiples of `multiple`.
Map input_map(Case& c, std::int64_t channels, std::int64_t multiple = 1);

/// With a bias. It is padded to keep the size, unless `padded` is false.
Map conv(Case& c, const Map& x, std::int64_t channels, std::int64_t kernel = 3, std::int64_t stride = 1,
         bool padded = true);
Map depthwise(Case& c, const Map& x);
/// Doubles the size.
Map transposed_conv(Case& c, const Map& x, std::int64_t channels);
/// One of Relu, LeakyRelu, PRelu, Clip, Sigmoid, Tanh, HardSwish, Gelu and SiLU.
Map activate(Case& c, const Map& x, const std::string& kind);
Map activate(Case& c, const Map& x);
Map combine(Case& c, const std::string& op_type, const Map& a, const Map& b);
Map concat(Case& c, const Map& a, const Map& b);
Map pad(Case& c, const Map& x, const std::string& mode, std::int64_t amount);
/// Halves the size, rounding down.
Map pool(Case& c, const Map& x, const std::string& op_type);
Map upsample(Case& c, const Map& x, const std::string& mode, std::int64_t factor = 2);
Map pixel_shuffle(Case& c, const Map& x, const std::string& mode, std::int64_t block);
Map instance_norm(Case& c, const Map& x);
Map batch_norm(Case& c, const Map& x);
/// Scales each channel by a gate computed from the channels' means.
Map squeeze_and_excite(Case& c, const Map& x);

}  // namespace inframe::test
