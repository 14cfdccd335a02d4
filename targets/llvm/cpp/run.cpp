// Running one pass on one unit, and wiring it to the analyses that Rust chose for it.
#include "bridge.h"
#include "llvm/Analysis/CallGraph.h"
#include "llvm/Analysis/CallGraphSCCPass.h"
#include "llvm/CodeGen/GlobalISel/CSEInfo.h"
#include "llvm/CodeGen/GlobalISel/IRTranslator.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/Passes.h"
#include "llvm/CodeGen/SelectionDAGISel.h"
#include "llvm/CodeGen/TargetInstrInfo.h"

namespace bridge {
std::tuple<Pass *, bool> AnalysisTable::getOnTheFlyPass(Pass *User, AnalysisID ID, Function &F) {
  // The pass may hold on to several results for one function, so all are recomputed in place.
  const std::vector<Pass *> &Analyses = PerFunction[User];
  for (Pass *A : Analyses)
    A->releaseMemory();
  Pass *Wanted = nullptr;
  bool Changed = false;
  for (Pass *A : Analyses) {
    Changed |= static_cast<FunctionPass *>(A)->runOnFunction(F);
    (*getAvailableAnalysis())[A->getPassID()] = A;
    if (A->getPassID() == ID)
      Wanted = A;
  }
  for (Pass *A : Analyses)
    getAvailableAnalysis()->erase(A->getPassID());
  if (!Wanted)
    report_fatal_error("a module pass asked for an analysis that it does not declare");
  return {Wanted, Changed};
}

static CallGraph &graphOf(Pass *Analysis) { return static_cast<CallGraphWrapperPass *>(Analysis)->getCallGraph(); }

/// 1 if the IR changed, 0 if not, -1 on failure.
template <class F> static int attempt(Pass *P, Function *Subject, F Body) {
  bool Changed = false;
  const bool Succeeded = guarded([&] {
    Current.Running = P;
    Current.Subject = Subject;
    Changed = Body();
  });
  return Succeeded ? Changed : -1;
}

/// The same for a run on a unit.
template <class F> static int attemptRun(Pass *P, Function *Subject, F Body) {
  return attempt(P, Subject, [&] { return ReportsOnRuns ? runWithReports(P, Subject, Body) : Body(); });
}

/// `prologepilog` takes the slot in a lifetime marker for an address, and crashes. LLVM leaves it to two optional
/// passes to delete the markers, `stack-coloring` and `dead-mi-elimination`, and both may have been skipped.
static void dropLifetimeMarkers(Pass *P, Function &F) {
  if (MachineFunction *MF = P->getAnalysis<MachineModuleInfoWrapperPass>().getMMI().getMachineFunction(F))
    if (MF->getFrameInfo().hasStackObjects())
      for (MachineBasicBlock &Block : *MF)
        for (MachineInstr &I : make_early_inc_range(Block))
          if (I.isLifetimeMarker())
            I.eraseFromParent();
}

/// A thunk against speculation is made in the middle of a walk, and gets its one block from the selector. After a
/// barrier it has none, which crashes most passes. So it gets a return, as from the selector, for its pass to replace.
static void fillThunk(Pass *P, Function &F) {
  bool Selects = dynamic_cast<SelectionDAGISelLegacy *>(P) || P->getPassID() == &IRTranslator::ID ||
                 P->getPassID() == &GISelCSEAnalysisWrapperPass::ID;
  if (Selects || !dynamic_cast<MachineFunctionPass *>(P))
    return;
  MachineFunction *MF = P->getAnalysis<MachineModuleInfoWrapperPass>().getMMI().getMachineFunction(F);
  if (!MF || !MF->empty() || !MF->getProperties().hasNoVRegs())
    return;
  MF->getProperties().setNoPHIs();
  MF->push_back(MF->CreateMachineBasicBlock());
  BuildMI(&MF->front(), DebugLoc(), MF->getSubtarget().getInstrInfo()->get(TargetOpcode::PATCHABLE_RET));
}

enum class Joint : uint8_t {
  /// `User` can look up analyses. This comes first for each pass.
  Adopt,
  /// `User`'s `getAnalysis` finds `Analysis`.
  Bind,
  /// `Analysis` runs, after those bound earlier, when the module pass `User` asks about a function.
  BindPerFunction,
  /// The immutable pass `User` is available for the rest of the session.
  Install,
};

/// Two passes, by their places in `Session::Passes`.
struct Wire {
  Joint How;
  uint32_t User, Analysis;
};

extern "C" {
bool pl_wire(Session *S, Slice<Wire> Wires) {
  // A resolver cannot reserve room, but a copy that is cleared keeps it. That saves growing each list.
  AnalysisResolver Roomy(S->Shared.Table);
  for (Pass *P : ArrayRef(S->Passes).take_front(6))
    Roomy.addAnalysisImplsPair(P, P);
  return guarded([&] {
    for (const Wire &W : ArrayRef(Wires.Data, Wires.Size)) {
      Pass *User = S->Passes[W.User], *Analysis = S->Passes[W.Analysis];
      switch (W.How) {
      case Joint::Adopt:
        User->setResolver(new AnalysisResolver(Roomy));
        User->getResolver()->clearAnalysisImpls();
        break;
      case Joint::Bind: User->getResolver()->addAnalysisImplsPair(Analysis->getPassID(), Analysis); break;
      case Joint::BindPerFunction: S->Shared.Table.PerFunction[User].push_back(Analysis); break;
      case Joint::Install: S->Shared.addImmutablePass(User->getAsImmutablePass()); break;
      }
    }
  });
}

/// Whether `getAnalysisIfAvailable` finds the pass.
void pl_set_available(Session *S, Pass *P, bool Available) {
  auto &Table = *S->Shared.Table.getAvailableAnalysis();
  if (Available)
    Table[P->getPassID()] = P;
  else
    Table.erase(P->getPassID());
}

void pl_release(Pass *P) { P->releaseMemory(); }

int pl_initialize(Session *S, Pass *P) {
  return attempt(P, nullptr, [&] { return P->doInitialization(*S->M); });
}

int pl_finalize(Session *S, Pass *P) {
  return attempt(P, nullptr, [&] { return P->doFinalization(*S->M); });
}

int pl_run_on_module(Session *S, ModulePass *P) {
  return attemptRun(P, nullptr, [&] { return P->runOnModule(*S->M); });
}

/// Also for a machine pass, which finds the function's machine code itself.
int pl_run_on_function(FunctionPass *P, Function *F) {
  if (P->getPassID() == &PrologEpilogCodeInserterID)
    dropLifetimeMarkers(P, *F);
  if (F->hasFnAttribute(Attribute::Naked) && F->getName().starts_with("__llvm_"))
    fillThunk(P, *F);
  return attemptRun(P, F, [&] { return P->runOnFunction(*F); });
}

int pl_run_on_loop(Session *S, LoopPass *P, Function *F, Loop *L) {
  return attemptRun(P, F, [&] { return P->runOnLoop(L, S->loops()); });
}

int pl_run_on_region(Session *S, RegionPass *P, Function *F, Region *R) {
  return attemptRun(P, F, [&] { return P->runOnRegion(R, S->regions()); });
}

int pl_run_on_component(CallGraphSCCPass *P, Pass *Graph, Slice<Function *> Functions) {
  return attemptRun(P, Functions.Data[0], [&] {
    CallGraph &Calls = graphOf(Graph);
    SmallVector<CallGraphNode *, 4> Nodes;
    for (Function *F : ArrayRef(Functions.Data, Functions.Size))
      Nodes.push_back(Calls[F]);
    CallGraphSCC Component(Calls, nullptr);
    Component.initialize(Nodes);
    return P->runOnSCC(Component);
  });
}

int pl_enter_call_graph(CallGraphSCCPass *P, Pass *Graph) {
  return attempt(P, nullptr, [&] { return P->doInitialization(graphOf(Graph)); });
}

int pl_leave_call_graph(CallGraphSCCPass *P, Pass *Graph) {
  return attempt(P, nullptr, [&] { return P->doFinalization(graphOf(Graph)); });
}

int pl_announce_loop(Session *S, LoopPass *P, Function *F, Loop *L) {
  return attempt(P, F, [&] { return P->doInitialization(L, S->loops()); });
}

int pl_leave_loops(LoopPass *P, Function *F) {
  return attempt(P, F, [&] { return P->doFinalization(); });
}

int pl_announce_region(Session *S, RegionPass *P, Function *F, Region *R) {
  return attempt(P, F, [&] { return P->doInitialization(R, S->regions()); });
}

int pl_leave_regions(RegionPass *P, Function *F) {
  return attempt(P, F, [&] { return P->doFinalization(); });
}
}
} // namespace bridge
