#pragma once

#include <string>
#include <vector>

#include "inframe/inframe.hpp"

namespace inframe::test {

struct ToyOptions {
  std::string name = "toy";
  std::vector<DeviceInfo> devices{{.name = "Toy One"}};
  bool missing_driver = false;
  bool refuses_to_prepare = false;
  std::int64_t most_elements = 1000;  ///< A run on more is unsupported.
};

/// Registers, while it lives, a runtime as another project would write it: from the public headers alone.
/// It knows Neg, Relu and Add on float32 tensors, and keeps them in memory that it hides from the host.
class ToyRuntime {
 public:
  explicit ToyRuntime(const ToyOptions& options = {});
  ~ToyRuntime() { unregister_runtime(name_); }
  ToyRuntime(const ToyRuntime&) = delete;
  ToyRuntime& operator=(const ToyRuntime&) = delete;

 private:
  std::string name_;
};

}  // namespace inframe::test
