#pragma once

#include <map>
#include <set>
#include <string>

#include "compiler/glsl/forms.hpp"
#include "compiler/glsl/shader.hpp"
#include "compiler/schedule/schedule.hpp"

namespace inframe::compiler {

/// The inputs that a dispatch waits for by itself, with no barrier before it. Each of its workgroups copies them whole
/// into shared memory, again and again until no entry is absent. awaits.glsl has the rest.
class Awaits {
 public:
  /// `published` are the blocks that overlapping dispatches have written.
  Awaits(const Schedule& schedule, Shader& shader, const std::set<std::size_t>& published, bool enabled)
      : schedule_(schedule), shader_(shader), published_(published), enabled_(enabled) {}

  /// For a brief kernel that stores each entry once. Call it before writing the loads.
  void allow(std::int64_t threads, std::int64_t workgroups, std::int64_t own_shared_bytes);
  /// Whether the value is awaited. `name` is the shader's for it.
  [[nodiscard]] bool take(graph::ValueId value, const std::string& name);
  /// An expression that loads from its copy. `index` counts entries or packs, as `form` does.
  [[nodiscard]] std::string load(graph::ValueId value, Form form, const std::string& index) const;

  [[nodiscard]] bool overlaps() const { return overlaps_; }
  [[nodiscard]] bool waits() const { return !copies_.empty(); }
  void write() const;

 private:
  struct Copy {
    std::string name;
    std::int64_t words = 0;
  };

  const Schedule& schedule_;
  Shader& shader_;
  const std::set<std::size_t>& published_;
  bool enabled_;
  bool overlaps_ = false;
  std::int64_t threads_ = 1;
  std::int64_t spare_words_ = 0;
  std::map<graph::ValueId, Copy> copies_;
};

}  // namespace inframe::compiler
