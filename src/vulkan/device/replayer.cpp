#include "vulkan/device/replayer.hpp"

#include <algorithm>

namespace inframe::vulkan {
namespace {

// Enough for any ring of frames to keep a recording for each of its slots. More exist only while all are in flight.
constexpr std::size_t most_recordings = 16;

}  // namespace

Event Replayer::run(Scheduler& scheduler, const Addresses& addresses, Work work) {
  Recording& recording = recording_for(addresses);
  work.held.push_back(plan_);
  if (const SharedAllocation& report = recording.overflow_report) {
    std::fill_n(report->mapped(), plan_->overflow_bytes(), std::byte{0});
    work.written.push_back(report);
    work.inspect = [plan = plan_.get(), words = report.get()] { plan->check_overflow_report(*words); };
  }
  try {
    recording.last_run = scheduler.submit(recording.commands, std::move(work));
  } catch (...) {
    recordings_.pop_back();  // Nothing says whether it is in flight.
    throw;
  }
  return recording.last_run;
}

Replayer::Recording& Replayer::recording_for(const Addresses& addresses) {
  while (recordings_.size() > most_recordings && recordings_.front().last_run.ready()) recordings_.pop_front();
  for (auto known = recordings_.begin(); known != recordings_.end() && known->last_run.ready(); ++known) {
    if (known->addresses != addresses) continue;
    recordings_.splice(recordings_.end(), recordings_, known);
    return recordings_.back();
  }

  Recording recording;
  if (recordings_.size() >= most_recordings && recordings_.front().last_run.ready()) {
    recording = std::move(recordings_.front());
    recordings_.pop_front();
  } else {
    recording.commands = std::make_shared<Commands>(context_, Lane::compute);
    if (plan_->overflow_bytes() != 0) {
      recording.overflow_report =
          std::make_shared<const Allocation>(allocator_, plan_->overflow_bytes(), Placement::staging);
    }
  }
  recording.addresses = addresses;
  Addresses with_report = addresses;
  if (recording.overflow_report) with_report.overflow = recording.overflow_report->address();
  recording.commands->record([&](const Recorder& recorder) { plan_->record(recorder, with_report); });
  return recordings_.emplace_back(std::move(recording));
}

}  // namespace inframe::vulkan
