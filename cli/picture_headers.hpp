#pragma once

// What libvips does not tell of a file. Call these after it has accepted the header, and before it decodes pixels.

#include <array>
#include <optional>

#include "picture_library.hpp"

namespace inframe::cli {

/// How a TIFF holds luma and chroma.
struct YCbCrCoding {
  int samples = 3;                      ///< In a pixel, alpha included.
  std::array<double, 3> luma_weights;   ///< Of red, green and blue.
  std::array<double, 6> nominal_codes;  ///< For Y, Cb and Cr in turn: the code of zero, and the highest.
};

/// Empty unless the TIFF is YCbCr. It is empty for a JPEG inside a TIFF too, which its own decoder converts.
[[nodiscard]] std::optional<YCbCrCoding> tiff_ycbcr_coding(const vips::VSource& source);

/// 1 unless the PNG is animated.
[[nodiscard]] std::size_t png_frame_count(const vips::VSource& source);

}  // namespace inframe::cli
