#include "Commands.h"
#include "run/judge/Runner.h"

#include <iostream>

namespace spvrt::tool {

static std::string describe(const plan::DeviceInfo &device) {
  return device.name + " (" + device.type + ", Vulkan " + device.apiVersion + ", " + device.driver +
         ")";
}

std::string describeDefaultDevice() {
  run::Session session;
  if (session.runner().connect({}))
    for (const plan::DeviceInfo &device : session.runner().devices())
      if (device.chosen)
        return "device: " + describe(device);
  return "device: none; 'spv-roundtrip devices' says why";
}

Command addDevicesCommand(CLI::App &app) {
  auto options = std::make_shared<run::Options>();
  CLI::App *parser = app.add_subcommand("devices", "List the Vulkan devices; * marks the one used");
  parser->add_option("--device", options->device, "Show which device this would choose")
      ->type_name("NAME|INDEX");
  parser->footer("Example:\n  spv-roundtrip devices");
  return {parser, [options]() -> int {
            run::Session session;
            if (Result<> connected = session.runner().connect(*options); !connected)
              return fail(connected.error());
            for (const plan::DeviceInfo &device : session.runner().devices())
              std::cout << (device.chosen ? "* " : "  ") << device.index << ": " << describe(device)
                        << "\n";
            return ExitSuccess;
          }};
}

} // namespace spvrt::tool
