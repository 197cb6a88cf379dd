#pragma once

#include "run/plan/OptionTable.h"
#include "support/Text.h"

#include <algorithm>

// What the writer and the reader of bundles agree on.

namespace spvrt::run {

constexpr int kBundleVersion = 3;
constexpr const char *kManifest = "bundle.json";

/// The manifest's key for an option. Empty for inputs, which each shader has for itself, and for
/// what is chosen where the bundle is replayed.
inline std::string keyOf(const OptionRow &row) {
  if (row.scope != Scope::Launch && row.scope != Scope::Comparison)
    return "";
  std::string key = row.name + 2;
  std::ranges::replace(key, '-', '_');
  return key == "timeout" ? "timeout_seconds" : key;
}

/// Of all but the manifest's own `checksum`, however the file is formatted.
inline std::string checksumOf(nlohmann::json manifest) {
  manifest.erase("checksum");
  return digestOf(manifest.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

} // namespace spvrt::run
