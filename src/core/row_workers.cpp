#include "core/row_workers.hpp"

#include <algorithm>

#include "core/arithmetic.hpp"

namespace inframe {
namespace {

// Copying this much takes several times as long as waking a thread.
constexpr std::size_t share_bytes = std::size_t{1} << 20;
// More would only wait for memory.
constexpr unsigned most_threads = 8;

}  // namespace

void RowWorkers::for_each_row(std::int64_t rows, std::size_t row_bytes, const Work& work) {
  if (rows == 0 || row_bytes == 0) return;
  std::unique_lock lock(mutex_);
  work_ = &work;
  rows_a_share_ = static_cast<std::int64_t>(divide_up(share_bytes, row_bytes));
  if (rows > rows_a_share_) {
    static const unsigned threads = std::min(std::thread::hardware_concurrency(), most_threads);
    while (threads_.size() + 1 < threads) threads_.emplace_back([this](const std::stop_token& stop) { serve(stop); });
    rows_offered_.notify_all();
  }
  unclaimed_ = unfinished_ = rows;
  work_off_rows(lock);
  rows_finished_.wait(lock, [&] { return unfinished_ == 0; });
}

void RowWorkers::serve(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (rows_offered_.wait(lock, stop, [&] { return unclaimed_ > 0; })) work_off_rows(lock);
}

void RowWorkers::work_off_rows(std::unique_lock<std::mutex>& lock) {
  while (unclaimed_ > 0) {
    const std::int64_t count = std::min(rows_a_share_, unclaimed_);
    const std::int64_t first = unclaimed_ -= count;
    lock.unlock();
    for (std::int64_t row = first; row < first + count; ++row) (*work_)(row);
    lock.lock();
    unfinished_ -= count;
    if (unfinished_ == 0) rows_finished_.notify_one();
  }
}

}  // namespace inframe
