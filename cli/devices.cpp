#include <nlohmann/json.hpp>

#include "commands.hpp"
#include "failure.hpp"
#include "inframe/error.hpp"
#include "report.hpp"

namespace inframe::cli {
namespace {

struct Listing {
  std::string runtime;
  std::vector<DeviceInfo> devices;
  std::string missing;  ///< What keeps the runtime from starting, and how to get it.
};

std::vector<Listing> list_runtimes() {
  std::vector<Listing> listings;
  for (const auto& runtime : runtimes()) {
    Listing& listing = listings.emplace_back(Listing{.runtime = runtime->name()});
    try {
      listing.devices = runtime->devices();
      if (listing.devices.empty()) listing.missing = "it finds no device";
    } catch (const Error& error) {
      listing.missing = error.what();
    }
  }
  return listings;
}

std::string as_json(const std::vector<Listing>& listings) {
  Json all = Json::array();
  for (const Listing& listing : listings) {
    Json devices = Json::array();
    for (const DeviceInfo& device : listing.devices) {
      devices.push_back({{"index", device.index},
                         {"name", device.name},
                         {"kind", to_string(device.kind)},
                         {"memory_bytes", device.memory_bytes},
                         {"usable", device.unusable.empty()},
                         {"reason", device.unusable},
                         {"details", device.details}});
    }
    all.push_back({{"runtime", listing.runtime},
                   {"available", listing.missing.empty()},
                   {"reason", listing.missing},
                   {"devices", devices}});
  }
  return to_text({{"runtimes", all}});
}

std::string as_prose(const std::vector<Listing>& listings) {
  std::string text;
  for (const Listing& listing : listings) {
    text += listing.runtime + '\n';
    if (!listing.missing.empty()) text += fmt::format("  unavailable: {}\n", listing.missing);
    for (const DeviceInfo& device : listing.devices) {
      text += fmt::format("  {}: {} ({}", device.index, device.name, to_string(device.kind));
      text += device.memory_bytes > 0 ? fmt::format(", {} MB)\n", device.memory_bytes >> 20) : ")\n";
      if (!device.unusable.empty()) text += fmt::format("     unusable: {}\n", device.unusable);
      for (const auto& [name, value] : device.details) text += fmt::format("     {}: {}\n", name, value);
    }
  }
  return text;
}

}  // namespace

int execute(const DevicesCommand& command, Console& /*console*/) {
  const std::vector<Listing> listings = list_runtimes();
  print_result(command.json ? as_json(listings) : as_prose(listings));
  return exit_done;
}

}  // namespace inframe::cli
