// The units that passes run on: their children, their text and their verifiers.
#include "bridge.h"
#include "llvm/Analysis/CallGraph.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/RegionInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Verifier.h"

namespace bridge {
/// The analyses that walks are built from.
struct WalkAnalyses {
  AnalysisID CallGraph, Loops, Dominators, Regions;
};

static LoopInfo &loopsOf(Pass *Analysis) { return static_cast<LoopInfoWrapperPass *>(Analysis)->getLoopInfo(); }
static RegionInfo &regionsOf(Pass *Analysis) { return static_cast<RegionInfoPass *>(Analysis)->getRegionInfo(); }

static Text textOf(const Value &V) {
  return reply([&](raw_ostream &OS) { OS << V; });
}

extern "C" {
WalkAnalyses pl_walk_analyses() {
  return {&CallGraphWrapperPass::ID, &LoopInfoWrapperPass::ID, &DominatorTreeWrapperPass::ID, &RegionInfoPass::ID};
}

Module *pl_module(Session *S) { return S->M; }

/// What `Caller` calls directly or, for null, what can be called from outside the module.
Slice<Function *> pl_callees(Pass *Graph, Function *Caller) {
  CallGraph &Calls = static_cast<CallGraphWrapperPass *>(Graph)->getCallGraph();
  std::vector<Function *> Callees;
  for (auto &Call : *(Caller ? Calls[Caller] : Calls.getExternalCallingNode()))
    if (Function *Callee = Call.second->getFunction())
      Callees.push_back(Callee);
  return reply(std::move(Callees));
}

/// The loops directly inside `Parent` or, for null, the outermost ones.
Slice<Loop *> pl_inner_loops(Pass *Loops, Loop *Parent) {
  const std::vector<Loop *> &Inner = Parent ? Parent->getSubLoops() : loopsOf(Loops).getTopLevelLoops();
  return {Inner.data(), Inner.size()};
}

/// A deleted loop must not be read, so this goes by its address and that of its last header.
bool pl_loop_exists(Pass *Loops, Loop *L, BasicBlock *Header) {
  LoopInfo &Info = loopsOf(Loops);
  return Info.getLoopFor(Header) == L || is_contained(Info.getLoopsInPreorder(), L);
}

BasicBlock *pl_loop_header(Loop *L) { return L->getHeader(); }
Slice<BasicBlock *> pl_loop_blocks(Loop *L) { return {L->getBlocks().data(), L->getNumBlocks()}; }

/// The regions directly inside `Parent` or, for null, the one that is the whole function.
Slice<Region *> pl_inner_regions(Pass *Regions, Region *Parent) {
  std::vector<Region *> Inner;
  if (!Parent)
    Inner.push_back(regionsOf(Regions).getTopLevelRegion());
  else
    for (auto &Child : *Parent)
      Inner.push_back(Child.get());
  return reply(std::move(Inner));
}

void pl_forget_region_nodes(Pass *Regions) { regionsOf(Regions).clearNodeCache(); }
BasicBlock *pl_region_entry(Region *R) { return R->getEntry(); }

Slice<BasicBlock *> pl_region_blocks(Region *R) {
  return reply(std::vector<BasicBlock *>(R->block_begin(), R->block_end()));
}

Text pl_print_module(Module *M) {
  return reply([&](raw_ostream &OS) { OS << *M; });
}

/// With the order of each value's uses, on which the code that passes make depends.
Text pl_print_module_exactly(Module *M) {
  return reply([&](raw_ostream &OS) { M->print(OS, nullptr, /*ShouldPreserveUseListOrder=*/true); });
}

Text pl_print_function_alone(Function *F) {
  const Alone Apart(*F);
  return textOf(*F);
}

Text pl_print_function(Function *F) { return textOf(*F); }
Text pl_print_block(BasicBlock *Block) { return textOf(*Block); }
Text pl_print_instruction(Instruction *I) { return textOf(*I); }

Text pl_module_name(Module *M) { return text(M->getModuleIdentifier()); }
Text pl_function_name(Function *F) { return text(F->getName()); }
bool pl_gets_machine_code(Function *F) { return !F->isDeclarationForLinker(); }

/// `%name`, or `%7` for a block without one.
Text pl_block_label(BasicBlock *Block) {
  const Alone Apart(*Block->getParent());
  return reply([&](raw_ostream &OS) { Block->printAsOperand(OS, /*PrintType=*/false); });
}

/// The verifier's complaints; empty for valid IR.
Text pl_verify_module(Module *M) {
  return reply([&](raw_ostream &OS) { verifyModule(*M, &OS); });
}

Text pl_verify_function(Function *F) {
  return reply([&](raw_ostream &OS) { verifyFunction(*F, &OS); });
}
}
} // namespace bridge
