// One module's optimizer: its analyses, and the run of one step on the unit that is being visited.
#include "optimizer.h"
#include "llvm/Analysis/GlobalsModRef.h"
#include "llvm/Analysis/RuntimeLibcallInfo.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Bitcode/BitcodeWriterPass.h"
#include "llvm/CodeGen/CommandFlags.h"
#include "llvm/IR/Verifier.h"
#include "llvm/IRPrinter/IRPrintingPasses.h"
#include "llvm/Passes/StandardInstrumentations.h"
#include "llvm/Plugins/PassPlugin.h"
#include "llvm/Support/PrettyStackTrace.h"

namespace bridge {
Additions &additions() {
  static auto &All = *new Additions;
  return All;
}

static bool hasForeignCallbacks() { return !passPlugins().empty() || !additions().Callbacks.empty(); }

static void registerForeignCallbacks(PassBuilder &Builder) {
  for (const auto &Register : additions().Callbacks)
    Register(Builder);
  for (const PassPlugin &Plugin : passPlugins())
    Plugin.registerPassBuilderCallbacks(Builder);
  for (const auto &Register : additions().LateCallbacks)
    Register(Builder);
}

static void tailorPlainly(Optimizer &O) {
  auto OptNone = std::make_shared<OptNoneInstrumentation>(/*DebugLogging=*/false);
  OptNone->registerCallbacks(O.Callbacks);
  O.Kept.push_back(std::move(OptNone));
  if (!O.TM)
    return;
  const Triple &TT = O.TM->getTargetTriple();
  const TargetOptions &Options = O.TM->Options;
  O.Functions.registerPass([&] { return TargetLibraryAnalysis(TargetLibraryInfoImpl(TT, Options.VecLib)); });
  O.Modules.registerPass([&] {
    return RuntimeLibraryAnalysis(TT, Options.ExceptionModel, Options.FloatABIType, Options.EABIVersion,
                                  Options.MCOptions.ABIName, Options.VecLib);
  });
}

Optimizer::Optimizer(Session &S)
    : M(*S.M), TM(S.Home.TM.get()),
      Builder(TM, additions().Tuning.value_or(PipelineTuningOptions()), additions().Profile, &Callbacks) {
  if (hasForeignCallbacks()) {
    registerForeignCallbacks(Builder);
    registerForeignCallbacks(Foreign.emplace(nullptr, PipelineTuningOptions(), std::nullopt, &Unheard));
  }
  additions().Tailor ? additions().Tailor(*this) : tailorPlainly(*this);
  Builder.registerModuleAnalyses(Modules);
  Builder.registerCGSCCAnalyses(Components);
  Builder.registerFunctionAnalyses(Functions);
  Builder.registerLoopAnalyses(Loops);
  Builder.crossRegisterProxies(Loops, Functions, Components, Modules);
}

Optimizer &optimizerOf(Session &S) {
  if (!S.Optimizing)
    S.Optimizing = std::make_shared<Optimizer>(S);
  return *S.Optimizing;
}

Runnable &Optimizer::add(Kind Level) {
  Runnable &Added = *Steps.emplace_back(std::make_unique<Runnable>());
  if (Level == Kind::Cgscc)
    Added.Manager.emplace<CGSCCPassManager>();
  else if (Level == Kind::Function)
    Added.Manager.emplace<FunctionPassManager>();
  else if (Level == Kind::Loop)
    Added.Manager.emplace<LoopPassManager>();
  return Added;
}

static bool hasEnded(const Visit &V) {
  return V.L ? V.LoopUpdates->skipCurrentLoop() : V.Component && V.GraphUpdates->InvalidatedSCCs.count(V.Component);
}

/// What survives a change about which nothing is known. `GlobalsAA` outlives `none()`, since passes keep to its facts.
static PreservedAnalyses nothing() {
  PreservedAnalyses Kept = PreservedAnalyses::none();
  Kept.abandon<GlobalsAA>();
  return Kept;
}

void updateCallGraph(Optimizer &O, Visit &V) {
  for (Function *F : std::exchange(V.Stale, {})) {
    LazyCallGraph::Node &Node = V.Graph->get(*F);
    if (V.Graph->lookupSCC(Node) != V.Component)
      continue;
    V.Component = &updateCGAndAnalysisManagerForCGSCCPass(*V.Graph, *V.Component, Node, O.Components, *V.GraphUpdates,
                                                          O.Functions);
  }
}

static PreservedAnalyses runStep(Optimizer &O, Visit &, ModulePassManager &PM) { return PM.run(O.M, O.Modules); }

static PreservedAnalyses runStep(Optimizer &O, Visit &V, FunctionPassManager &PM) { return PM.run(*V.F, O.Functions); }

static PreservedAnalyses runStep(Optimizer &O, Visit &V, CGSCCPassManager &PM) {
  updateCallGraph(O, V);
  PreservedAnalyses Kept = PM.run(*V.Component, O.Components, *V.Graph, *V.GraphUpdates);
  if (V.GraphUpdates->UpdatedC)
    V.Component = V.GraphUpdates->UpdatedC;
  return Kept;
}

/// As in one manager, a pass on nests runs in the visits that began with an outermost loop, even if that has moved.
static PreservedAnalyses runStep(Optimizer &O, Visit &V, LoopPassManager &PM) {
  if (PM.getNumLoopPasses())
    return PM.run(*V.L, O.Loops, *V.LoopResults, *V.LoopUpdates);
  return V.WasOutermost ? PM.run(*V.L->getOutermostLoop(), O.Loops, *V.LoopResults, *V.LoopUpdates)
                        : PreservedAnalyses::all();
}

extern "C" {
bool pl_has_callbacks() { return hasForeignCallbacks(); }

/// Runs a step of the visited unit's level. `Steps` is for a block.
int pl_run_step(Session *S, Runnable *R, Body *Steps, Text Name) {
  Optimizer &O = *S->Optimizing;
  if (O.IsBroken)
    return fail("the optimizer cannot go on after a fatal error"), -1;
  Visit &V = *O.Visited;
  const void *Trace = SavePrettyStackState();
  R->Steps = Steps;
  // It is read after a jump.
  volatile int Changed = -1;
  const bool Succeeded = guarded([&] {
    Current.Step = ref(Name);
    Current.Subject = V.F;
    Current.Whole = &O.M;
    PreservedAnalyses Kept = std::visit([&](auto &PM) { return runStep(O, V, PM); }, R->Manager);
    Changed = !Kept.areAllPreserved();
    V.Kept.intersect(std::move(Kept));
  });
  if (Changed < 0) {
    O.IsBroken = true;
    O.Visited = &V;
    RestorePrettyStackState(Trace);
  }
  return Succeeded ? Changed : -1;
}

/// Whether the visited loop or component is gone, or waits for another visit.
bool pl_visit_has_ended(Session *S) { return hasEnded(*S->Optimizing->Visited); }
Function *pl_visited_function(Session *S) { return S->Optimizing->Visited->F; }
Loop *pl_visited_loop(Session *S) { return S->Optimizing->Visited->L; }

/// The functions of the visited component.
Slice<Function *> pl_visited_members(Session *S) {
  const Visit &V = *S->Optimizing->Visited;
  std::vector<Function *> Members;
  if (!hasEnded(V))
    for (LazyCallGraph::Node &Member : *V.Component)
      Members.push_back(&Member.getFunction());
  return reply(std::move(Members));
}

/// Drops the analyses of a function that Rust is about to change, or for null those of the whole module.
void pl_expect_change(Session *S, Function *F) {
  Optimizer &O = optimizerOf(*S);
  Visit &V = *O.Visited;
  V.Kept.intersect(nothing());
  if (!V.F && !V.Component)
    return O.Modules.invalidate(O.M, nothing());
  // Some results, such as the list of assumptions, are never invalid, because LLVM's passes update them.
  O.Functions.invalidate(*F, nothing());
  O.Functions.clear(*F, F->getName());
  if (V.Component && !is_contained(V.Stale, F))
    V.Stale.push_back(F);
}

/// Frees all results, which no back end would update.
void pl_leave_optimizer(Session *S) {
  Optimizer &O = optimizerOf(*S);
  O.Loops.clear();
  O.Functions.clear();
  O.Components.clear();
  O.Modules.clear();
}

/// For the library, what `pl_prepare` is for a back end.
bool pl_prepare_to_optimize(Session *S) {
  S->Home.Used = true;
  return guarded([&] {
    if (!S->Home.Config.likeCApi() && !FromClang)
      codegen::setFunctionAttributes(S->Home.Cpu, S->Home.Features, *S->M);
  });
}

/// Verifies the module if the machine is to, and writes it as the session's code: as text, as bitcode or not at all.
bool pl_write_ir(Session *S, FileType Form) {
  return guarded([&] {
    std::string Faults;
    if (raw_string_ostream Stream(Faults); S->Home.Verifies && verifyModule(*S->M, &Stream))
      fail("the passes have left IR that is not valid: " + Faults);
    else if (Form == FileType::Assembly)
      PrintModulePass(S->Code).run(*S->M, optimizerOf(*S).Modules);
    else if (Form == FileType::Object)
      BitcodeWriterPass(S->Code, /*ShouldPreserveUseListOrder=*/true).run(*S->M, optimizerOf(*S).Modules);
  });
}
}
} // namespace bridge
