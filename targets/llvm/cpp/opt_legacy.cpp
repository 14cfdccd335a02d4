// The code generator's IR passes, which `opt` still takes as flags and runs on the legacy pass manager.
#include "opt.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/IR/Verifier.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/PassInfo.h"
#include "llvm/PassRegistry.h"
#include "llvm/Support/TargetSelect.h"

namespace bridge {
namespace {
/// One step. The manager only supplies the analyses that its pass requires. LLVM's instrumentation passes over a class
/// whose name ends like this one's, and leaves printing and bisecting to the manager inside.
struct LegacyPassManager : PassInfoMixin<LegacyPassManager> {
  std::vector<const PassInfo *> Passes;
  static bool isRequired() { return true; }

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    OptRun &Run = optRun();
    DebugifyCustomPassManager Manager;
    Run.checkEachPass(Manager);
    Manager.add(new TargetLibraryInfoWrapperPass(*Run.Library));
    Manager.add(createTargetTransformInfoWrapperPass(Run.TM ? Run.TM->getTargetIRAnalysis() : TargetIRAnalysis()));
    if (Run.TM) {
      Manager.add(Run.runtimeLibrary<RuntimeLibraryInfoWrapper>(M).release());
      if (Pass *Config = Run.TM->createPassConfig(Manager))
        Manager.add(Config);
    }
    for (const PassInfo *Info : Passes)
      Manager.add(Info->createPass());
    if (optFlags().VerifyEach)
      Manager.add(createVerifierPass());
    return Manager.run(M) ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }
};

const PassInfo *legacyPass(StringRef Name) {
  const PassInfo *Info = PassRegistry::getPassRegistry()->getPassInfo(Name);
  return Info && Info->getNormalCtor() ? Info : nullptr;
}
} // namespace

void addLegacyPasses(PassBuilder &Builder) {
  Builder.registerPipelineParsingCallback([](StringRef Text, ModulePassManager &PM, auto) {
    if (!Text.consume_front("legacy<") || !Text.consume_back(">"))
      return false;
    LegacyPassManager Step;
    for (StringRef Name : split(Text, ';'))
      if (!Step.Passes.emplace_back(legacyPass(Name)))
        return false;
    PM.addPass(std::move(Step));
    return true;
  });
}

enum class LegacyKind : uint8_t { Unknown, OnIr, OnMachineCode };

extern "C" {
/// This starts every back end, because each registers its own passes.
LegacyKind pl_opt_legacy_kind(Text Name) {
  InitializeAllTargetInfos();
  for (const Target &Each : TargetRegistry::targets()) {
    Triple Any;
    findTarget(Each.getName(), Any);
  }
  const PassInfo *Info = legacyPass(ref(Name));
  if (!Info)
    return LegacyKind::Unknown;
  // These two end the process if they are made without a target.
  if (Info->getTypeInfo() == &TargetPassConfig::ID || Info->getTypeInfo() == &MachineModuleInfoWrapperPass::ID)
    return LegacyKind::OnMachineCode;
  const std::unique_ptr<Pass> Made(Info->createPass());
  return dynamic_cast<MachineFunctionPass *>(Made.get()) ? LegacyKind::OnMachineCode : LegacyKind::OnIr;
}
}
} // namespace bridge
