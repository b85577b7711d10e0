#pragma once

#include <deque>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "inframe/choice.hpp"
#include "inframe/error.hpp"

namespace inframe {

/// A choice of device that can be taken up again when the device that accepted turns out unable.
class Chooser {
 public:
  /// Chooses as choose_device does.
  Chooser(std::span<const Model> models, const DeviceOptions& options);
  /// Has only that device to offer.
  Chooser(std::span<const Model> models, std::shared_ptr<Device> device);

  [[nodiscard]] const Choice& choice() const { return choice_; }
  [[nodiscard]] bool can_fall_back() const { return !candidates_.empty(); }
  /// Records that the chosen device refused after all, and chooses again. Throws every reason if no other accepts.
  void fall_back(const std::string& reason);

 private:
  struct Candidate {
    std::shared_ptr<Runtime> runtime;
    bool allows_software = false;
  };

  void choose();
  bool try_candidate(const Candidate& candidate, Attempt& attempt);
  bool try_device(std::shared_ptr<Device> device, Attempt& attempt);

  std::vector<Model> models_;
  std::string wanted_device_;
  std::deque<Candidate> candidates_;
  Choice choice_;
  ErrorCode failure_ = ErrorCode::unavailable;  ///< The code to throw if nothing accepts.
};

}  // namespace inframe
