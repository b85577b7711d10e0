#pragma once

#include <memory>
#include <optional>
#include <span>

#include "generation/sampling.hpp"
#include "generation/signature.hpp"
#include "inframe/error.hpp"

namespace inframe::vulkan {
class VulkanDevice;
}

namespace inframe::generation {

struct DecoderSetup {
  Model model;
  Signature signature;
  Precision precision = Precision::automatic;
  RuntimeSettings settings;
  std::int64_t context_length = 0;
  std::int64_t prompt_chunk = 0;
  std::int64_t vocabulary = 0;  ///< The tokenizer's. A model may have more scores, which are never drawn.
  bool may_await = true;        ///< As in CompileOptions, for the step that draws.
};

/// A dispatch gave up waiting. A decoder without `may_await` has no such fault.
struct Stall : Error {
  explicit Stall(const Error& error) : Error(error) {}
};

/// Runs a language model on one device, and keeps its cache. A token of -1 says that the scores allowed none.
class Decoder {
 public:
  virtual ~Decoder() = default;

  /// Gives up what it was doing, to draw up to `count` tokens after these. They fit the context together.
  virtual void start(std::span<const std::int64_t> prompt, std::size_t count, const Sampling& sampling) = 0;
  /// Waits for the next token.
  [[nodiscard]] virtual std::int64_t next() = 0;
  /// The next token, if it has been drawn.
  [[nodiscard]] virtual std::optional<std::int64_t> poll() = 0;
  /// Starts about so much work, unless earlier work is still running.
  virtual void spend(double milliseconds) = 0;
};

/// The cache is written in place, and tokens are drawn on the device. Throws unsupported if the model allows neither.
[[nodiscard]] std::unique_ptr<Decoder> make_vulkan_decoder(std::shared_ptr<vulkan::VulkanDevice> device,
                                                           const DecoderSetup& setup);
/// For any runtime: the cache grows with each run, and tokens are drawn on the host.
[[nodiscard]] std::unique_ptr<Decoder> make_session_decoder(std::shared_ptr<Device> device, const DecoderSetup& setup);

}  // namespace inframe::generation
