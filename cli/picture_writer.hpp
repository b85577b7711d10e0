#pragma once

#include <cstddef>
#include <filesystem>
#include <future>

#include "inframe/image.hpp"
#include "picture_format.hpp"
#include "picture_reader.hpp"
#include "row_queue.hpp"
#include "staged_file.hpp"

namespace inframe::cli {

/// Encodes a picture on another thread while its rows arrive. It keeps as much depth as the file's format can hold,
/// and flattens alpha onto white where there is no room for it. Unless finish() succeeds, it leaves no file.
class PictureWriter {
 public:
  /// Rows wait for the encoder in at most `queue_bytes`. Throws at once if the picture could not be written.
  PictureWriter(const std::filesystem::path& path, const PictureFormat& file_format, const ImageFormat& format,
                PictureMetadata metadata, std::size_t queue_bytes);
  ~PictureWriter();
  PictureWriter(const PictureWriter&) = delete;
  PictureWriter& operator=(const PictureWriter&) = delete;

  /// Takes the next rows, and waits only while the queue is full.
  void write(const ImageView& rows);
  /// Call it after the last row.
  void finish();

 private:
  void encode();

  StagedFile file_;
  PictureFormat file_format_;
  ImageFormat format_;
  PictureMetadata metadata_;
  RowQueue queue_;
  std::future<void> encoder_;
};

}  // namespace inframe::cli
