// The target machine, set up as `llc` sets it up, and the facts about it that pipelines test.
#include "bridge.h"
#include "llvm/CodeGen/CommandFlags.h"
#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"

namespace bridge {
/// Starts one back end only: that is quicker, and keeps other targets' passes out of the registry.
static void startBackEnd(StringRef Name) {
  // The only target that registers itself under another name than its library's.
  if (Name == "PPC")
    Name = "PowerPC";
#define LLVM_TARGET(T) if (Name.equals_insensitive(#T)) LLVMInitialize##T##Target(), LLVMInitialize##T##TargetMC();
#include "llvm/Config/Targets.def"
#define LLVM_ASM_PRINTER(T) if (Name.equals_insensitive(#T)) LLVMInitialize##T##AsmPrinter();
#include "llvm/Config/AsmPrinters.def"
#define LLVM_ASM_PARSER(T) if (Name.equals_insensitive(#T)) LLVMInitialize##T##AsmParser();
#include "llvm/Config/AsmParsers.def"
}

static bool isBinutilsVersion(StringRef Version) {
  auto [Major, Minor] = Version.split('.');
  unsigned Number;
  return Version.empty() || Version == "none" ||
         (!Major.getAsInteger(10, Number) && Number > 0 && (Major == Version || !Minor.getAsInteger(10, Number)));
}

static TargetOptions optionsFor(const Triple &TT) {
  const ToolFlags &Flags = toolFlags();
  TargetOptions Options = codegen::InitTargetOptionsFromCodeGenFlags(TT);
  Options.BinutilsVersion = TargetMachine::parseBinutilsVersion(Flags.Binutils);
  Options.VerifyArgABICompliance = false;
  MCTargetOptions &MC = Options.MCOptions;
  MC.ShowMCEncoding = Flags.ShowEncoding;
  MC.AsmVerbose = Flags.Verbose;
  MC.PreserveAsmComments = Flags.KeepComments;
  MC.SplitDwarfFile = Flags.SplitDwarfFile;
  MC.IASSearchPaths.assign(Flags.IncludeDirs.begin(), Flags.IncludeDirs.end());
  MC.InstPrinterOptions.assign(Flags.PrinterOptions.begin(), Flags.PrinterOptions.end());
  if (Flags.AsmVariant.getNumOccurrences())
    MC.OutputAsmVariant = Flags.AsmVariant;
  MC.MCUseDwarfDirectory = !Flags.DwarfDirectory.getNumOccurrences() ? MCTargetOptions::DefaultDwarfDirectory
                           : Flags.DwarfDirectory                    ? MCTargetOptions::EnableDwarfDirectory
                                                                     : MCTargetOptions::DisableDwarfDirectory;
  return Options;
}

bool makeMachine(Session &S, unsigned Level) {
  [[maybe_unused]] static const bool Listed = (InitializeAllTargetInfos(), true);
  std::string Why;
  const Target *T = TargetRegistry::lookupTarget(codegen::getMArch(), S.TT, Why);
  if (!T)
    return fail(codegen::getMArch().empty() ? "unknown target triple '" + S.TT.str() + "'"
                                            : "unknown -march '" + codegen::getMArch() + "'");
  if (!isBinutilsVersion(toolFlags().Binutils))
    return fail("-binutils-version takes 'none' or MAJOR.MINOR");
  if (codegen::getXCOFFReadOnlyPointers() && !(S.TT.isOSAIX() && codegen::getExplicitDataSections().value_or(true)))
    return fail("-mxcoff-roptr is for AIX only, and needs -data-sections");
  startBackEnd(T->getBackendName());
  TargetMachine *TM = T->createTargetMachine(S.TT, codegen::getCPUStr(), codegen::getFeaturesStr(), optionsFor(S.TT),
                                             codegen::getExplicitRelocModel(), codegen::getExplicitCodeModel(),
                                             *CodeGenOpt::getLevel(Level));
  if (!TM)
    return fail("LLVM has no code generator for '" + S.TT.str() + "'");
  if (toolFlags().Profile != PGOOptions::NoAction)
    TM->setPGOOption(PGOOptions("", "", "", "", toolFlags().Profile));
  S.Machines.emplace_back(TM);
  return true;
}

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
bool pl_remake_machine(Session *S, unsigned Level) {
  return guarded([&] { makeMachine(*S, Level); });
}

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
