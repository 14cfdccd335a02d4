// Making passes, and asking them about themselves.
#include "bridge.h"
#include "llvm/Analysis/IVUsers.h"
#include "llvm/Analysis/RuntimeLibcallInfo.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/CodeGen/AsmPrinter.h"
#include "llvm/CodeGen/CommandFlags.h"
#include "llvm/CodeGen/GlobalISel/IRTranslator.h"
#include "llvm/CodeGen/GlobalISel/InstructionSelect.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/Passes.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/InitializePasses.h"
#include "llvm/MC/MCContext.h"
#include "llvm/PassInfo.h"
#include "llvm/PassRegistry.h"
#include <typeinfo>

namespace bridge {
struct Description {
  AnalysisID ID;
  Kind Level;
  bool IsAnalysis, IsPrinter;
  /// Empty if the registry has no entry.
  Text Name;
  /// The mangled name of the C++ class.
  Text Class;
};

struct Usage {
  Slice<AnalysisID> Required, RequiredTransitively, UsedIfAvailable, Preserved;
  bool PreservesAll;
};

/// One bit for each of `MachineFunctionProperties::Property`.
struct Properties {
  uint32_t Required, Set, Cleared;
};

namespace {
struct Collector final : legacy::PassManagerBase {
  std::vector<Pass *> &Passes;
  explicit Collector(Session &S) : Passes(S.Passes) {}
  void add(Pass *P) override { Passes.push_back(P); }
};

/// Names the protected members, so that pointers to them can be taken.
struct MachinePassAccess : MachineFunctionPass {
  using MachineFunctionPass::getClearedProperties;
  using MachineFunctionPass::getRequiredProperties;
  using MachineFunctionPass::getSetProperties;
};

uint32_t bitsOf(const MachineFunctionProperties &Set) {
  using Property = MachineFunctionProperties::Property;
  uint32_t Bits = 0;
  for (unsigned I = 0; I <= unsigned(Property::LastProperty); ++I)
    Bits |= uint32_t(Set.hasProperty(Property(I))) << I;
  return Bits;
}

Kind kindOf(Pass *P) {
  switch (P->getPassKind()) {
  case PT_Region: return Kind::Region;
  case PT_Loop: return Kind::Loop;
  case PT_CallGraphSCC: return Kind::Cgscc;
  case PT_Function: return dynamic_cast<MachineFunctionPass *>(P) ? Kind::MachineFunction : Kind::Function;
  default: return P->getAsImmutablePass() ? Kind::Immutable : Kind::Module;
  }
}

/// Null if `Make` fails.
Pass *makeOne(Session &S, std::function<Pass *(Session &)> Make) {
  const ArrayRef<Pass *> Made = S.make([Make = std::move(Make)](Session &S) { S.Passes.push_back(Make(S)); });
  return Made.empty() ? nullptr : Made[0];
}

Pass *create(Session &S, const PassInfo *Info) {
  return Info && Info->getNormalCtor() ? makeOne(S, [Info](Session &) { return Info->createPass(); }) : nullptr;
}

Slice<AnalysisID> sliceOf(ArrayRef<AnalysisID> IDs) { return {IDs.data(), IDs.size()}; }

void addLibraryInfo(Session &S, Collector &List) {
  const TargetOptions &Options = S.machine().Options;
  // As in `llc`, where `-march` alone leaves a module with no triple, and so with no library to call.
  const Triple &TT = S.M->getTargetTriple();
  TargetLibraryInfoImpl Library(TT, Options.VecLib);
  if (toolFlags().NoLibCalls)
    Library.disableAllFunctions();
  List.add(new TargetLibraryInfoWrapperPass(Library));
  List.add(new RuntimeLibraryInfoWrapper(TT, Options.ExceptionModel, Options.FloatABIType, Options.EABIVersion,
                                         Options.MCOptions.ABIName, Options.VecLib));
}

void collect(Session &S, bool Primary) {
  Collector List(S);
  // The target adds its own, which differ only for a module of another triple and under this flag.
  if (!S.Home.Config.likeCApi() && (S.Home.Config.isCommand() || toolFlags().NoLibCalls))
    addLibraryInfo(S, List);
  auto *Wrapper = new MachineModuleInfoWrapperPass(&S.machine());
  Wrapper->getMMI().getContext().setDiagnosticHandler(
      [](const SMDiagnostic &Why, bool, const SourceMgr &, std::vector<const MDNode *> &) { fail(Why.getMessage()); });
  raw_pwrite_stream &Code = Primary ? static_cast<raw_pwrite_stream &>(S.Code) : S.Nowhere;
  if (!addPasses(S, List, Wrapper, Code, Primary && S.Dwo ? &*S.Dwo : nullptr))
    fail("LLVM cannot write this -filetype with these flags for '" + S.TT.str() + "'");
  if (Primary)
    S.MMI = &Wrapper->getMMI();
}
} // namespace

extern "C" {
/// Registers what code generation uses or, with `Everything`, all that no target owns.
void pl_register_passes(bool Everything) {
  PassRegistry &Registry = *PassRegistry::getPassRegistry();
  for (auto Register : {initializeCore, initializeCodeGen, initializeScalarOpts, initializeTransformUtils,
                        initializeIPO, initializeVectorization})
    Register(Registry);
  if (Everything)
    for (auto Register : {initializeAnalysis, initializeInstCombine, initializeGlobalISel, initializeTarget})
      Register(Registry);
}

/// A fresh instance of each pass that the target would give `llc`. The target is the only factory
/// for those whose constructors are private to it. Only a `Primary` batch prints to the output.
Slice<Pass *> pl_collect(Session *S, bool Primary) {
  const ArrayRef<Pass *> Made = S->make([Primary](Session &S) { collect(S, Primary); });
  return {Made.data(), Made.size()};
}

/// The same list as it is when no `RegisterTargetPassConfigCallback` acts, which LLVM has no switch for.
Slice<Pass *> pl_collect_without_callbacks(Session *S) {
  const ArrayRef<Pass *> Made = S->make([](Session &S) {
    Collector List(S);
    TargetPassConfig *Config = S.machine().createPassConfig(List);
    auto *Wrapper = new MachineModuleInfoWrapperPass(&S.machine());
    Config->setDisableVerify(!S.Home.Verifies);
    List.add(Config);
    List.add(Wrapper);
    Config->addISelPasses();
    Config->addMachinePasses();
    S.machine().addAsmPrinter(List, S.Nowhere, nullptr, S.Home.FileType, Wrapper->getMMI().getContext());
    List.add(createFreeMachineFunctionPass());
  });
  return {Made.data(), Made.size()};
}

/// Null if the registry cannot make it.
Pass *pl_create_by_id(Session *S, AnalysisID ID) { return create(*S, PassRegistry::getPassRegistry()->getPassInfo(ID)); }

/// `Switch` is the one constructor argument of the passes named here. Null if there is no such pass.
Pass *pl_create(Session *S, Text NameText, bool Switch) {
  const StringRef Name = ref(NameText);
  const CodeGenOptLevel Level = S->machine().getOptLevel();
  const std::pair<StringRef, std::function<Pass *(Session &)>> Constructors[] = {
      {"virtregrewriter", [=](Session &) { return createVirtRegRewriter(Switch); }},
      {"regallocfast", [=](Session &) { return createFastRegisterAllocator(nullptr, Switch); }},
      {"machine-cp", [=](Session &) { return createMachineCopyPropagationPass(Switch); }},
      {"instruction-select", [=](Session &) { return new InstructionSelect(Level); }},
      {"irtranslator", [=](Session &) { return new IRTranslator(Level); }},
      {"regallocpbqp", [](Session &) { return createDefaultPBQPRegisterAllocator(); }},
      {"machineverifier", [](Session &) { return createMachineVerifierPass(""); }},
  };
  for (auto &[Known, Construct] : Constructors)
    if (Known == Name)
      return makeOne(*S, Construct);
  return create(*S, PassRegistry::getPassRegistry()->getPassInfo(Name));
}

bool pl_is_registered(Text Name) { return PassRegistry::getPassRegistry()->getPassInfo(ref(Name)) != nullptr; }

/// Lines of `name title` for the passes that the registry can make.
Text pl_list_registered() {
  struct Lister final : PassRegistrationListener {
    raw_ostream &OS;
    explicit Lister(raw_ostream &OS) : OS(OS) {}
    void passEnumerate(const PassInfo *Info) override {
      if (Info->getNormalCtor() && !Info->getPassArgument().empty())
        OS << Info->getPassArgument() << ' ' << Info->getPassName() << '\n';
    }
  };
  return reply([](raw_ostream &OS) { Lister(OS).enumeratePasses(); });
}

Description pl_describe(Pass *P) {
  const PassInfo *Info = PassRegistry::getPassRegistry()->getPassInfo(P->getPassID());
  return {P->getPassID(), kindOf(P), Info && Info->isAnalysis(), dynamic_cast<AsmPrinter *>(P) != nullptr,
          text(Info ? Info->getPassArgument() : ""), text(typeid(*P).name())};
}

Text pl_title(Pass *P) { return text(P->getPassName()); }

/// Valid until the next call.
Usage pl_usage(Pass *P) {
  static thread_local AnalysisUsage U;
  U = AnalysisUsage();
  P->getAnalysisUsage(U);
  // `loop-reduce` claims to keep this analysis, but deletes values that it points to. A second instance would crash.
  static thread_local SmallVector<AnalysisID> Preserved;
  Preserved.assign(U.getPreservedSet());
  erase(Preserved, static_cast<AnalysisID>(&IVUsersWrapperPass::ID));
  return {sliceOf(U.getRequiredSet()), sliceOf(U.getRequiredTransitiveSet()), sliceOf(U.getUsedSet()),
          sliceOf(Preserved), U.getPreservesAll()};
}

Properties pl_properties(MachineFunctionPass *P) {
  return {bitsOf((P->*&MachinePassAccess::getRequiredProperties)()),
          bitsOf((P->*&MachinePassAccess::getSetProperties)()),
          bitsOf((P->*&MachinePassAccess::getClearedProperties)())};
}

/// Which of the properties in `Wanted` the function's machine code lacks.
uint32_t pl_missing_properties(Session *S, Function *F, uint32_t Wanted) {
  const MachineFunction *MF = S->MMI->getMachineFunction(*F);
  return MF ? Wanted & ~bitsOf(MF->getProperties()) : 0;
}
}
} // namespace bridge
