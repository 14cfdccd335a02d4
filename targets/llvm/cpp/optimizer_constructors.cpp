// The optimizer's passes that have settings which LLVM's own text cannot express.
//
// With no argument written, each is what its bare name is in `opt`.
#include "optimizer.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Analysis/ProfileSummaryInfo.h"
#include "llvm/CodeGen/LibcallLoweringInfo.h"
#include "llvm/Support/VirtualFileSystem.h"
#include "llvm/Transforms/IPO/AlwaysInliner.h"
#include "llvm/Transforms/IPO/ExpandVariadics.h"
#include "llvm/Transforms/IPO/Internalize.h"
#include "llvm/Transforms/IPO/LowerTypeTests.h"
#include "llvm/Transforms/IPO/MemProfContextDisambiguation.h"
#include "llvm/Transforms/IPO/ModuleInliner.h"
#include "llvm/Transforms/IPO/OpenMPOpt.h"
#include "llvm/Transforms/IPO/SampleProfile.h"
#include "llvm/Transforms/IPO/WholeProgramDevirt.h"
#include "llvm/Transforms/Instrumentation/InstrProfiling.h"
#include "llvm/Transforms/Instrumentation/MemProfUse.h"
#include "llvm/Transforms/Instrumentation/PGOForceFunctionAttrs.h"
#include "llvm/Transforms/Instrumentation/PGOInstrumentation.h"
#include "llvm/Transforms/Scalar/JumpTableToSwitch.h"
#include "llvm/Transforms/Scalar/LoopUnrollAndJamPass.h"
#include "llvm/Transforms/Scalar/LoopUnrollPass.h"
#include "llvm/Transforms/Scalar/TailRecursionElimination.h"
#include "llvm/Transforms/Vectorize/LoopIdiomVectorize.h"
#include "llvm/Transforms/Vectorize/VectorCombine.h"

