#include "inframe/generator.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "core/hidden.hpp"
#include "generation/step_graph.hpp"
#include "generation/text_stream.hpp"
#include "model/model_data.hpp"
#include "runtime/chooser.hpp"
#include "vulkan/vulkan_device.hpp"

namespace inframe {
namespace generation {
namespace {

constexpr std::int64_t usual_context_length = 2048;

DecoderSetup setup_for(const Model& model, const Tokenizer& tokenizer, const GeneratorOptions& options) {
  if (!has_graph(model) || data_of(model).baked) {
    fail(ErrorCode::invalid_argument, "{} is baked, and a generator needs the ONNX file", model.name());
  }
  if (options.context_length == 1 || options.context_length > limits::context_tokens) {
    fail(ErrorCode::invalid_argument, "a context has 2 to {} tokens, not {}", limits::context_tokens,
         options.context_length);
  }
  DecoderSetup setup{.model = model,
                     .signature = signature_of(model),
                     .precision = options.precision,
                     .settings = options.device.settings,
                     .context_length = static_cast<std::int64_t>(options.context_length),
                     .vocabulary = static_cast<std::int64_t>(tokenizer.vocabulary_size())};
  find_depths(setup);
  const ModelLimits own = limits_of(setup);
  if (own.positions != 0 && setup.context_length > own.positions) {
    fail(ErrorCode::invalid_argument, "{} has {} positions, so its context cannot have {} tokens", model.name(),
         own.positions, setup.context_length);
  }
  if (setup.context_length == 0) {
    setup.context_length = own.positions > 1 ? std::min(own.positions, usual_context_length) : usual_context_length;
  }
  if (own.tokens != 0) setup.vocabulary = std::min(setup.vocabulary, own.tokens);
  setup.prompt_chunk = static_cast<std::int64_t>(std::min<std::size_t>(options.prompt_chunk, setup.context_length));
  return setup;
}

}  // namespace
}  // namespace generation

class INFRAME_HIDDEN Generator::State final : private DeviceUser {
 public:
  State(const Model& model, Tokenizer tokenizer, const GeneratorOptions& options)
      : tokenizer_(std::move(tokenizer)),
        warn_(options.warn),
        setup_(generation::setup_for(model, tokenizer_, options)),
        chooser_({&setup_.model, 1}, options.device, Chooser::Ports::unknown),
        text_(tokenizer_, {}) {
    chooser_.settle(*this);
    tokens_.reserve(setup_.context_length);
  }

  [[nodiscard]] std::vector<std::int64_t> encode(std::string_view prompt) const {
    return tokenizer_.encode(prompt, {.truncate = false, .pad = false}).ids;
  }

  void start(std::span<const std::int64_t> prompt, const GenerateOptions& options) {
    require_prompt(prompt);
    const generation::Sampling sampling(options);
    text_ = generation::TextStream(tokenizer_, prompt);
    sampling_ = sampling;
    stop_tokens_ = options.stop_tokens;
    const std::vector copy(prompt.begin(), prompt.end());  // It may be a view of the last text's.
    tokens_.assign(copy.begin(), copy.end());
    prompt_length_ = copy.size();
    const std::size_t room = context_length() - prompt_length_;
    end_ = prompt_length_ + std::min(options.max_tokens, room);
    reason_at_end_ = options.max_tokens <= room ? FinishReason::max_tokens : FinishReason::context_full;
    reason_ = end_ == prompt_length_ ? reason_at_end_ : FinishReason::none;
    is_started_ = false;
    if (reason_ == FinishReason::none) recovering([] {});
  }

  std::string next() {
    std::string text;
    if (reason_ == FinishReason::none) recovering([&] { text = take(decoder_->next()); });
    return text;
  }

  std::string advance(double budget) {
    const bool is_positive = budget > 0;
    if (!is_positive) fail(ErrorCode::invalid_argument, "the budget must be above 0 milliseconds, not {}", budget);
    std::string text;
    if (reason_ != FinishReason::none) return text;
    recovering([&] {
      while (reason_ == FinishReason::none) {
        const std::optional<std::int64_t> token = decoder_->poll();
        if (!token) return decoder_->spend(budget);
        text += take(*token);
      }
    });
    return text;
  }

  void stop() {
    if (reason_ == FinishReason::none) reason_ = FinishReason::stopped;
  }

  [[nodiscard]] FinishReason reason() const { return reason_; }
  [[nodiscard]] std::span<const std::int64_t> tokens() const { return std::span(tokens_).subspan(prompt_length_); }
  [[nodiscard]] std::size_t prompt_length() const { return prompt_length_; }
  [[nodiscard]] std::size_t context_length() const { return static_cast<std::size_t>(setup_.context_length); }
  [[nodiscard]] const Choice& choice() const { return chooser_.choice(); }
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  void move_to(const std::shared_ptr<Device>& device, const std::shared_ptr<Device>& /*preparer*/) override {
    const auto on_vulkan = std::dynamic_pointer_cast<vulkan::VulkanDevice>(device);
    decoder_ = on_vulkan ? generation::make_vulkan_decoder(on_vulkan, setup_)
                         : generation::make_session_decoder(device, setup_);
    is_started_ = false;
  }

