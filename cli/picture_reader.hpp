#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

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
  /// What was left out or patched over, in the rows read so far.
  [[nodiscard]] std::vector<std::string> warnings() const;

  /// Decodes the first rows now, as many as fit in `bytes`, so that the pipeline need not wait for them.
  void read_ahead(std::size_t bytes);
  /// Valid while the reader lives.
  [[nodiscard]] RowSource rows();

 private:
  void open();
  void read(std::int64_t first_row, const MutableImageView& rows);
  void decode(std::int64_t first_row, const MutableImageView& rows);
  void decode_strips(std::int64_t first_row, const MutableImageView& rows);
  /// Whether the failure was only the first flaw of a JPEG, which is then to be read again, leniently.
  [[nodiscard]] bool forgive(const vips::VError& error);
  [[nodiscard]] bool restartable() const;
  [[nodiscard]] std::string name() const;
  [[noreturn]] void refuse(const std::string& reason) const;

  std::filesystem::path path_;
  vips::VImage image_;
  vips::VRegion region_{nullptr};
  ImageFormat format_;
  Image ahead_;
  std::int64_t decoded_rows_ = 0;
  std::size_t pages_ = 1;
  bool strict_ = false;  ///< Whether the decoder stops at a flaw that it could patch over.
  std::optional<std::string> flaw_;
};

}  // namespace inframe::cli
