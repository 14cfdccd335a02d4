// LLVM's walks and wrappers, each around a pass that calls the runtime back.
#include "optimizer.h"
#include "llvm/Analysis/InlineAdvisor.h"
#include "llvm/Analysis/ReplayInlineAdvisor.h"
#include "llvm/Transforms/Coroutines/CoroConditionalWrapper.h"
#include "llvm/Transforms/IPO/Inliner.h"
#include "llvm/Transforms/Scalar/SimpleLoopUnswitch.h"
#include "llvm/Transforms/Vectorize/LoopVectorize.h"

namespace bridge {
namespace {
/// Stands where LLVM has a manager of several passes.
struct CallBack {
  Optimizer &O;
  Runnable &Block;

  /// LLVM's instrumentation passes over names that end like this.
  static StringRef name() { return "RuntimePassManager"; }
  static bool isRequired() { return true; }
  void printPipeline(raw_ostream &OS, function_ref<StringRef(StringRef)>) { OS << Block.PrintedSteps; }

  template <class Unit> PreservedAnalyses visit(Visit &V) {
    // LLVM's walks cannot be stopped, so after a failure they go on with nothing to do.
    if (!Block.Steps)
      return PreservedAnalyses::all();
    V.Outer = std::exchange(O.Visited, &V);
    // No fatal error may jump over Rust's frames.
    const Activity Walking = std::exchange(Current, {});
    if (!Block.Steps->Run(Block.Steps))
      Block.Steps = nullptr;
    Current = Walking;
    O.Visited = V.Outer;
    if (O.IsBroken)
      _longjmp(*Current.Landing, 1);
    updateCallGraph(O, V);
    // Each step has invalidated this unit's own results.
    V.Kept.preserveSet<AllAnalysesOn<Unit>>();
    return std::move(V.Kept);
  }

  PreservedAnalyses run(Module &, ModuleAnalysisManager &) {
    Visit V;
    return visit<Module>(V);
  }
  PreservedAnalyses run(LazyCallGraph::SCC &C, CGSCCAnalysisManager &, LazyCallGraph &G, CGSCCUpdateResult &Updates) {
    Visit V;
    std::tie(V.Component, V.Graph, V.GraphUpdates) = std::tuple(&C, &G, &Updates);
    return visit<LazyCallGraph::SCC>(V);
  }
  PreservedAnalyses run(Function &F, FunctionAnalysisManager &) {
    Visit V;
    V.F = &F;
    return visit<Function>(V);
  }
  PreservedAnalyses run(Loop &L, LoopAnalysisManager &, LoopStandardAnalysisResults &Results, LPMUpdater &Updates) {
    Visit V;
    std::tie(V.F, V.L, V.LoopResults, V.LoopUpdates) = std::tuple(L.getHeader()->getParent(), &L, &Results, &Updates);
    V.WasOutermost = L.isOutermost();
    return visit<Loop>(V);
  }
};

/// The same under the name of that manager, which `-print-changed` and `-debug-pass-manager` show.
template <class Manager> struct Like : CallBack {
  static StringRef name() { return Manager::name(); }
};

/// The value of a flag that LLVM keeps to itself.
template <class T> const T &hiddenFlag(StringRef Name) {
  return static_cast<cl::opt<T> *>(cl::getRegisteredOptions().lookup(Name))->getValue();
}

/// What LLVM's `ModuleInlinerWrapperPass` does around its passes.
struct WithAdvisor {
  CallBack Steps;
  InlineParams Limits;
  InlineContext Where;