namespace bridge {
namespace {
template <class Manager, class Pass> bool made(Manager &PM, Pass P) {
  PM.addPass(std::move(P));
  return true;
}

int speedOf(const Step &S) { return S.level("level").getSpeedupLevel(); }

/// Whether the step is this pass as we declare it. A user's own declaration may have other parameters.
bool isOurs(const Step &S, StringRef Name, StringRef Parameter) { return S.Name == Name && S.has(Parameter); }

bool constructProfilePass(const Step &S, ModulePassManager &PM) {
  std::string File = S.text("file").str(), Remapping = S.text("remapping-file").str();
  if (isOurs(S, "pgo-instr-gen", "cs"))
    return made(PM, PGOInstrumentationGen(S.flag("cs") ? PGOInstrumentationType::CSFDO : PGOInstrumentationType::FDO));
  if (isOurs(S, "pgo-instr-gen-create-var", "file"))
    return made(PM, PGOInstrumentationGenCreateVar(File, S.flag("sampling")));
  if (isOurs(S, "pgo-instr-use", "file"))
    return made(PM, PGOInstrumentationUse(File, Remapping, S.flag("cs")));
  if (isOurs(S, "instrprof", "file")) {
    InstrProfOptions Options;
    Options.InstrProfileOutput = File;
    Options.DoCounterPromotion = S.flag("promote");
    Options.UseBFIInPromotion = S.flag("bfi");
    Options.Sampling = S.flag("sampling");
    Options.Atomic = S.flag("atomic");
    return made(PM, InstrProfilingLoweringPass(Options, S.flag("cs")));
  }
  if (isOurs(S, "sample-profile", "file"))
    return made(PM, SampleProfileLoaderPass(File, Remapping, S.phase("phase"), nullptr, !S.flag("inlining"),
                                            S.flag("flattened")));
  if (isOurs(S, "pgo-icall-prom", "in-lto"))
    return made(PM, PGOIndirectCallPromotion(S.flag("in-lto"), S.flag("sample")));
  if (S.Name == "pgo-force-function-attrs" && S.wrote("cold")) {
    using Cold = PGOOptions::ColdFuncOpt;
    return made(PM, PGOForceFunctionAttrsPass(StringSwitch<Cold>(S.text("cold"))
                                                  .Case("optsize", Cold::OptSize)
                                                  .Case("minsize", Cold::MinSize)
                                                  .Case("optnone", Cold::OptNone)
                                                  .Default(Cold::Default)));
  }
  // LLVM's parser has this parameter, but not for a file whose name holds a comma or a semicolon.
  if (isOurs(S, "memprof-use", "profile-filename"))
    return made(PM, MemProfUsePass(S.text("profile-filename").str()));
  if (isOurs(S, "memprof-context-disambiguation", "sample"))
    return made(PM, MemProfContextDisambiguation(nullptr, S.flag("sample")));
  return false;
}

LoopUnrollOptions unrollOptions(const Step &S) {
  LoopUnrollOptions Options(speedOf(S), S.flag("forced-only"), S.flag("forget-scev"));
  auto Written = [&](StringRef Parameter) {
    return S.wrote(Parameter) ? std::optional(S.flag(Parameter)) : std::nullopt;
  };
  Options.AllowPartial = Written("partial");
  Options.AllowPeeling = Written("peeling");
  Options.AllowProfileBasedPeeling = Written("profile-peeling");
  Options.AllowRuntime = Written("runtime");
  Options.AllowUpperBound = Written("upperbound");
  if (int64_t Most = S.number("full-unroll-max"); S.wrote("full-unroll-max") && Most >= 0)
    Options.setFullUnrollMaxCount(std::min<int64_t>(Most, UINT_MAX));
  return Options;
}
} // namespace

bool construct(Optimizer &, const Step &S, ModulePassManager &PM) {
  StringRef Mode = S.text("mode");
  if (isOurs(S, "always-inline", "lifetime"))
    return made(PM, AlwaysInlinerPass(S.flag("lifetime")));
  if (isOurs(S, "module-inline", "level"))
    return made(PM, ModuleInlinerPass(inlineParams(S), InliningAdvisorMode::Default, S.phase("phase")));
  if (isOurs(S, "openmp-opt", "phase"))
    return made(PM, OpenMPOptPass(S.phase("phase")));
  if (isOurs(S, "expand-variadics", "mode"))
    return made(PM, ExpandVariadicsPass(StringSwitch<ExpandVariadicsMode>(Mode)
                                            .Case("optimize", ExpandVariadicsMode::Optimize)
                                            .Case("lowering", ExpandVariadicsMode::Lowering)
                                            .Default(ExpandVariadicsMode::Disable)));
  if (isOurs(S, "lowertypetests", "mode")) {
    using lowertypetests::DropTestKind;
    auto Drop = StringSwitch<DropTestKind>(Mode)
                    .Case("drop-assumes", DropTestKind::Assume)
                    .Case("drop-all", DropTestKind::All)
                    .Default(DropTestKind::None);
    return made(PM, Mode == "flags" ? LowerTypeTestsPass() : LowerTypeTestsPass(nullptr, nullptr, Drop));
  }
  if (isOurs(S, "wholeprogramdevirt", "mode"))
    return made(PM, Mode == "flags" ? WholeProgramDevirtPass()
                                    : WholeProgramDevirtPass(nullptr, nullptr, Mode == "speculative"));
  if (isOurs(S, "internalize", "preserve-gv")) {
    SmallVector<StringRef> Words;
    SplitString(S.text("preserve-gv"), Words);
    if (Words.empty())
      return made(PM, InternalizePass());
    StringSet<> Names;
    Names.insert_range(Words);
    return made(PM, InternalizePass([Names](const GlobalValue &GV) { return Names.contains(GV.getName()); }));
  }
  return constructProfilePass(S, PM);
}

bool construct(Optimizer &, const Step &S, CGSCCPassManager &PM) {
  return isOurs(S, "openmp-opt-cgscc", "phase") && made(PM, OpenMPOptCGSCCPass(S.phase("phase")));
}

bool construct(Optimizer &O, const Step &S, FunctionPassManager &PM) {
  // These expect a back end to have computed an analysis of the module, and cannot ask for it. No change invalidates it.
  if (S.Name == "codegenprepare" || S.Name == "select-optimize")
    O.Modules.getResult<ProfileSummaryAnalysis>(O.M);
  if (S.Name == "expand-ir-insts")
    O.Modules.getResult<LibcallLoweringModuleAnalysis>(O.M);
  if (isOurs(S, "tailcallelim", "update-entry-count"))
    return made(PM, TailCallElimPass(S.flag("update-entry-count")));
  if (isOurs(S, "vector-combine", "early"))
    return made(PM, VectorCombinePass(S.flag("early")));
  if (isOurs(S, "jump-table-to-switch", "in-lto"))
    return made(PM, JumpTableToSwitchPass(S.flag("in-lto")));
  return isOurs(S, "loop-unroll", "level") && made(PM, LoopUnrollPass(unrollOptions(S)));
}

bool construct(Optimizer &, const Step &S, LoopPassManager &PM) {
  if (isOurs(S, "loop-unroll-full", "level"))
    return made(PM, LoopFullUnrollPass(speedOf(S), S.flag("forced-only"), S.flag("forget-scev")));
  if (isOurs(S, "loop-unroll-and-jam", "level"))
    return made(PM, LoopUnrollAndJamPass(speedOf(S)));
  if (isOurs(S, "loop-idiom-vectorize", "predicated")) {
    using Style = LoopIdiomVectorizeStyle;
    return made(PM, LoopIdiomVectorizePass(S.flag("predicated") ? Style::Predicated : Style::Masked));
  }
  return false;
}
} // namespace bridge
