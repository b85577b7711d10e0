#include "picture_reader.hpp"

#include <algorithm>
#include <cstring>

#include "failure.hpp"
#include "picture_format.hpp"
#include "row_queue.hpp"
#include "staged_file.hpp"

namespace inframe::cli {
namespace {

using vips::VImage;

vips::VSource open_source(const std::filesystem::path& path) {
  if (is_pipe(path)) return vips::VSource::new_from_descriptor(0);
  std::error_code error;
  if (!std::filesystem::exists(std::filesystem::status(path, error))) fail("{}", error.message());
  return vips::VSource::new_from_file(library_name(path).c_str());
}

VImage load(const vips::VSource& source) {
  if (vips_foreign_find_load_source(source.get_source()) == nullptr) {
    vips_error_clear();
    fail("it is not a {} picture, or it is cut short", picture_format_names);
  }
  return VImage::new_from_source(
      source, "", VImage::option()->set("access", VIPS_ACCESS_SEQUENTIAL)->set("fail_on", VIPS_FAIL_ON_ERROR));
}

VImage upright(const VImage& image) {
  return vips_image_get_orientation(image.get_image()) == 1 ? image : image.copy_memory().autorot();
}

VImage as_grey_or_rgb(const VImage& image) {
  switch (image.interpretation()) {
    case VIPS_INTERPRETATION_CMYK:
      return image.icc_transform("srgb", VImage::option()
                                             ->set("embedded", true)
                                             ->set("input_profile", "cmyk")
                                             ->set("depth", image.format() == VIPS_FORMAT_UCHAR ? 8 : 16));
    case VIPS_INTERPRETATION_LABQ: return image.colourspace(VIPS_INTERPRETATION_sRGB);
    case VIPS_INTERPRETATION_LAB:
    case VIPS_INTERPRETATION_LABS:
    case VIPS_INTERPRETATION_XYZ: return image.colourspace(VIPS_INTERPRETATION_RGB16);
    default: return image;
  }
}

ImageFormat format_of(const VImage& image) {
  if (image.bands() > 4) fail("it has {} channels, and a picture has at most 4", image.bands());
  if (std::max(image.width(), image.height()) > longest_image_side) {
    fail("it is {}x{}, and the limit is {} pixels a side", image.width(), image.height(), longest_image_side);
  }
  for (const DataType type : {DataType::uint8, DataType::uint16, DataType::float32}) {
    if (band_format(type) == image.format()) return {image.width(), image.height(), image.bands(), type};
  }
  fail("its samples are of type {}, not unsigned 8 or 16 bits or float",
       vips_enum_nick(VIPS_TYPE_BAND_FORMAT, image.format()));
}

std::string damage(const vips::VError& error) {
  return fmt::format("it is damaged or cut short ({})", take_reason(error));
}

}  // namespace

PictureReader::PictureReader(std::filesystem::path path) : path_(std::move(path)) { open(); }

PictureMetadata PictureReader::metadata() const {
  PictureMetadata metadata{.horizontal_resolution = image_.xres(), .vertical_resolution = image_.yres()};
  if (image_.get_typeof(VIPS_META_ICC_NAME) != 0) {
    std::size_t size = 0;
    const void* profile = image_.get_blob(VIPS_META_ICC_NAME, &size);
    metadata.icc_profile.assign(static_cast<const char*>(profile), size);
  }
  return metadata;
}

int PictureReader::pages() const { return vips_image_get_n_pages(image_.get_image()); }

void PictureReader::read_ahead(std::size_t bytes) {
  ahead_ = Image(first_rows(format_, bytes));
  decode(0, ahead_.view());
}

RowSource PictureReader::rows() {
  return {.format = format_,
          .read = [this](std::int64_t first_row, const MutableImageView& rows) { read(first_row, rows); },
          .restartable = !is_pipe(path_) && std::filesystem::is_regular_file(path_)};
}

void PictureReader::open() {
  vips::VSource source(nullptr);
  try {
    source = open_source(path_);
    image_ = as_grey_or_rgb(upright(load(source)));
    format_ = format_of(image_);
    region_ = image_.region();
    decoded_rows_ = 0;
  } catch (const vips::VError& error) {
    refuse(source.is_null() ? take_reason(error) : damage(error));
  } catch (const std::runtime_error& error) {
    refuse(error.what());
  }
}

void PictureReader::read(std::int64_t first_row, const MutableImageView& rows) {
  const std::int64_t ready = std::clamp<std::int64_t>(ahead_.format().height - first_row, 0, rows.format.height);
  if (ready > 0) std::memcpy(rows.data, ahead_.view().row(first_row), ready * format_.row_bytes());
  if (ready < rows.format.height) {
    decode(first_row + ready, rows.crop(0, ready, format_.width, rows.format.height - ready));
  }
}

void PictureReader::decode(std::int64_t first_row, const MutableImageView& rows) {
  if (first_row < decoded_rows_) open();
  try {
    for (std::int64_t row = 0; row < rows.format.height; ++row) {
      const int y = static_cast<int>(first_row + row);
      if (row % strip_rows == 0) {
        region_.prepare(0, y, image_.width(),
                        static_cast<int>(std::min<std::int64_t>(strip_rows, rows.format.height - row)));
      }
      std::memcpy(rows.row(row), region_.addr(0, y), format_.row_bytes());
    }
  } catch (const vips::VError& error) {
    refuse(damage(error));
  }
  decoded_rows_ = first_row + rows.format.height;
}

void PictureReader::refuse(const std::string& reason) const {
  fail("cannot read {}: {}", is_pipe(path_) ? "standard input" : path_.string(), reason);
}

}  // namespace inframe::cli
