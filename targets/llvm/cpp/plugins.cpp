// Shared libraries that add passes, flags and callbacks to LLVM.
#include "bridge.h"
#include "llvm/Plugins/PassPlugin.h"
#include "llvm/Support/DynamicLibrary.h"

namespace bridge {
/// It grows only at set-up, before any thread reads it.
static std::vector<PassPlugin> PassPlugins;

ArrayRef<PassPlugin> passPlugins() { return PassPlugins; }

extern "C" {
/// Runs the library's static constructors, which register what it has. It is never unloaded.
bool pl_load_plugin(Text Path, bool IsPassPlugin) {
  return guarded([&] {
    const std::string Name = ref(Path).str();
    if (std::string Why; sys::DynamicLibrary::LoadLibraryPermanently(Name.c_str(), &Why))
      return void(fail(Why));
    if (!IsPassPlugin)
      return;
    if (Expected<PassPlugin> Plugin = PassPlugin::Load(Name))
      PassPlugins.push_back(*Plugin);
    else
      fail(toString(Plugin.takeError()));
  });
}

/// Shows the module to each pass plugin before the code generator starts. Tells whether one wrote the code itself.
bool pl_offer_to_plugins(Session *S) {
  bool Taken = false;
  guarded([&] {
    Taken = any_of(PassPlugins, [&](const PassPlugin &Plugin) {
      return Plugin.invokePreCodeGenCallback(*S->M, S->machine(), S->Home.FileType, S->Code);
    });
  });
  return Taken;
}
}
} // namespace bridge
