// What the files that run the passes of LLVM's new pass manager share.
//
// A step is a manager of one pass, which invalidates that pass's analyses. Call-graph and loop passes update
// structures that only LLVM's adaptors can make, so those walk, and call the runtime back for each unit.
#pragma once

#include "bridge.h"
#include "llvm/Analysis/InlineCost.h"
#include "llvm/Passes/PassBuilder.h"
#include <variant>

namespace bridge {
/// One parameter of a step. A `bool` is `true` or `false`.
struct Argument {
  Text Name, Value;
  bool IsSwitch, IsWritten;
};

/// A pass, an adaptor or a walk, as a schedule has it. A parameter that is not declared is empty, false or 0.
struct Step {
  StringRef Name;
  ArrayRef<Argument> Arguments;

  const Argument *find(StringRef Parameter) const;
  bool has(StringRef Parameter) const { return find(Parameter); }
  bool wrote(StringRef Parameter) const { return has(Parameter) && find(Parameter)->IsWritten; }
  StringRef text(StringRef Parameter) const { return has(Parameter) ? ref(find(Parameter)->Value) : ""; }
  bool flag(StringRef Parameter) const { return text(Parameter) == "true"; }
  int64_t number(StringRef Parameter) const;
  /// Takes `O0` to `Oz`, and a speed as a number.
  OptimizationLevel level(StringRef Parameter) const;
  ThinOrFullLTOPhase phase(StringRef Parameter) const;
};

/// From the parameters of `inline-advisor`.
InlineParams inlineParams(const Step &S);

/// Rust's steps of one block. They run on the optimizer's current visit, and say whether the walk should go on.
struct Body {
  bool (*Run)(Body *);
};

/// A step that is ready to run.
struct Runnable {
  std::variant<ModulePassManager, CGSCCPassManager, FunctionPassManager, LoopPassManager> Manager;
  /// For a block, while it runs, and while it is printed.
  Body *Steps = nullptr;
  StringRef PrintedSteps;
};

/// A unit whose steps are running. The members after `Kept` are set as far as its level has them.
struct Visit {
  Visit *Outer = nullptr;
  PreservedAnalyses Kept = PreservedAnalyses::all();
  LazyCallGraph::SCC *Component = nullptr;
  LazyCallGraph *Graph = nullptr;
  CGSCCUpdateResult *GraphUpdates = nullptr;
  /// The members that Rust has changed, and whose calls the graph has yet to learn.
  SmallVector<Function *, 0> Stale;
  Function *F = nullptr;
  Loop *L = nullptr;
  LoopStandardAnalysisResults *LoopResults = nullptr;
  LPMUpdater *LoopUpdates = nullptr;
  bool WasOutermost = false;
};

/// The analyses and the steps of one module.
struct Optimizer {
  Module &M;
  /// Null if the module has no triple.
  TargetMachine *TM;
  /// What `Additions::Tailor` wants to last as long as the analyses.
  std::vector<std::shared_ptr<void>> Kept;
  PassInstrumentationCallbacks Callbacks;
  // The later ones point into the earlier ones.
  LoopAnalysisManager Loops;
  FunctionAnalysisManager Functions;
  CGSCCAnalysisManager Components;
  ModuleAnalysisManager Modules;
  PassBuilder Builder;
  /// For `Foreign`, because a plugin may count on a builder having them. They are never called.
  PassInstrumentationCallbacks Unheard;
  /// Has only the callbacks of plugins and commands, because a target's passes are steps of its pipeline.
  std::optional<PassBuilder> Foreign;
  std::vector<std::unique_ptr<Runnable>> Steps;
  Visit Root, *Visited = &Root;
  /// Whether a fatal error has left a pass half-way.
  bool IsBroken = false;

  explicit Optimizer(Session &S);
  /// An empty one.
  Runnable &add(Kind Level);
  /// As `-print-pipeline-passes` has it.
  template <class Pass> std::string print(Pass &P) {
    std::string Printed;
    raw_string_ostream OS(Printed);
    P.printPipeline(OS, [&](StringRef Class) {
      StringRef Name = Callbacks.getPassNameForClassName(Class);
      return Name.empty() ? Class : Name;
    });
    return Printed;
  }
};

/// It is made at the first call.
Optimizer &optimizerOf(Session &S);

/// Tells the call graph what Rust has done to the members of the visited component.
void updateCallGraph(Optimizer &O, Visit &V);

/// What a command adds to each optimizer of its process.
struct Additions {
  /// These are treated like plugins, and come before and after the real ones.
  std::vector<std::function<void(PassBuilder &)>> Callbacks, LateCallbacks;
  /// Registers instrumentation, and the analyses that differ from the defaults. Without it, `optnone` is honored and the
  /// library functions are those of the target machine.
  std::function<void(Optimizer &)> Tailor;
  /// For the passes that build a pipeline of their own, such as `function-simplification`.
  std::optional<PipelineTuningOptions> Tuning;
  std::optional<PGOOptions> Profile;
};
Additions &additions();

/// Adds a pass whose arguments LLVM's parser cannot take. False for any other.
bool construct(Optimizer &O, const Step &S, ModulePassManager &PM);
bool construct(Optimizer &O, const Step &S, CGSCCPassManager &PM);
bool construct(Optimizer &O, const Step &S, FunctionPassManager &PM);
bool construct(Optimizer &O, const Step &S, LoopPassManager &PM);
} // namespace bridge
