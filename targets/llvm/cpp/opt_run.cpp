// What `opt` sets up for its passes, and runs before the first and after the last.
#include "opt.h"
#include "optimizer.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Bitcode/BitcodeWriterPass.h"
#include "llvm/CodeGen/LibcallLoweringInfo.h"
#include "llvm/IR/Verifier.h"
#include "llvm/IRPrinter/IRPrintingPasses.h"
#include "llvm/Passes/StandardInstrumentations.h"
#include "llvm/Plugins/PassPlugin.h"
#include "llvm/Transforms/IPO/ThinLTOBitcodeWriter.h"
#include "llvm/Transforms/Utils/ProfileVerify.h"

#define HANDLE_EXTENSION(Name) llvm::PassPluginLibraryInfo get##Name##PluginInfo();
#include "llvm/Support/Extension.def"

namespace bridge {
enum class Written : uint8_t { Nothing, Assembly, Bitcode };

namespace {
/// Their destructors write reports, such as that of `-time-passes`.
std::unique_ptr<StandardInstrumentations> OptInstruments;

void instrument(Optimizer &O, LLVMContext &Context) {
  const OptFlags &Flags = optFlags();
  PrintPassOptions Log;
  Log.Verbose = Flags.LogPasses == OptFlags::Log::Verbose;
  Log.SkipAnalyses = Flags.LogPasses == OptFlags::Log::Quiet;
  OptInstruments = std::make_unique<StandardInstrumentations>(Context, Flags.LogPasses != OptFlags::Log::Off,
                                                              Flags.VerifyEach && !toolFlags().NoVerify, Log);
  OptInstruments->registerCallbacks(O.Callbacks, &O.Modules);
  static DebugifyEachInstrumentation Each;
  if (optRun().checkEachPass(Each))
    Each.registerCallbacks(O.Callbacks, O.Modules);
}

void chooseAnalyses(Optimizer &O, const Module &M) {
  const OptRun &Run = optRun();
  AAManager Aliases;
  if (Error Why = O.Builder.parseAAPipeline(Aliases, optFlags().Aliases))
    fail("-aa-pipeline: " + toString(std::move(Why)));
  O.Functions.registerPass([&] { return std::move(Aliases); });
  O.Functions.registerPass([&] { return TargetLibraryAnalysis(*Run.Library); });
  if (Run.TM) {
    O.Modules.registerPass([&] { return std::move(*Run.runtimeLibrary<RuntimeLibraryAnalysis>(M)); });
    O.Modules.registerPass([] { return LibcallLoweringModuleAnalysis(); });
  }
}

ModulePassManager opening() {
  const OptFlags &Flags = optFlags();
  ModulePassManager PM;
  if (Flags.Debugify)
    PM.addPass(NewPMDebugifyPass());
  if (Flags.KeepsDebugInfo)
    PM.addPass(NewPMDebugifyPass(DebugifyMode::OriginalDebugInfo, "", &optRun().DebugInfoBefore));
  if (Flags.ProfileCheck)
    PM.addPass(createModuleToFunctionPassAdaptor(ProfileInjectorPass()));
  return PM;
}

ModulePassManager closing(Session &S, Written What) {
  const OptFlags &Flags = optFlags();
  OptRun &Run = optRun();
  ModulePassManager PM;
  if (!toolFlags().NoVerify)
    PM.addPass(VerifierPass());
  if (Flags.Debugify)
    PM.addPass(NewPMCheckDebugifyPass(false, "", &Run.DebugifyFigures));
  if (Flags.KeepsDebugInfo)
    PM.addPass(NewPMCheckDebugifyPass(false, "", nullptr, DebugifyMode::OriginalDebugInfo, &Run.DebugInfoBefore,
                                      Flags.DebugInfoReport));
  if (Flags.ProfileCheck)
    PM.addPass(ProfileVerifierPass());
  // `opt` keeps the order of uses in bitcode, and not in text. The writers themselves read the flags that change that.
  if (What == Written::Assembly)
    PM.addPass(PrintModulePass(S.Code, "", false, Flags.Summary));
  else if (What == Written::Bitcode && Flags.Thin)
    PM.addPass(ThinLTOBitcodeWriterPass(S.Code, Run.ThinLink ? &*Run.ThinLink : nullptr, true));
  else if (What == Written::Bitcode)
    PM.addPass(BitcodeWriterPass(S.Code, true, Flags.Summary, Flags.Hash));
  return PM;
}
} // namespace

extern "C" {
/// Before anything else asks for the session's optimizer. `Extensions` are the plugins that LLVM was built with.
bool pl_opt_tailor(Session *S, bool Extensions) {
  if (hasExtensionFlags())
    additions().Callbacks.push_back(
        [S](PassBuilder &Builder) { addExtensionFlags(Builder, [S]() -> PassBuilder & { return optimizerOf(*S).Builder; }); });
  if (Extensions) {
#define HANDLE_EXTENSION(Name) additions().Callbacks.push_back(get##Name##PluginInfo().RegisterPassBuilderCallbacks);
#include "llvm/Support/Extension.def"
  }
  additions().Tailor = [S](Optimizer &O) {
    instrument(O, S->M->getContext());
    chooseAnalyses(O, *S->M);
    addLegacyPasses(O.Builder);
  };
  return guarded([&] { checkExtensionFlags(optimizerOf(*S).Builder); });
}

/// What runs before the pipeline, a line break, and what runs after it, in the words of `-print-pipeline-passes`.
Text pl_opt_describe_ends(Session *S, Written What) {
  const auto NameOf = [S](StringRef Class) {
    const StringRef Name = optimizerOf(*S).Callbacks.getPassNameForClassName(Class);
    return Name.empty() ? Class : Name;
  };
  return reply([&](raw_ostream &OS) {
    opening().printPipeline(OS, NameOf);
    closing(*S, What).printPipeline(OS << '\n', NameOf);
  });
}

bool pl_opt_begin(Session *S) {
  return guarded([&] { opening().run(*S->M, optimizerOf(*S).Modules); });
}

/// Verifies the module and makes the outputs. No pass may run afterwards.
bool pl_opt_end(Session *S, Written What, bool ThinLink) {
  if (ThinLink)
    optRun().ThinLink.emplace();
  return guarded([&] {
    closing(*S, What).run(*S->M, optimizerOf(*S).Modules);
    OptInstruments.reset();
    if (optFlags().DebugifyEach && !optFlags().DebugifyReport.empty() && !hasFailed())
      exportDebugifyStats(optFlags().DebugifyReport, optRun().DebugifyFigures);
  });
}

Text pl_opt_thin_link() { return text(optRun().ThinLink->contents()); }
}
} // namespace bridge
