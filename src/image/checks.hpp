#pragma once

// Each throws invalid_argument, calling the picture `what`.

#include <string_view>

#include "inframe/image.hpp"

namespace inframe::image {

void check_format(const ImageFormat& format, std::string_view what);
void check_view(const ImageView& view, const ImageFormat& expected, std::string_view what);
/// Refuses views that share a byte. Rectangles that lie side by side in one picture share none.
void check_apart(const ImageView& source, const ImageView& result);

}  // namespace inframe::image
