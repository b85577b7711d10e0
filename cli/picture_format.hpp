#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>

#include "inframe/data_type.hpp"

namespace inframe::cli {

enum class Codec { png, jpeg, tiff, webp };

/// A kind of picture file, and what it can hold.
struct PictureFormat {
  Codec codec;
  std::string_view name;
  std::string_view loader;  ///< The libvips class that reads it.
  DataType deepest_type;
  bool holds_alpha;
  std::int64_t longest_side;
};

/// For messages.
inline constexpr std::string_view picture_format_names = "PNG, JPEG, TIFF or WebP";
inline constexpr std::string_view picture_extensions = ".png, .jpg, .tif or .webp";

[[nodiscard]] std::span<const PictureFormat> picture_formats();

/// The format that an extension such as ".JPG" stands for, or null.
[[nodiscard]] const PictureFormat* format_for(const std::filesystem::path& extension);

}  // namespace inframe::cli
