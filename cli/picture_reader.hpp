#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

#include "inframe/image.hpp"
#include "picture_library.hpp"

namespace inframe::cli {

/// What a result inherits from its source.
struct PictureMetadata {
  std::string icc_profile;
  double horizontal_resolution = 1;  ///< Pixels a millimetre.
  double vertical_resolution = 1;
};

/// Decodes a picture file from the top down: upright, as grey or RGB, at its own depth and with its alpha.
/// Only interlaced, progressive, rotated and WebP files are held whole. Use it on the thread that made it.
class PictureReader {
 public:
  /// "-" is standard input.
  explicit PictureReader(std::filesystem::path path);

  [[nodiscard]] const ImageFormat& format() const { return format_; }
  [[nodiscard]] PictureMetadata metadata() const;
  /// The pages or animation frames in the file. Only the first is read.
  [[nodiscard]] int pages() const;

  /// Decodes the first rows now, as many as fit in `bytes`, so that the pipeline need not wait for them.
  void read_ahead(std::size_t bytes);
  /// Valid while the reader lives.
  [[nodiscard]] RowSource rows();

 private:
  void open();
  void read(std::int64_t first_row, const MutableImageView& rows);
  void decode(std::int64_t first_row, const MutableImageView& rows);
  [[noreturn]] void refuse(const std::string& reason) const;

  std::filesystem::path path_;
  vips::VImage image_;
  vips::VRegion region_{nullptr};
  ImageFormat format_;
  Image ahead_;
  std::int64_t decoded_rows_ = 0;
};

}  // namespace inframe::cli
