#pragma once

// The measurements of `inframe bench`, in milliseconds a frame.

#include <cstddef>
#include <span>

#include "inframe/image_pipeline.hpp"

namespace inframe::cli {

struct FrameTimes {
  double gpu = 0;            ///< The device's time in the models and conversions.
  double streamed = 0;       ///< Host to host, in frames borrowed from the stream.
  double streamed_copy = 0;  ///< Host to host, in ordinary memory.
};

/// Streams seeded noise, three frames in flight, and gives medians.
[[nodiscard]] FrameTimes time_frames(ImagePipeline& pipeline, std::span<const ImageFormat> sources);

/// Uploads and downloads at once, with nothing computed. 0 on a device that needs neither.
[[nodiscard]] double time_bus(Device& device, std::size_t upload_bytes, std::size_t download_bytes);

}  // namespace inframe::cli