  void warn(const std::string& warning) override {
    warnings_.push_back(warning);
    if (warn_) warn_(warning);
  }

  void require_prompt(std::span<const std::int64_t> prompt) const {
    if (prompt.empty()) fail(ErrorCode::invalid_argument, "the prompt has no tokens");
    if (prompt.size() >= context_length()) {
      fail(ErrorCode::invalid_argument,
           "the prompt has {} tokens, and the context's length is {}, which must hold the continuation too",
           prompt.size(), context_length());
    }
    for (const std::int64_t token : prompt) {
      if (token >= 0 && token < setup_.vocabulary) continue;
      fail(ErrorCode::invalid_argument, "the prompt has the token {}, but {} and its tokenizer share only {}", token,
           setup_.model.name(), setup_.vocabulary);
    }
  }

  /// Does it on a decoder that is at work on the text, and again after a fault that can be got over. Any other ends the
  /// text.
  template <class Action>
  void recovering(const Action& action) {
    try {
      for (;;) {
        try {
          if (!decoder_) chooser_.settle(*this);
          if (!is_started_) decoder_->start(tokens_, end_ - tokens_.size(), sampling_);
          is_started_ = true;
          return action();
        } catch (const generation::Stall& stall) {
          setup_.may_await = false;
          decoder_.reset();
          warn(formatted("went on with barriers between its dispatches: {}", stall.what()));
        } catch (const Error& error) {
          recover(error);
        }
      }
    } catch (...) {
      stop();
      throw;
    }
  }

  void recover(const Error& error) {
    if (error.code() != ErrorCode::overflow || setup_.precision != Precision::automatic) {
      return chooser_.recover(error, *this);
    }
    setup_.precision = Precision::fp32;
    decoder_.reset();  // Its cache goes first.
    warn(formatted("went on in fp32 after an overflow: {}", error.what()));
  }

  [[nodiscard]] bool ends_text(std::int64_t token) const {
    if (stop_tokens_) return std::ranges::count(*stop_tokens_, token) != 0;
    return tokenizer_.is_special(token);
  }

  std::string take(std::int64_t token) {
    if (token < 0) {
      fail(ErrorCode::overflow, "{} gave logits that hold NaN or infinity after {} tokens", setup_.model.name(),
           tokens_.size());
    }
    chooser_.confirm();
    if (ends_text(token)) {
      reason_ = FinishReason::stop_token;
      return text_.flush();
    }
    std::string text = text_.add(token);
    tokens_.push_back(token);
    if (tokens_.size() < end_) return text;
    reason_ = reason_at_end_;
    return text + text_.flush();
  }

  Tokenizer tokenizer_;
  std::function<void(const std::string&)> warn_;
  std::vector<std::string> warnings_;
  generation::DecoderSetup setup_;
  Chooser chooser_;
  std::unique_ptr<generation::Decoder> decoder_;
  bool is_started_ = false;  ///< Whether the decoder has been given the text so far.

  generation::TextStream text_;
  generation::Sampling sampling_;
  std::optional<std::vector<std::int64_t>> stop_tokens_;
  std::vector<std::int64_t> tokens_;  ///< With the prompt.
  std::size_t prompt_length_ = 0;
  std::size_t end_ = 0;
  FinishReason reason_ = FinishReason::stopped;
  FinishReason reason_at_end_ = FinishReason::max_tokens;
};

std::string_view to_string(FinishReason reason) {
  switch (reason) {
    case FinishReason::none: return "none";
    case FinishReason::stop_token: return "stop_token";
    case FinishReason::max_tokens: return "max_tokens";
    case FinishReason::context_full: return "context_full";
    case FinishReason::stopped: break;
  }
  return "stopped";
}

Generator::Generator(const Model& model, Tokenizer tokenizer, const GeneratorOptions& options)
    : state_(std::make_unique<State>(model, std::move(tokenizer), options)) {}
Generator::~Generator() = default;
Generator::Generator(Generator&&) noexcept = default;
Generator& Generator::operator=(Generator&&) noexcept = default;

std::string Generator::generate(std::string_view prompt, const GenerateOptions& options,
                                const std::function<bool(std::string_view)>& on_text) {
  start(prompt, options);
  std::string text;
  while (!done()) {
    const std::string piece = next();
    text += piece;
    if (on_text && !on_text(piece)) stop();
  }
  return text;
}

void Generator::start(std::string_view prompt, const GenerateOptions& options) {
  start(state_->encode(prompt), options);
}
void Generator::start(std::span<const std::int64_t> prompt, const GenerateOptions& options) {
  state_->start(prompt, options);
}
std::string Generator::next() { return state_->next(); }
std::string Generator::advance(double budget_milliseconds) { return state_->advance(budget_milliseconds); }
void Generator::stop() { state_->stop(); }
FinishReason Generator::finish_reason() const { return state_->reason(); }
std::span<const std::int64_t> Generator::tokens() const { return state_->tokens(); }
std::size_t Generator::prompt_length() const { return state_->prompt_length(); }
std::size_t Generator::context_length() const { return state_->context_length(); }
const Choice& Generator::choice() const { return state_->choice(); }
const std::vector<std::string>& Generator::warnings() const { return state_->warnings(); }

}  // namespace inframe
