// What passes written in Rust can read and change beyond LLVM's C API.
#include "bridge.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/IRBuilder.h"

namespace bridge {
extern "C" {
Text pl_opcode_name(Instruction *I) { return text(I->getOpcodeName()); }

Function *pl_called_function(Instruction *I) {
  auto *Call = dyn_cast<CallBase>(I);
  return Call ? Call->getCalledFunction() : nullptr;
}

/// Calls `void Callee(const char *...)` with these strings, after the entry block's allocas.
void pl_call_on_entry(Function *F, Text Callee, Slice<Text> Strings) {
  BasicBlock &Entry = F->getEntryBlock();
  IRBuilder<> Builder(&Entry, Entry.getFirstNonPHIOrDbgOrAlloca());
  if (DISubprogram *Scope = F->getSubprogram())
    Builder.SetCurrentDebugLocation(DILocation::get(F->getContext(), 0, 0, Scope));
  SmallVector<Value *> Arguments;
  SmallVector<Type *> Types;
  for (Text String : ArrayRef(Strings.Data, Strings.Size)) {
    Arguments.push_back(Builder.CreateGlobalString(ref(String)));
    Types.push_back(Arguments.back()->getType());
  }
  FunctionType *Signature = FunctionType::get(Builder.getVoidTy(), Types, /*isVarArg=*/false);
  Builder.CreateCall(F->getParent()->getOrInsertFunction(ref(Callee), Signature), Arguments);
}

/// Null before the first machine pass and after `free-machine-function`.
MachineFunction *pl_machine_function(Session *S, Function *F) { return S->MMI->getMachineFunction(*F); }

Text pl_print_machine_function(MachineFunction *MF) {
  return reply([&](raw_ostream &OS) { MF->print(OS); });
}

Text pl_print_machine_function_alone(MachineFunction *MF) {
  const Alone Apart(MF->getFunction());
  return pl_print_machine_function(MF);
}

Text pl_verify_machine_function(MachineFunction *MF) {
  return reply([&](raw_ostream &OS) {
    if (!MF->getProperties().hasFailsVerification())
      MF->verify(static_cast<Pass *>(nullptr), nullptr, &OS, /*AbortOnError=*/false);
  });
}

Slice<MachineInstr *> pl_machine_instructions(MachineFunction *MF) {
  std::vector<MachineInstr *> All;
  for (MachineBasicBlock &Block : *MF)
    for (MachineInstr &MI : Block)
      All.push_back(&MI);
  return reply(std::move(All));
}

Text pl_machine_opcode_name(MachineInstr *MI) {
  return text(MI->getMF()->getSubtarget().getInstrInfo()->getName(MI->getOpcode()));
}

bool pl_machine_is_call(MachineInstr *MI) { return MI->isCall(); }
bool pl_machine_is_return(MachineInstr *MI) { return MI->isReturn(); }

/// 0 unless the target has a real instruction of this name that takes no operand.
unsigned pl_machine_find_opcode(MachineFunction *MF, Text Name) {
  const TargetInstrInfo &Info = *MF->getSubtarget().getInstrInfo();
  for (unsigned Code = 0; Code < Info.getNumOpcodes(); ++Code)
    if (isTargetSpecificOpcode(Code) && Info.get(Code).getNumOperands() == 0 && Info.getName(Code) == ref(Name))
      return Code;
  return 0;
}

void pl_machine_insert_before(MachineInstr *MI, unsigned Opcode) {
  const TargetInstrInfo &Info = *MI->getMF()->getSubtarget().getInstrInfo();
  BuildMI(*MI->getParent(), MachineBasicBlock::iterator(MI), MI->getDebugLoc(), Info.get(Opcode));
}
}
} // namespace bridge
