#include "picture_headers.hpp"

#include <tiffio.h>

#include <algorithm>
#include <memory>
#include <string_view>

namespace inframe::cli {
namespace {

using Tiff = std::unique_ptr<TIFF, decltype(&TIFFClose)>;

Tiff open_tiff(const vips::VSource& source) {
  const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(TIFFOpenOptionsAlloc(),
                                                                                 TIFFOpenOptionsFree);
  const auto say_nothing = [](TIFF*, void*, const char*, const char*, va_list) { return 1; };
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), say_nothing, nullptr);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), say_nothing, nullptr);

  const auto read = [](thandle_t from, void* bytes, tmsize_t count) -> tmsize_t {
    return vips_source_read(static_cast<VipsSource*>(from), bytes, count);
  };
  const auto write = [](thandle_t, void*, tmsize_t) -> tmsize_t { return -1; };
  const auto seek = [](thandle_t from, toff_t offset, int whence) -> toff_t {
    return vips_source_seek(static_cast<VipsSource*>(from), static_cast<gint64>(offset), whence);
  };
  const auto close = [](thandle_t) { return 0; };
  const auto size = [](thandle_t from) -> toff_t { return vips_source_length(static_cast<VipsSource*>(from)); };
  if (vips_source_rewind(source.get_source()) != 0) throw vips::VError();
  // "O" leaves the tables of strips unread.
  Tiff tiff(TIFFClientOpenExt("", "rmO", source.get_source(), read, write, seek, close, size, nullptr, nullptr,
                              options.get()),
            TIFFClose);
  if (!tiff) throw vips::VError("its TIFF header cannot be read");
  return tiff;
}

template <class Value>
Value field(const Tiff& tiff, std::uint32_t tag) {
  Value value{};
  TIFFGetFieldDefaulted(tiff.get(), tag, &value);
  return value;
}

std::size_t big_endian(std::string_view bytes) {
  std::size_t value = 0;
  for (const char byte : bytes) value = value << 8 | static_cast<unsigned char>(byte);
  return value;
}

}  // namespace

std::optional<YCbCrCoding> tiff_ycbcr_coding(const vips::VSource& source) {
  const Tiff tiff = open_tiff(source);
  if (field<std::uint16_t>(tiff, TIFFTAG_PHOTOMETRIC) != PHOTOMETRIC_YCBCR ||
      field<std::uint16_t>(tiff, TIFFTAG_COMPRESSION) == COMPRESSION_JPEG) {
    return std::nullopt;
  }
  YCbCrCoding coding{.samples = field<std::uint16_t>(tiff, TIFFTAG_SAMPLESPERPIXEL)};
  std::copy_n(field<float*>(tiff, TIFFTAG_YCBCRCOEFFICIENTS), 3, coding.luma_weights.begin());
  std::copy_n(field<float*>(tiff, TIFFTAG_REFERENCEBLACKWHITE), 6, coding.nominal_codes.begin());
  return coding;
}

std::size_t png_frame_count(const vips::VSource& source) {
  constexpr std::size_t signature_size = 8;
  // A chunk is a length, a name, its data and a checksum. An animation's is before the pixels, and opens with the
  // count.
  constexpr std::size_t word = 4;
  for (std::size_t start = signature_size;;) {
    const unsigned char* bytes = vips_source_sniff(source.get_source(), start + 3 * word);
    if (bytes == nullptr) return 1;
    const std::string_view chunk(reinterpret_cast<const char*>(bytes) + start, 3 * word);
    const std::string_view name = chunk.substr(word, word);
    if (name == "IDAT") return 1;
    if (name == "acTL") return big_endian(chunk.substr(2 * word));
    start += 3 * word + big_endian(chunk.substr(0, word));
  }
}

}  // namespace inframe::cli
