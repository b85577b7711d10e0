#include <list>

#include "core/fail.hpp"
#include "image/engine.hpp"
#include "inframe/image_pipeline.hpp"

namespace inframe {

class FrameStream::State {
 public:
  State(std::shared_ptr<image::Engine> engine, std::span<const ImageFormat> sources)
      : engine_(std::move(engine)), sources_(sources.begin(), sources.end()), result_(configure().result) {}

  ~State() { engine_->abandon(); }
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  [[nodiscard]] const ImageFormat& result_format() const { return result_; }
  [[nodiscard]] std::size_t in_flight() const { return frames_.size(); }

  MutableImageView acquire(std::size_t picture) {
    require_room();
    if (picture >= sources_.size()) {
      fail(ErrorCode::invalid_argument, "picture {} was asked for, but a frame has only {}", picture, sources_.size());
    }
    if (lent_.empty()) allocate_lent_frames();
    acquired_ = true;
    return {sources_[picture], lent_[next_lent_].sources[picture].bytes().data()};
  }

  void submit_acquired() {
    require_room();
    if (!acquired_) fail(ErrorCode::invalid_argument, "no frame was acquired since the last submit()");
    const LentFrame& lent = lent_[next_lent_];
    Submitted frame{.result = {result_, lent.result.bytes().data()}, .lent = &lent};
    for (const Tensor& source : lent.sources)
      frame.sources.push_back({sources_[frame.sources.size()], source.bytes().data()});
    submit(std::move(frame));
    acquired_ = false;
    next_lent_ = (next_lent_ + 1) % lent_.size();
  }

  void submit_own(std::span<const ImageView> sources, const MutableImageView& result) {
    require_room();
    submit({{sources.begin(), sources.end()}, result});
  }

  Frame receive() {
    if (frames_.empty()) fail(ErrorCode::invalid_argument, "no frame is in flight");
    Submitted& oldest = frames_.front();
    guarded([&] { engine_->finish(oldest.job); });
    const Frame frame{oldest.number, oldest.result, oldest.job.compute_milliseconds};
    frames_.pop_front();
    return frame;
  }

 private:
  /// Staging memory, which the device copies from and to with no help from the host.
  struct LentFrame {
    std::vector<Tensor> sources;
    Tensor result;
  };

  struct Submitted {
    std::vector<ImageView> sources;
    MutableImageView result;
    const LentFrame* lent = nullptr;
    std::int64_t number = 0;
    image::Job job;
    bool started = false;
  };

  const image::PicturePlan& configure() { return engine_->configure(sources_, image::Feed::frames); }

  void require_room() const {
    if (frames_.size() == image::frames_in_flight) {
      fail(ErrorCode::invalid_argument, "{} frames are in flight; receive one first", frames_.size());
    }
  }

  /// One more than can be in flight, since the caller holds the latest result.
  void allocate_lent_frames() {
    Device& device = *engine_->choice().device;
    std::vector<LentFrame> frames(image::frames_in_flight + 1);
    for (LentFrame& frame : frames) {
      for (const TensorSpec& spec : image::sample_specs(sources_)) {
        frame.sources.push_back(device.allocate(spec, Placement::staging));
      }
      frame.result = device.allocate(image::sample_spec(result_), Placement::staging);
    }
    lent_ = std::move(frames);
  }

  void make_job(Submitted& frame) {
    frame.job = engine_->job_for(frame.sources, frame.result);
    frame.started = false;
    if (frame.lent == nullptr) return;
    frame.job.direct_inputs = frame.lent->sources;
    frame.job.direct_output = frame.lent->result;
  }

  void submit(Submitted frame) {
    if (frames_.empty()) configure();
    make_job(frame);
    frame.number = next_number_++;
    frames_.push_back(std::move(frame));
    guarded([] {});
  }

  /// Starts the frames that wait for it and calls `action`. After an overflow it does both again in fp32, for the
  /// frames that were not finished: their sources are still there.
  void guarded(const std::function<void()>& action) {
    for (bool again = false;; again = true) {
      try {
        if (again) remake_unfinished_jobs();
        for (Submitted& frame : frames_) {
          if (!std::exchange(frame.started, true)) engine_->start(frame.job);
        }
        action();
        return;
      } catch (...) {
        if (engine_->abandon_and_widen()) continue;
        frames_.clear();
        throw;
      }
    }
  }

  void remake_unfinished_jobs() {
    configure();
    for (Submitted& frame : frames_) {
      if (!frame.job.finished) make_job(frame);
    }
  }

  std::shared_ptr<image::Engine> engine_;
  std::vector<ImageFormat> sources_;
  ImageFormat result_;
  std::vector<LentFrame> lent_;
  std::size_t next_lent_ = 0;
  bool acquired_ = false;
  std::list<Submitted> frames_;  ///< A list, since the engine points at their jobs.
  std::int64_t next_number_ = 0;
};

FrameStream::FrameStream(std::shared_ptr<image::Engine> engine, std::span<const ImageFormat> sources)
    : state_(std::make_unique<State>(std::move(engine), sources)) {}

FrameStream::~FrameStream() = default;
FrameStream::FrameStream(FrameStream&&) noexcept = default;
FrameStream& FrameStream::operator=(FrameStream&&) noexcept = default;

const ImageFormat& FrameStream::result_format() const { return state_->result_format(); }
std::size_t FrameStream::capacity() const { return image::frames_in_flight; }
std::size_t FrameStream::in_flight() const { return state_->in_flight(); }
MutableImageView FrameStream::acquire(std::size_t picture) { return state_->acquire(picture); }
void FrameStream::submit() { state_->submit_acquired(); }
void FrameStream::submit(const ImageView& source, const MutableImageView& result) { submit({&source, 1}, result); }

void FrameStream::submit(std::span<const ImageView> sources, const MutableImageView& result) {
  state_->submit_own(sources, result);
}

Frame FrameStream::receive() { return state_->receive(); }

}  // namespace inframe
