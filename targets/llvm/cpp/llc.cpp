// What `llc` does in its own `main`, and only the command does here.
#include "bridge.h"
#include "llvm/CodeGen/CommandFlags.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/Passes.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/InitializePasses.h"
#include "llvm/PassInfo.h"
#include "llvm/PassRegistry.h"
#include "llvm/Transforms/Utils/Cloning.h"

namespace bridge {
namespace {
/// Rust acts on some of these, but LLVM checks their values and lists them with its own.
struct LlcFlags {
  cl::list<std::string> RunPass{"run-pass", cl::CommaSeparated, cl::desc("Run only these passes, on MIR")};
  cl::opt<bool> Twice{"compile-twice", cl::desc("Run the same pass objects twice, and compare the outputs")};
  cl::opt<unsigned> Times{"time-compilations", cl::init(1), cl::desc("Compile this many times")};
  cl::opt<bool> Vocabulary{"print-mir2vec-vocab", cl::desc("Print MIR2Vec's vocabulary")};
  cl::opt<bool> Embeddings{"print-mir2vec", cl::desc("Print MIR2Vec's embeddings")};
  cl::opt<bool> NewManager{"enable-new-pm", cl::desc("Only =false is accepted")};
  cl::opt<bool> DebugManager{"debug-pass-manager", cl::desc("No effect")};
  cl::opt<std::string> NewAllocator{"regalloc-npm", cl::desc("No effect")};
};

/// Null unless the process is `pipe-llc`.
LlcFlags *Llc;

/// The registry's instance of each pass of `-run-pass`, with whatever flags put around a machine pass.
void addNamedPasses(Session &S, legacy::PassManagerBase &List, MachineModuleInfoWrapperPass *Info,
                    raw_pwrite_stream &Code) {
  PassRegistry &Registry = *PassRegistry::getPassRegistry();
  initializeScavengerTestPass(Registry);
  TargetPassConfig *Config = S.machine().createPassConfig(List);
  Config->setDisableVerify(!S.Home.Verifies);
  List.add(Config);
  List.add(Info);
  Config->printAndVerify("");
  for (const std::string &Name : Llc->RunPass) {
    if (Name == "none")
      continue;
    const PassInfo *Entry = Registry.getPassInfo(Name);
    if (!Entry || !Entry->getNormalCtor())
      return void(fail("-run-pass: `" + Name + "` " + (Entry ? "cannot be made by name" : "is not registered") +
                       " for '" + S.TT.str() + "' (see --list-passes)"));
    Pass *P = Entry->createPass();
    Config->addMachinePrePasses();
    List.add(P);
    Config->addMachinePostPasses("After " + P->getPassName().str());
  }
  Config->setInitialized();
  List.add(createPrintMIRPass(Code));
}
} // namespace

bool addPasses(Session &S, legacy::PassManagerBase &List, MachineModuleInfoWrapperPass *Info, raw_pwrite_stream &Code,
               raw_pwrite_stream *Dwo) {
  // An assembly printer would keep the end of its first output in a buffer of its own.
  if (Llc && Llc->Twice)
    Code.SetUnbuffered();
  const bool AreNamed = Llc && !Llc->RunPass.empty();
  if (AreNamed)
    addNamedPasses(S, List, Info, Code);
  else if (S.machine().addPassesToEmitFile(List, Code, Dwo, S.Home.FileType, !S.Home.Verifies, Info))
    return false;
  if (Llc && Llc->Vocabulary)
    List.add(createMIR2VecVocabPrinterLegacyPass(errs()));
  if (Llc && Llc->Embeddings)
    List.add(createMIR2VecPrinterLegacyPass(errs()));
  if (AreNamed)
    List.add(createFreeMachineFunctionPass());
  return true;
}

/// How far a function's machine code has come, beyond what its properties say.
struct Progress {
  bool HasCode, HasStubIr, IsGeneric, HasVirtualRegisters, HasFrameIndices, HasPrologue;
};

extern "C" {
void pl_declare_llc_flags() {
  Llc = new LlcFlags;
  declareReportFlags();
}

unsigned pl_compilations() { return Llc->Times; }

/// Puts a copy in the module's place. It is never freed, because machine code points into it.
void pl_work_on_copy(Session *S) { S->Shared.Table.Subject = S->M = CloneModule(*S->M).release(); }

/// Puts the module back, and empties the outputs.
void pl_work_on_original(Session *S) {
  S->Shared.Table.Subject = S->M = S->Input.M;
  S->Code.clear();
  if (S->Dwo)
    S->Dwo->clear();
}

Progress pl_progress(Session *S, Function *F) {
  const MachineFunction *MF = S->MMI->getMachineFunction(*F);
  Progress Found{};
  if (!MF)
    return Found;
  Found.HasCode = !MF->empty();
  Found.HasStubIr = F->size() == 1 && isa<UnreachableInst>(F->front().front());
  for (const MachineBasicBlock &Block : *MF)
    for (const MachineInstr &I : Block.instrs()) {
      Found.IsGeneric |= I.isPreISelOpcode() && !MF->getProperties().hasSelected();
      for (const MachineOperand &Operand : I.operands()) {
        Found.HasVirtualRegisters |= !I.isMetaInstruction() && Operand.isReg() && Operand.getReg().isVirtual();
        Found.HasFrameIndices |= !I.isMetaInstruction() && Operand.isFI();
      }
      Found.HasPrologue |= I.getFlag(MachineInstr::FrameSetup) && MF->getFrameInfo().isCalleeSavedInfoValid();
    }
  return Found;
}
}
} // namespace bridge
