#include "picture_writer.hpp"

#include <algorithm>

#include "failure.hpp"

namespace inframe::cli {
namespace {

using vips::VImage;

// On photographs, Paeth at level 4 is within 1% of the size of adaptive filters at level 6, in under half the time.
// Below level 4 zlib changes its algorithm, and files grow by up to a half.
constexpr int png_compression = 4;
constexpr int jpeg_quality = 95;
constexpr int webp_effort = 1;
// Offsets in a plain TIFF have 32 bits, and compression may make a picture a little larger.
constexpr std::size_t largest_plain_tiff = std::size_t{3} << 30;

int take_rows(VipsRegion* region, void* /*sequence*/, void* queue, void* format, gboolean* /*stop*/) {
  const VipsRect& area = region->valid;
  MutableImageView rows{*static_cast<const ImageFormat*>(format),
                        reinterpret_cast<std::byte*>(VIPS_REGION_ADDR(region, 0, area.top)),
                        static_cast<std::ptrdiff_t>(VIPS_REGION_LSKIP(region))};
  rows.format.height = area.height;
  return static_cast<RowQueue*>(queue)->pop(rows) ? 0 : -1;
}

// An image that takes its rows from the queue as libvips asks for them: whole, in order and once each.
VImage image_from(RowQueue& queue, ImageFormat& format, const PictureMetadata& metadata) {
  VImage image(vips_image_new());
  vips_image_init_fields(image.get_image(), static_cast<int>(format.width), static_cast<int>(format.height),
                         format.channels, band_format(format.type), VIPS_CODING_NONE, interpretation(format),
                         metadata.horizontal_resolution, metadata.vertical_resolution);
  if (!metadata.icc_profile.empty()) {
    vips_image_set_blob_copy(image.get_image(), VIPS_META_ICC_NAME, metadata.icc_profile.data(),
                             metadata.icc_profile.size());
  }
  if (vips_image_pipelinev(image.get_image(), VIPS_DEMAND_STYLE_THINSTRIP, nullptr) != 0 ||
      vips_image_generate(image.get_image(), nullptr, take_rows, nullptr, &queue, &format) != 0) {
    throw vips::VError();
  }
  return image.sequential(VImage::option()->set("tile_height", strip_rows));
}

double white(DataType type) {
  if (type == DataType::uint8) return 255;
  return type == DataType::uint16 ? 65535 : 1;
}

VImage fit_to_file(VImage image, ImageFormat format, const PictureFormat& file) {
  if (size_of(format.type) > size_of(file.deepest_type)) {
    // A cast clamps and truncates; the half makes it round.
    image = image.linear(white(file.deepest_type) / white(format.type), 0.5).cast(band_format(file.deepest_type));
    format.type = file.deepest_type;
    image = image.copy(VImage::option()->set("interpretation", interpretation(format)));
  }
  if (format.has_alpha() && !file.holds_alpha) {
    image = image.flatten(VImage::option()->set("background", std::vector{white(format.type)}));
  }
  return image;
}

void save(const VImage& image, Codec codec, const vips::VTarget& target) {
  vips::VOption* options = VImage::option()->set("keep", VIPS_FOREIGN_KEEP_ICC);
  switch (codec) {
    case Codec::png:
      return image.pngsave_target(
          target, options->set("filter", VIPS_FOREIGN_PNG_FILTER_PAETH)->set("compression", png_compression));
    case Codec::jpeg: return image.jpegsave_target(target, options->set("Q", jpeg_quality));
    case Codec::tiff:
      return image.tiffsave_target(
          target, options->set("compression", VIPS_FOREIGN_TIFF_COMPRESSION_DEFLATE)
                      ->set("predictor", image.format() == VIPS_FORMAT_FLOAT ? VIPS_FOREIGN_TIFF_PREDICTOR_FLOAT
                                                                             : VIPS_FOREIGN_TIFF_PREDICTOR_HORIZONTAL)
                      ->set("bigtiff", VIPS_IMAGE_SIZEOF_IMAGE(image.get_image()) > largest_plain_tiff));
    case Codec::webp: return image.webpsave_target(target, options->set("lossless", true)->set("effort", webp_effort));
  }
}

}  // namespace

PictureWriter::PictureWriter(const std::filesystem::path& path, const PictureFormat& file_format,
                             const ImageFormat& format, PictureMetadata metadata, std::size_t queue_bytes)
    : file_(path),
      file_format_(file_format),
      format_(format),
      metadata_(std::move(metadata)),
      queue_(format, queue_bytes) {
  if (std::max(format.width, format.height) > file_format.longest_side) {
    fail("cannot write {}: the result is {}x{}, and {} holds at most {} pixels a side", path.string(), format.width,
         format.height, file_format.name, file_format.longest_side);
  }
  encoder_ = std::async(std::launch::async, [this] {
    try {
      encode();
    } catch (...) {
      queue_.abandon();
      throw;
    }
  });
}

PictureWriter::~PictureWriter() { queue_.abandon(); }

void PictureWriter::write(const ImageView& rows) {
  if (!queue_.push(rows)) encoder_.get();
}

void PictureWriter::finish() {
  encoder_.get();
  file_.commit();
}

void PictureWriter::encode() {
  try {
    const VImage image = fit_to_file(image_from(queue_, format_, metadata_), format_, file_format_);
    save(image, file_format_.codec, vips::VTarget::new_to_file(library_name(file_.temporary_path()).c_str()));
  } catch (const vips::VError& error) {
    fail("cannot write {}: {}", file_.destination().string(), take_reason(error));
  }
}

}  // namespace inframe::cli
