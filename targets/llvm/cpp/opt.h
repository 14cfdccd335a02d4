// What the files of `pipe-opt` share. They hold what `opt` does around its passes.
#pragma once

#include "bridge.h"
#include "llvm/Analysis/RuntimeLibcallInfo.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Transforms/Utils/Debugify.h"

namespace bridge {
/// The flags that `opt` declares itself, beyond those that it shares with `llc` and those of src/opt/args.rs.
struct OptFlags {
  using Switch = cl::opt<bool>;
  using Word = cl::opt<std::string>;
  enum class Log { Off, Plain, Quiet, Verbose };

  Word Layout{"data-layout", cl::desc("Data layout, instead of the module's")};
  Switch NoTypeMap{"disable-debug-info-type-map", cl::desc("Do not merge debug types that have one identifier")};
  Switch StripDebug{"strip-debug", cl::desc("Remove the input's debug information")};
  Switch StripNamed{"strip-named-metadata", cl::desc("Remove the input's named metadata")};
  cl::opt<unsigned> CodeGenLevel{"codegen-opt-level", cl::desc("Level of the target machine, from 0 to 3")};
  cl::list<std::string> Disabled{"disable-builtin", cl::desc("Library function that passes must not know")};
  cl::list<std::string> Enabled{"enable-builtin", cl::desc("Library function that the target has after all")};
  Word Aliases{"aa-pipeline", cl::init("default"), cl::desc("Alias analyses to ask, in order")};

  Switch Summary{"module-summary", cl::desc("Add a summary for link-time optimization")};
  Switch Hash{"module-hash", cl::desc("Add a hash of the module")};
  Switch Thin{"thinlto-bc", cl::desc("Write bitcode for ThinLTO")};
  Switch SplitUnit{"thinlto-split-lto-unit", cl::desc("With -thinlto-bc, split off a part for full LTO")};
  Switch Unified{"unified-lto", cl::desc("Prepare bitcode that serves both kinds of LTO")};

  Switch VerifyEach{"verify-each", cl::desc("Verify the IR after each pass")};
  cl::opt<Log> LogPasses{"debug-pass-manager", cl::ValueOptional, cl::desc("Name each pass and analysis as it runs"),
                         cl::values(clEnumValN(Log::Plain, "", ""), clEnumValN(Log::Quiet, "quiet", "Passes only"),
                                    clEnumValN(Log::Verbose, "verbose", "Adaptors too"))};
  Switch Debugify{"enable-debugify", cl::desc("Add made-up debug information first, and check it last")};
  Switch DebugifyEach{"debugify-each", cl::desc("Do that around each pass")};
  Word DebugifyReport{"debugify-export", cl::desc("File for the figures of -debugify-each")};
  Switch KeepsDebugInfo{"verify-debuginfo-preserve", cl::desc("Check that the input's debug information survives")};
  Switch EachKeepsDebugInfo{"verify-each-debuginfo-preserve", cl::desc("Do that around each pass")};
  Word DebugInfoReport{"verify-di-preserve-export", cl::desc("File to which those checks append JSON")};
  Switch ProfileCheck{"enable-profcheck", cl::desc("Add made-up branch weights first, and check them last")};

  Switch Legacy{"bugpoint-enable-legacy-pm", cl::desc("Take any pass of the legacy pass manager as a flag")};
  Switch Twice{"run-twice", cl::desc("Has no effect on the passes of -passes, as in opt")};
  Switch Unchecked{"disable-pipeline-verification", cl::desc("Do not parse the text of -print-pipeline-passes again")};
};
OptFlags &optFlags();

/// Makes the builder run what the `-passes-ep-…` flags give. `Parser` is asked for only when a callback fires.
void addExtensionFlags(PassBuilder &Builder, std::function<PassBuilder &()> Parser);
bool hasExtensionFlags();
/// Fails if one of those flags has text that `Parser` refuses.
bool checkExtensionFlags(PassBuilder &Parser);

/// What the passes of the one module of a run share.
struct OptRun {
  TargetMachine *TM = nullptr;
  std::optional<TargetLibraryInfoImpl> Library;
  DebugifyStatsMap DebugifyFigures;
  DebugInfoPerPass DebugInfoBefore;
  std::optional<Bytes> ThinLink;

  /// The analysis of the runtime library for either pass manager. There must be a target machine.
  template <class Analysis> std::unique_ptr<Analysis> runtimeLibrary(const Module &M) const {
    const TargetOptions &Options = TM->Options;
    return std::make_unique<Analysis>(M.getTargetTriple(), Options.ExceptionModel, Options.FloatABIType,
                                      Options.EABIVersion, Options.MCOptions.ABIName, Options.VecLib);
  }

  /// Sets up `-debugify-each` or `-verify-each-debuginfo-preserve` for either pass manager. False if neither is given.
  template <class Checker> bool checkEachPass(Checker &Each) {
    const OptFlags &Flags = optFlags();
    if (!Flags.DebugifyEach && !Flags.EachKeepsDebugInfo)
      return false;
    Each.setDebugifyMode(Flags.DebugifyEach ? DebugifyMode::SyntheticDebugInfo : DebugifyMode::OriginalDebugInfo);
    Each.setDIStatsMap(DebugifyFigures);
    Each.setDebugInfoBeforePass(DebugInfoBefore);
    Each.setOrigDIVerifyBugsReportFilePath(Flags.DebugInfoReport);
    return true;
  }
};
OptRun &optRun();

/// Teaches the builder `legacy<NAME;…>`, which runs those passes of the legacy pass manager's registry.
void addLegacyPasses(PassBuilder &Builder);
} // namespace bridge
