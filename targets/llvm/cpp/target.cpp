// The facts about a target machine that pipelines test.
#include "bridge.h"
#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"

namespace bridge {
static const char *exceptionsName(ExceptionHandling Model) {
  switch (Model) {
  case ExceptionHandling::None: return "none";
  case ExceptionHandling::SjLj: return "sjlj";
  case ExceptionHandling::WinEH: return "wineh";
  case ExceptionHandling::Wasm: return "wasm";
  default: return "dwarf";
  }
}

static const char *osName(const Triple &TT) {
  return TT.isOSWindows() ? "windows" : TT.isOSDarwin() ? "darwin" : TT.isVulkanOS() ? "vulkan" : "other";
}

static const char *formatName(const Triple &TT) {
  return TT.isOSBinFormatELF() ? "elf" : TT.isOSBinFormatMachO() ? "macho" : TT.isOSBinFormatCOFF() ? "coff" : "other";
}

extern "C" {
Text pl_triple(Session *S) { return text(S->TT.str()); }
Text pl_architecture(Session *S) { return text(Triple::getArchTypeName(S->TT.getArch())); }

/// Lines of `option=value`. Ask after `pl_collect`, which settles the choice of selector.
Text pl_facts(Session *S) {
  const TargetMachine &TM = S->machine();
  const TargetOptions &Options = TM.Options;
  const Triple &TT = S->TT;
  return reply([&](raw_ostream &OS) {
    auto Word = [&](const char *Name, StringRef Value) { OS << Name << '=' << Value << '\n'; };
    auto Flag = [&](const char *Name, bool Value) { Word(Name, Value ? "true" : "false"); };
    Word("triple-family", Triple::getArchTypeName(TT.getArch()));
    Word("triple-arch", Triple::getArchName(TT.getArch(), TT.getSubArch()));
    Word("triple-vendor", Triple::getVendorTypeName(TT.getVendor()));
    Word("triple-os", Triple::getOSTypeName(TT.getOS()));
    Word("triple-environment", Triple::getEnvironmentTypeName(TT.getEnvironment()));
    // A target's own flag can turn optimization off.
    if (TM.getOptLevel() == CodeGenOptLevel::None && S->Home.Config.get("O") != "0")
      Word("opt", "O0");
    Word("mcpu-name", TM.getTargetCPU());
    Word("os", osName(TT));
    Word("object-format", formatName(TT));
    Word("exception-model", exceptionsName(TM.getMCAsmInfo()->getExceptionHandlingType()));
    Flag("is-64-bit", TT.isArch64Bit());
    Flag("position-independent", TM.isPositionIndependent());
    for (const SubtargetFeatureKV &Feature : TM.getMCSubtargetInfo()->getEnabledProcessorFeatures())
      OS << "mattr-" << Feature.Key << "=true\n";
    Flag("emulated-tls", TM.useEmulatedTLS());
    Flag("global-isel", Options.EnableGlobalISel);
    Word("global-isel-abort", Options.GlobalISelAbort == GlobalISelAbortMode::Enable    ? "abort"
                              : Options.GlobalISelAbort == GlobalISelAbortMode::Disable ? "fallback"
                                                                                        : "fallback-with-diagnostic");
    Flag("enable-ipra", Options.EnableIPRA);
    Flag("uses-cfi-fixup", Options.EnableCFIFixup);
    Word("block-sections", Options.BBSections == BasicBlockSection::None   ? "none"
                           : Options.BBSections == BasicBlockSection::List ? "list"
                                                                           : "all");
  });
}
}
} // namespace bridge
