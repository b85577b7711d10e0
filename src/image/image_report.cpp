#include "inframe/image_report.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace inframe {

std::string_view to_string(Lane lane) {
  switch (lane) {
    case Lane::upload: return "upload";
    case Lane::download: return "download";
    default: return "compute";
  }
}

// The trace holds only numbers and our own words, so nothing in it needs escaping.
std::string to_chrome_trace(std::span<const TraceSpan> spans) {
  const auto track = [](Lane lane) { return static_cast<int>(lane) + 1; };
  std::vector<std::string> events;
  for (const Lane lane : {Lane::upload, Lane::compute, Lane::download}) {
    events.push_back(fmt::format(R"({{"ph":"M","name":"thread_name","pid":1,"tid":{},"args":{{"name":"{}"}}}})",
                                 track(lane), to_string(lane)));
  }
  std::int64_t origin = INT64_MAX;
  for (const TraceSpan& span : spans) origin = std::min(origin, span.interval.start_ns);
  for (const TraceSpan& span : spans) {
    events.push_back(fmt::format(R"({{"ph":"X","name":"{0} {1}.{2}","cat":"{0}","pid":1,"tid":{3},)"
                                 R"("ts":{4:.3f},"dur":{5:.3f},"args":{{"picture":{1},"tile":{2}}}}})",
                                 to_string(span.lane), span.picture, span.tile, track(span.lane),
                                 Interval{origin, span.interval.start_ns}.milliseconds() * 1e3,
                                 span.interval.milliseconds() * 1e3));
  }
  return fmt::format("{{\"traceEvents\":[\n{}\n]}}\n", fmt::join(events, ",\n"));
}

}  // namespace inframe
