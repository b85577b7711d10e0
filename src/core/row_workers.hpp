#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace inframe {

/// Threads that share work on a picture's rows, since one thread copies far slower than a GPU's bus.
/// They start when first needed. One thread at a time may call it.
class RowWorkers {
 public:
  using Work = std::function<void(std::int64_t row)>;

  /// Calls `work`, which must not throw, for each row, and returns when all are done.
  void for_each_row(std::int64_t rows, std::size_t row_bytes, const Work& work);

 private:
  void serve(const std::stop_token& stop);
  void work_off_rows(std::unique_lock<std::mutex>& lock);

  std::mutex mutex_;
  std::condition_variable_any rows_offered_;
  std::condition_variable rows_finished_;
  const Work* work_ = nullptr;
  std::int64_t rows_a_share_ = 0;
  std::int64_t unclaimed_ = 0;  ///< Rows from 0 that no thread has taken.
  std::int64_t unfinished_ = 0;
  std::vector<std::jthread> threads_;  ///< Last, so that they stop before the rest is destroyed.
};

}  // namespace inframe
