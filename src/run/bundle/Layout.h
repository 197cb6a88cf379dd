#pragma once

#include "support/Text.h"

#include <nlohmann/json.hpp>

// What the writer and the reader of bundles agree on.

namespace spvrt::run {

constexpr int kBundleVersion = 3;
constexpr const char *kManifest = "bundle.json";

/// Of all but the manifest's own `checksum`, however the file is formatted.
inline std::string checksumOf(nlohmann::json manifest) {
  manifest.erase("checksum");
  return digestOf(manifest.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

} // namespace spvrt::run
