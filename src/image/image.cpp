#include "inframe/image.hpp"

#include <array>
#include <cstdlib>

#include "core/fail.hpp"
#include "image/checks.hpp"

namespace inframe {

std::string to_string(const ImageFormat& format) {
  constexpr std::array<std::string_view, 4> names{"grey", "grey+alpha", "RGB", "RGBA"};
  const std::string channels = format.channels >= 1 && format.channels <= 4
                                   ? std::string(names.at(format.channels - 1))
                                   : fmt::format("{}-channel", format.channels);
  return fmt::format("{}x{} {} {}", format.width, format.height, channels, to_string(format.type));
}

Image::Image(const ImageFormat& format) {
  image::check_format(format, "the picture");
  samples_ = Tensor(format.type, {format.height, format.width, format.channels});
  view_ = {format, samples_.bytes().data()};
}

namespace image {

void check_format(const ImageFormat& format, std::string_view what) {
  const auto refuse = [&](std::string_view expected) {
    fail(ErrorCode::invalid_argument, "{} is {}, but must have {}", what, to_string(format), expected);
  };
  if (std::min(format.width, format.height) < 1 || std::max(format.width, format.height) > longest_image_side) {
    refuse(fmt::format("sides of 1 to {} pixels", longest_image_side));
  }
  if (format.channels < 1 || format.channels > 4) refuse("1 to 4 channels");
  switch (format.type) {
    case DataType::uint8:
    case DataType::uint16:
    case DataType::float16:
    case DataType::float32: return;
    default: refuse("uint8, uint16, float16 or float32 samples");
  }
}

void check_view(const ImageView& view, const ImageFormat& expected, std::string_view what) {
  if (view.format != expected) {
    fail(ErrorCode::invalid_argument, "{} is {}, but must be {}", what, to_string(view.format), to_string(expected));
  }
  if (view.data == nullptr) fail(ErrorCode::invalid_argument, "{} has no memory", what);
  if (std::cmp_less(std::abs(view.stride()), expected.row_bytes())) {
    fail(ErrorCode::invalid_argument, "{} has a row stride of {} bytes, but its rows are {} bytes long", what,
         view.stride(), expected.row_bytes());
  }
}

}  // namespace image
}  // namespace inframe
