#include "timing.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>
#include <functional>
#include <numeric>
#include <random>
#include <set>
#include <vector>

namespace inframe::cli {
namespace {

constexpr std::size_t frames_in_flight = 3;
constexpr int most_frames_a_round = 30;
constexpr std::size_t most_rounds = 16;
constexpr double longest_round_ms = 300;
constexpr double measurement_ms = 900;

// Starts that many frames, one after another, and waits for the last.
using Round = std::function<void(int frames)>;

double median(std::span<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

double time_round(const Round& round, int frames) {
  const auto start = std::chrono::steady_clock::now();
  round(frames);
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

// Slow frames get shorter and fewer rounds. The first round sets up memory, so it counts only if it is the only one.
double time_a_frame(const Round& round, double estimate_ms) {
  const int frames = static_cast<int>(std::clamp<double>(longest_round_ms / estimate_ms, 1, most_frames_a_round));
  std::vector<double> times;
  while (std::reduce(times.begin(), times.end()) < measurement_ms && times.size() < most_rounds) {
    times.push_back(time_round(round, frames));
  }
  return median(std::span(times).subspan(times.size() > 1 ? 1 : 0)) / frames;
}

std::vector<Image> make_noise(std::span<const ImageFormat> formats) {
  std::mt19937 random(1);
  std::vector<Image> pictures;
  for (const ImageFormat& format : formats) {
    std::ranges::generate(pictures.emplace_back(format).samples().bytes(), [&] { return std::byte(random()); });
  }
  return pictures;
}

void stream_frames(FrameStream& stream, int frames, const std::function<void(int frame)>& submit,
                   const std::function<void(const Frame&)>& take) {
  for (int frame = 0; frame < frames; ++frame) {
    if (stream.in_flight() == frames_in_flight) take(stream.receive());
    submit(frame);
  }
  while (stream.in_flight() > 0) take(stream.receive());
}

}  // namespace

FrameTimes time_frames(ImagePipeline& pipeline, std::span<const ImageFormat> sources) {
  const std::vector<Image> noise = make_noise(sources);
  std::vector<ImageView> views;
  views.reserve(noise.size());
  for (const Image& picture : noise) views.push_back(picture.view());
  std::array<Image, frames_in_flight> results;
  for (Image& result : results) result = Image(pipeline.result_format(sources.front()));
  FrameStream stream = pipeline.stream(sources);

  // Each piece of lent memory is filled once: drawing a frame is the caller's time, not the stream's.
  std::set<const std::byte*> filled;
  const auto submit_borrowed = [&](int /*frame*/) {
    for (std::size_t picture = 0; picture < views.size(); ++picture) {
      const MutableImageView lent = stream.acquire(picture);
      if (filled.insert(lent.data).second) std::memcpy(lent.data, views[picture].data, lent.format.byte_size());
    }
    stream.submit();
  };
  const auto submit_own = [&](int frame) { stream.submit(views, results[frame % frames_in_flight].view()); };
  std::vector<double> device_times;
  const auto keep_time = [&](const Frame& frame) {
    if (frame.compute_milliseconds) device_times.push_back(*frame.compute_milliseconds);
  };
  const Round borrowed = [&](int frames) { stream_frames(stream, frames, submit_borrowed, keep_time); };
  const Round copied = [&](int frames) { stream_frames(stream, frames, submit_own, [](const Frame&) {}); };

  borrowed(1);  // This one compiles.
  // A frame's own time is free of the setting up that the first use of each slot brings.
  const double alone_ms = time_round(borrowed, 1);
  const double estimate_ms = device_times.empty() ? alone_ms : device_times.back();
  device_times.clear();
  FrameTimes times;
  times.streamed = time_a_frame(borrowed, estimate_ms);
  times.streamed_copy = time_a_frame(copied, estimate_ms);
  times.gpu = device_times.empty() ? times.streamed : median(device_times);
  return times;
}

double time_bus(Device& device, std::size_t upload_bytes, std::size_t download_bytes) {
  if (device.info().uses_host_memory) return 0;
  struct Transfer {
    Tensor from;
    Tensor to;
    Event done;
  };
  const auto allocate = [&](std::size_t bytes, Placement placement) {
    return device.allocate({DataType::uint8, {static_cast<std::int64_t>(bytes)}}, placement);
  };
  std::array<std::array<Transfer, 2>, frames_in_flight> slots;
  for (auto& [upload, download] : slots) {
    upload = {allocate(upload_bytes, Placement::staging), allocate(upload_bytes, Placement::device)};
    download = {allocate(download_bytes, Placement::device), allocate(download_bytes, Placement::staging)};
  }
  const Round round = [&](int frames) {
    for (int frame = 0; frame < frames; ++frame) {
      for (Transfer& transfer : slots[frame % frames_in_flight]) {
        transfer.done.wait();
        transfer.done = device.copy(transfer.from, transfer.to);
      }
    }
    for (const auto& slot : slots) {
      for (const Transfer& transfer : slot) transfer.done.wait();
    }
  };
  round(1);
  return time_a_frame(round, time_round(round, 1));
}

}  // namespace inframe::cli
