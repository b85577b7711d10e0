#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "image/planner.hpp"
#include "image/ring.hpp"
#include "image/tile_sink.hpp"
#include "image/tile_source.hpp"
#include "runtime/chooser.hpp"

namespace inframe::image {

/// One picture or frame on its way.
struct Job {
  std::vector<std::unique_ptr<TileSource>> sources;
  std::unique_ptr<TileSink> sink;
  /// The sources and the result as tensors that the device can use as they are, where they are such. A picture that
  /// runs whole is then not copied on the host.
  std::vector<Tensor> direct_inputs;
  Tensor direct_output;

  bool finished = false;
  std::optional<double> compute_milliseconds;
};

/// Sends the tiles of jobs through the ring, and keeps the report. What ImagePipeline and FrameStream share.
class Engine : public std::enable_shared_from_this<Engine> {
 public:
  Engine(std::vector<FittedStage> stages, Chooser chooser, PipelineOptions options);

  [[nodiscard]] Planner& planner() { return *planner_; }
  [[nodiscard]] const Choice& choice() const { return chooser_.choice(); }
  [[nodiscard]] const PipelineReport& report();

  /// Gets ready for jobs of these formats, with nothing in flight. Until it has once succeeded, a device that proves
  /// unable to run the chain gives way to the next.
  const PicturePlan& configure(std::span<const ImageFormat> sources, Feed feed);
  /// A job in the caller's memory, checked against the plan.
  [[nodiscard]] Job job_for(std::span<const ImageView> sources, const MutableImageView& result) const;

  /// Starts all the job's tiles, finishing earlier ones only to free a slot. The job must stay where it is until it
  /// is finished or abandoned.
  void start(Job& job);
  /// Finishes tiles up to the job's last.
  void finish(Job& job);
  /// Drops all that is in flight.
  void abandon() noexcept;
  /// For the handler of any exception from start() or finish(). Abandons, and says whether the exception is an
  /// overflow that calls for fp32, which configure() then chooses from now on.
  bool abandon_and_widen();

 private:
  struct PendingTile {
    Job* job = nullptr;
    std::size_t index = 0;
  };

  /// Moves to the chooser's device, or to the first after it that can prepare the stages. If none can, nothing changes.
  void move_to(Chooser chooser);
  [[nodiscard]] Precision precision_for(std::span<const ImageFormat> sources) const;
  [[nodiscard]] Tensor borrow(const ImageView& view) const;
  void start_tile(Job& job, std::size_t index);
  void finish_oldest_tile();
  void account(const Flight& flight, const PendingTile& tile);
  void warn(std::string warning);

  std::vector<FittedStage> stages_;
  Chooser chooser_;
  bool choice_stands_ = false;
  PipelineOptions options_;
  std::unique_ptr<Planner> planner_;
  std::optional<PicturePlan> plan_;
  Ring ring_{nullptr};
  std::deque<PendingTile> pending_;  ///< One for each of the ring's flights.
  RowWorkers workers_;
  bool overflowed_ = false;
  PipelineReport report_;
};

}  // namespace inframe::image