  // `-opt-bisect-limit` counts that pass, and may skip it.
  static StringRef name() { return ModuleInlinerWrapperPass::name(); }
  void printPipeline(raw_ostream &OS, function_ref<StringRef(StringRef)> Names) { Steps.printPipeline(OS, Names); }

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &AM) {
    using Replay = ReplayInlinerSettings;
    const Replay Replayed{hiddenFlag<std::string>("cgscc-inline-replay"),
                          hiddenFlag<Replay::Scope>("cgscc-inline-replay-scope"),
                          hiddenFlag<Replay::Fallback>("cgscc-inline-replay-fallback"),
                          {hiddenFlag<CallSiteFormat::Format>("cgscc-inline-replay-format")}};
    const auto Mode = Where.Pass == InlinePass::EarlyInliner ? InliningAdvisorMode::Default
                                                             : hiddenFlag<InliningAdvisorMode>("enable-ml-inliner");
    if (!AM.getResult<InlineAdvisorAnalysis>(M).tryCreate(Limits, Mode, Replayed, Where)) {
      fail("LLVM has no inlining advisor for -enable-ml-inliner and -cgscc-inline-replay as they are given");
      return PreservedAnalyses::all();
    }
    Steps.run(M, AM);
    // The steps have invalidated all else.
    PreservedAnalyses Kept = PreservedAnalyses::all();
    if (!hiddenFlag<bool>("keep-inline-advisor-for-printing"))
      Kept.abandon<InlineAdvisorAnalysis>();
    return Kept;
  }
};

template <class Wrapper> Wrapper around(CallBack Steps) {
  Wrapper Whole;
  Whole.addPass(std::move(Steps));
  return Whole;
}

bool addBlock(ModulePassManager &PM, const Step &S, CallBack Steps, bool) {
  if (S.flag("no-rerun"))
    fail("only a walk in a `cgscc` block can have `no-rerun`");
  if (S.Name == "function")
    PM.addPass(createModuleToFunctionPassAdaptor(Like<FunctionPassManager>{Steps}, S.flag("eager-inv")));
  else if (S.Name == "cgscc")
    PM.addPass(createModuleToPostOrderCGSCCPassAdaptor(Like<CGSCCPassManager>{Steps}));
  else if (S.Name == "coro-cond")
    PM.addPass(CoroConditionalWrapper(around<ModulePassManager>(Steps)));
  else if (S.Name == "inline-advisor")
    PM.addPass(WithAdvisor{
        Steps, inlineParams(S), {S.phase("phase"), S.flag("early") ? InlinePass::EarlyInliner : InlinePass::CGSCCInliner}});
  return !PM.isEmpty();
}

bool addBlock(CGSCCPassManager &PM, const Step &S, CallBack Steps, bool) {
  const int64_t Rounds = std::min<int64_t>(S.number("raw"), INT_MAX);
  if (S.Name == "function")
    PM.addPass(createCGSCCToFunctionPassAdaptor(Like<FunctionPassManager>{Steps}, S.flag("eager-inv"), S.flag("no-rerun")));
  else if (S.Name == "devirt" && Rounds > 0)
    PM.addPass(createDevirtSCCRepeatedPass(Like<CGSCCPassManager>{Steps}, Rounds));
  else if (S.Name == "devirt")
    PM.addPass(std::move(Steps));
  return !PM.isEmpty();
}

bool addBlock(FunctionPassManager &PM, const Step &S, CallBack Steps, bool OnlyNests) {
  using Named = Like<LoopPassManager>;
  using Model = detail::PassModel<Loop, Named, LoopAnalysisManager, LoopStandardAnalysisResults &, LPMUpdater &>;
  if (S.Name == "loop" || S.Name == "loop-mssa")
    PM.addPass(FunctionToLoopPassAdaptor(std::make_unique<Model>(Named{Steps}), S.Name == "loop-mssa", OnlyNests));
  else if (S.Name == "extra-vector-passes")
    PM.addPass(around<ExtraFunctionPassManager<ShouldRunExtraVectorPasses>>(Steps));
  return !PM.isEmpty();
}

bool addBlock(LoopPassManager &PM, const Step &S, CallBack Steps, bool) {
  if (S.Name == "extra-simple-loop-unswitch-passes")
    PM.addPass(around<ExtraLoopPassManager<ShouldRunExtraSimpleLoopUnswitch>>(Steps));
  return !PM.isEmpty();
}
} // namespace

InlineParams inlineParams(const Step &S) {
  const int Threshold = std::clamp<int64_t>(S.number("threshold"), -1, INT_MAX);
  const OptimizationLevel Level = S.level("level");
  InlineParams Limits;
  if (S.flag("early")) {
    Limits.DefaultThreshold = Threshold;
  } else {
    Limits = Threshold < 0 ? getInlineParams(Level.getSpeedupLevel(), Level.getSizeLevel()) : getInlineParams(Threshold);
  }
  if (S.has("hint-threshold") && S.number("hint-threshold") >= 0)
    Limits.HintThreshold = std::min<int64_t>(S.number("hint-threshold"), INT_MAX);
  if (S.text("hot-call-sites") == "false")
    Limits.HotCallSiteThreshold = 0;
  if (S.text("deferral") == "on" || S.text("deferral") == "off")
    Limits.EnableDeferral = S.text("deferral") == "on";
  return Limits;
}

extern "C" {
/// A walk or an adaptor that stands in a block of `Level`. Null on failure.
Runnable *pl_make_block(Session *S, Kind Level, Text Name, Slice<Argument> Arguments, bool OnlyNests) {
  Runnable *Made = nullptr;
  const bool Succeeded = guarded([&] {
    Optimizer &O = optimizerOf(*S);
    Made = &O.add(Level);
    const Step Block{ref(Name), {Arguments.Data, Arguments.Size}};
    if (!std::visit([&](auto &PM) { return addBlock(PM, Block, CallBack{O, *Made}, OnlyNests); }, Made->Manager))
      fail("LLVM has no block `" + Block.Name + "` at this level");
  });
  return Succeeded ? Made : nullptr;
}
}
} // namespace bridge
