#pragma once

#include <cstddef>
#include <map>
#include <memory>

namespace inframe::vulkan {

/// Finds values by key for as long as something else holds them.
template <class Key, class Value>
class WeakCache {
 public:
  /// Null if there is none.
  [[nodiscard]] std::shared_ptr<Value> find(const Key& key) const {
    const auto entry = entries_.find(key);
    return entry == entries_.end() ? nullptr : entry->second.lock();
  }

  void insert(Key key, const std::shared_ptr<Value>& value) {
    if (entries_.size() >= size_for_sweep_) {
      std::erase_if(entries_, [](const auto& entry) { return entry.second.expired(); });
      size_for_sweep_ = 2 * entries_.size();
    }
    entries_.insert_or_assign(std::move(key), value);
  }

 private:
  std::map<Key, std::weak_ptr<Value>> entries_;
  std::size_t size_for_sweep_ = 0;
};

}  // namespace inframe::vulkan
