#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <functional>
#include <future>
#include <thread>
#include <vector>

namespace inframe::vulkan {

/// Calls `action` for each index below `count`. Throws one of its exceptions, once all threads have stopped.
inline void for_each_on_all_cores(std::size_t count, const std::function<void(std::size_t)>& action) {
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t index = next++; index < count; index = next++) action(index);
  };
  std::vector<std::future<void>> helpers;
  const std::size_t threads = std::min<std::size_t>(count, std::thread::hardware_concurrency());
  for (std::size_t i = 1; i < threads; ++i) helpers.push_back(std::async(std::launch::async, work));
  work();
  for (std::future<void>& helper : helpers) helper.get();
}

}  // namespace inframe::vulkan
