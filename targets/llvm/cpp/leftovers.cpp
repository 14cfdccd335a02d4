// What LLVM 22 keeps in static variables from one module to the next. A command compiles one module, so only the
// library meets this. To find such variables in another LLVM, list the data symbols of its static libraries with `nm`.
// Those that are flags are in flags.cpp.
#include "bridge.h"
#include "llvm/ADT/SmallSet.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/CodeGen/AsmPrinter.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/MCStreamer.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/DataExtractor.h"
#include <dlfcn.h>
#include <map>

namespace bridge {
namespace {
/// The layout of `SPIRVModuleAnalysis::MAI`, which no installed header declares. LLVM empties all but three of its
/// tables for each module. Two of those go by addresses, so a module may get the numbers of an earlier one's blocks.
struct SpirvTables {
  struct {
    SmallVector<unsigned, 8> Least;
    SmallSet<unsigned, 8> All;
    DenseSet<unsigned> Available;
    SmallSet<unsigned, 4> Extensions;
    VersionTuple Versions[2];
  } Requirements;
  unsigned ModelsAndLanguage[4];
  StringSet<> SourceExtensions;
  DenseMap<unsigned, unsigned> InstructionSets;
  SmallVector<void *, 4> Variables;
  DenseMap<void *, unsigned> Globals;
  DenseSet<void *> Unprinted;
  std::map<void *, void *> Aliases;
  unsigned NextNumber;
  SmallVector<void *> Sections[9];
  DenseMap<std::pair<void *, int>, unsigned> Blocks;
  DenseMap<void *, SmallVector<std::pair<void *, uint64_t>, 3>> FastMath;
};

/// The layout of SPIR-V's assembly printer. The library exports no symbol for the tables, but this points to them.
struct SpirvPrinter : AsmPrinter {
  unsigned Labels;
  SmallPtrSet<void *, 8> Labelled;
  bool HasPrintedHead;
  void *Subtarget, *Instructions;
  SpirvTables *Tables;
};

/// Prints an empty module. Null if the tables are not static, as in an LLVM that has this fault mended.
SpirvTables *findSpirvTables(const TargetMachine &Like) {
  const StringRef Mark = "mark";
  LLVMContext Context;
  Module M("", Context);
  M.getOrInsertNamedMetadata("opencl.used.extensions")->addOperand(MDNode::get(Context, MDString::get(Context, Mark)));
  const Target &T = Like.getTarget();
  std::unique_ptr<TargetMachine> TM(T.createTargetMachine(Like.getTargetTriple(), "", "", {}, std::nullopt));
  legacy::PassManager Passes;
  auto *Info = new MachineModuleInfoWrapperPass(TM.get());
  Passes.add(TM->createPassConfig(Passes));
  Passes.add(Info);
  std::unique_ptr<MCStreamer> Nowhere(createNullStreamer(Info->getMMI().getContext()));
  AsmPrinter *Printer = T.createAsmPrinter(*TM, std::move(Nowhere));
  Passes.add(Printer);
  Passes.run(M);
  SpirvTables *Tables = static_cast<SpirvPrinter *>(Printer)->Tables;
  Dl_info Place;
  return dladdr(Tables, &Place) && Tables->SourceExtensions.contains(Mark) ? Tables : nullptr;
}

void emptySpirvTables(const TargetMachine &TM) {
  static SpirvTables *const Tables = findSpirvTables(TM);
  if (Tables)
    Tables->SourceExtensions = {}, Tables->Blocks.clear(), Tables->FastMath.clear();
}

void checkSpirvScopes(Module &M) {
  if (numberSpirvScopes(M.getContext()))
    return;
  for (Function &F : M)
    if (any_of(instructions(F), [](Instruction &I) { return I.isAtomic(); }))
      return void(fail("`" + F.getName() + "` has an atomic operation, and its context numbers the synchronization " +
                       "scopes otherwise than LLVM's SPIR-V back end assumes: give the module as bitcode"));
}

bool callsAny(const Module &M, ArrayRef<StringRef> Prefixes) {
  auto IsListed = [&](const Function &F) {
    return any_of(Prefixes, [&](StringRef Prefix) { return F.getName().starts_with(Prefix); });
  };
  return any_of(M, [&](const Function &F) { return !F.use_empty() && IsListed(F); });
}

/// `bpf-abstract-member-access` remembers the global that it made for each field, and gives it to later modules too.
void checkBpfRelocations(const Module &M) {
  static bool HasMadeAny = false;
  const bool MakesAny = !M.debug_compile_units().empty() &&
                        callsAny(M, {"llvm.preserve.", "llvm.bpf.preserve.field.info", "llvm.bpf.preserve.type.info",
                                     "llvm.bpf.preserve.enum.value"});
  if (MakesAny && std::exchange(HasMadeAny, true))
    fail("LLVM 22 can make BPF's CO-RE relocations for only one module in a process, and has done so: "
         "optimize this one in another process, such as pipe-opt");
}
} // namespace

bool numberSpirvScopes(LLVMContext &Context) {
  SyncScope::ID Next = SyncScope::System + 1;
  return all_of(ArrayRef<StringRef>{"subgroup", "workgroup", "device"},
                [&](StringRef Name) { return Context.getOrInsertSyncScopeID(Name) == Next++; });
}

extern "C" {
/// Whether the module's passes work in static variables. AMDGPU's do for the intrinsics that group instructions.
bool pl_must_run_alone(Source *Input, Text Written) {
  const Triple TT(ref(Written));
  return TT.isSPIRV() || TT.isMIPS() || TT.isBPF() ||
         (TT.isAMDGCN() && callsAny(*Input->M, {"llvm.amdgcn.iglp.opt", "llvm.amdgcn.sched."}));
}

/// Before the first pass, and in the turn that `pl_must_run_alone` asks for. Fails if a leftover cannot be cleared.
bool pl_clear_leftovers(Session *S) {
  return guarded([&] {
    if (S->TT.isSPIRV() && S->MMI)
      emptySpirvTables(S->machine()), checkSpirvScopes(*S->M);
    if (S->TT.isBPF())
      checkBpfRelocations(*S->M);
  });
}

/// The header of DWARF 5's table of addresses gets the size of an address from the first target that wrote one.
void pl_mend_address_table(Session *S) {
  if (S->Home.FileType != CodeGenFileType::ObjectFile || S->M->debug_compile_units().empty())
    return;
  const StringRef Whole = S->Code.contents();
  const auto File = expectedToOptional(object::ObjectFile::createObjectFile({Whole, ""}));
  if (!File)
    return;
  for (const object::SectionRef Section : (*File)->sections()) {
    if (!expectedToOptional(Section.getName()).value_or("").ends_with("debug_addr") || Section.isCompressed())
      continue;
    const StringRef Table = expectedToOptional(Section.getContents()).value_or("");
    // The length, in DWARF64 after a mark; then the version; then the size.
    uint64_t At = Table.starts_with("\xff\xff\xff\xff") ? 12 : 4;
    const char Size = S->machine().getMCAsmInfo()->getCodePointerSize();
    if (DataExtractor(Table, (*File)->isLittleEndian(), Size).getU16(&At) == 5)
      S->Code.pwrite(&Size, 1, Table.data() - Whole.data() + At);
  }
}
}
} // namespace bridge
