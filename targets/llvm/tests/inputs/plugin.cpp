// One plugin for all tests. Its flags choose what it does, so that it is compiled once.
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/MachineLoopInfo.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/Plugins/PassPlugin.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Target/RegisterTargetPassConfigCallback.h"

using namespace llvm;

namespace {
cl::opt<unsigned> Alignment("loop-alignment", cl::init(64));
cl::opt<std::string> Victim("crash-in");
cl::opt<bool> Overflows("crash-by-recursion");
cl::opt<bool> Lies("fold-silently");
cl::opt<bool> WritesCode("write-the-code");
/// Each is `first:PASS`, `after:ANCHOR:PASS`, `replace:ANCHOR:PASS`, `disable:ANCHOR` or `callees-first`.
cl::list<std::string> Edits("edit");

struct AlignLoops : MachineFunctionPass {
  static inline char ID;
  AlignLoops() : MachineFunctionPass(ID) {}
  void getAnalysisUsage(AnalysisUsage &Usage) const override {
    Usage.addRequired<MachineLoopInfoWrapperPass>();
    Usage.setPreservesAll();
    MachineFunctionPass::getAnalysisUsage(Usage);
  }
  bool runOnMachineFunction(MachineFunction &Code) override {
    for (MachineLoop *Loop : getAnalysis<MachineLoopInfoWrapperPass>().getLI())
      Loop->getHeader()->setAlignment(Align(Alignment));
    return true;
  }
};

/// The planted miscompile: it takes each number to be its own absolute value.
struct FoldAbs : FunctionPass {
  static inline char ID;
  FoldAbs() : FunctionPass(ID) {}
  bool runOnFunction(Function &F) override {
    for (BasicBlock &Block : F)
      for (Instruction &I : Block)
        if (auto *Call = dyn_cast<IntrinsicInst>(&I); Call && Call->getIntrinsicID() == Intrinsic::abs)
          Call->replaceAllUsesWith(Call->getArgOperand(0));
    return !Lies;
  }
};

int descend(volatile int *Depth) { return *Depth < 0 ? 0 : 1 + descend(&(++*Depth)); }

/// With `-crash-in=finish` it crashes after the last function.
struct Crash : FunctionPass {
  static inline char ID;
  Crash() : FunctionPass(ID) {}
  static bool crashIn(StringRef Name) {
    volatile int Depth = 0;
    return Name == Victim && (Overflows ? descend(&Depth) : *static_cast<volatile int *>(nullptr));
  }
  bool runOnFunction(Function &F) override { return crashIn(F.getName()); }
  bool doFinalization(Module &) override { return crashIn("finish"); }
};

struct Stamp : ModulePass {
  static inline char ID;
  Stamp() : ModulePass(ID) {}
  bool runOnModule(Module &M) override {
    errs() << "stamped\n";
    return false;
  }
};

/// It is in no registry, as is usual for a pass that only a callback adds.
struct Announce : MachineFunctionPass {
  static inline char ID;
  Announce() : MachineFunctionPass(ID) {}
  StringRef getPassName() const override { return "Announce"; }
  bool runOnMachineFunction(MachineFunction &Code) override {
    errs() << Code.getName() << " has " << Code.getInstructionCount() << " instructions\n";
    return false;
  }
};

RegisterPass<AlignLoops> A("align-loops", "Align loops");
RegisterPass<FoldAbs> B("fold-abs", "Fold absolute values");
RegisterPass<Crash> C("crash", "Crash on purpose");
RegisterPass<Stamp> D("stamp", "Stamp the module");

AnalysisID idOf(StringRef Name) { return Pass::lookupPassInfo(Name)->getTypeInfo(); }
IdentifyingPassPtr named(StringRef Name) { return Name == "announce" ? IdentifyingPassPtr(new Announce) : idOf(Name); }

RegisterTargetPassConfigCallback Callback([](TargetMachine &, legacy::PassManagerBase &Passes, TargetPassConfig *Config) {
  for (StringRef Edit : Edits) {
    SmallVector<StringRef> Words;
    Edit.split(Words, ':');
    if (Words[0] == "first")
      Passes.add(Pass::createPass(idOf(Words[1])));
    else if (Words[0] == "after")
      Config->insertPass(idOf(Words[1]), named(Words[2]));
    else if (Words[0] == "replace")
      Config->substitutePass(idOf(Words[1]), named(Words[2]));
    else if (Words[0] == "disable")
      Config->disablePass(idOf(Words[1]));
    else
      Config->setRequiresCodeGenSCCOrder();
  }
});
} // namespace

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "test", "1", nullptr, [](Module &M, TargetMachine &, CodeGenFileType, raw_pwrite_stream &Code) {
            if (WritesCode)
              Code << M.size() << " functions\n";
            return bool(WritesCode);
          }};
}
