// Reading a module and making its target machine, as `opt` does.
#include "opt.h"
#include "llvm/CodeGen/CommandFlags.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/Verifier.h"
#include "llvm/MC/MCTargetOptionsCommandFlags.h"
#include "llvm/Transforms/IPO/WholeProgramDevirt.h"

namespace bridge {
OptRun &optRun() {
  static OptRun Run;
  return Run;
}

namespace {
Triple chosenTriple(StringRef Written) {
  const std::string &Forced = toolFlags().Triple;
  return Triple(Forced.empty() ? Written.str() : Triple::normalize(Forced));
}

/// Unlike `llc`, `opt` keeps a module's own layout, and takes no triple from the host.
std::optional<std::string> chosenLayout(StringRef WrittenTriple, StringRef WrittenLayout) {
  if (!optFlags().Layout.empty())
    return optFlags().Layout;
  const Triple TT = chosenTriple(WrittenTriple);
  if (!WrittenLayout.empty() || TT.str().empty())
    return std::nullopt;
  std::string Layout = TT.computeDataLayout(mc::getABIName());
  if (!Layout.empty())
    return Layout;
  warn("the triple '" + TT.str() + "' implies no data layout");
  return std::nullopt;
}

void adjustInput(Module &M) {
  const OptFlags &Flags = optFlags();
  if (Flags.StripDebug)
    StripDebugInfo(M);
  while (Flags.StripNamed && !M.named_metadata_empty())
    M.eraseNamedMetadata(&*M.named_metadata_begin());
  M.setTargetTriple(chosenTriple(M.getTargetTriple().str()));
  if (!toolFlags().NoVerify && !verify(M))
    return;
  // No linker is here to do this for `-whole-program-visibility`.
  updateVCallVisibilityInModule(M, false, {}, false, [](StringRef) { return true; });
}

/// A module of no architecture, or of one that has no back end, is optimized without a target machine.
void chooseMachine(Machine &Home) {
  if (Home.TT.getArch() == Triple::UnknownArch) {
    if (const StringRef Name = Home.TT.getArchName(); !Name.empty() && Name != "unknown")
      fail("unknown architecture '" + Name + "' in the triple '" + Home.TT.str() + "'");
    return;
  }
  const auto Level = CodeGenOpt::getLevel(optFlags().CodeGenLevel);
  if (!Level)
    return void(fail("-codegen-opt-level takes 0 to 3"));
  Home.Cpu = codegen::getCPUStr();
  Home.Features = codegen::getFeaturesStr();
  // Summaries parse inline assembly for the module's own triple, whatever `-march` says.
  for (const std::string &Architecture : {std::string(), codegen::getMArch()}) {
    Triple Changed = Home.TT;
    findTarget(Architecture, Changed);
  }
  if (auto Made = codegen::createTargetMachineForTriple(Home.TT.str(), *Level))
    Home.TM = std::move(*Made);
  else
    warn("optimizing without a target machine: " + toString(Made.takeError()));
}

void describeLibrary(const Machine &Home) {
  OptRun &Run = optRun();
  Run.TM = Home.TM.get();
  TargetLibraryInfoImpl &Library = Run.Library.emplace(
      Home.TT, Run.TM ? Run.TM->Options.VecLib : codegen::InitTargetOptionsFromCodeGenFlags(Home.TT).VecLib);
  if (toolFlags().NoLibCalls)
    return Library.disableAllFunctions();
  const auto Apply = [&](const cl::list<std::string> &Flag, bool IsAvailable) {
    for (const std::string &Name : Flag) {
      if (LibFunc Known; Library.getLibFunc(Name, Known))
        IsAvailable ? Library.setAvailable(Known) : Library.setUnavailable(Known);
      else
        fail("-" + Flag.ArgStr + ": LLVM knows no library function '" + Name + "'");
    }
  };
  Apply(optFlags().Disabled, false);
  Apply(optFlags().Enabled, true);
}
} // namespace

extern "C" {
/// Without a name the module is empty, for a run that only answers a question. Null on failure.
Source *pl_opt_read(Text Contents, Text Name) {
  return readSource([&](Source &Input) {
    LLVMContext &Context = openContext(Input);
    // LLVM reads no text without names, not even an empty one.
    if (!Name.Size)
      Context.setDiscardValueNames(false);
    if (!optFlags().NoTypeMap)
      Context.enableDebugTypeODRUniquing();
    if (parseModule(Input, ref(Contents), ref(Name), chosenLayout))
      adjustInput(*Input.M);
  });
}

/// Also gives the module what the flags say of its target. Null on failure.
Machine *pl_opt_machine(Source *Input) {
  const Setting Conventions{text("conventions"), text("opt")};
  auto Home = std::make_unique<Machine>(Slice<Setting>{&Conventions, 1});
  Module &M = *Input->M;
  Home->TT = M.getTargetTriple();
  const bool IsMade = guarded([&] {
    const OptFlags &Flags = optFlags();
    chooseMachine(*Home);
    describeLibrary(*Home);
    codegen::setFunctionAttributes(Home->Cpu, Home->Features, M);
    if (Flags.Thin)
      M.addModuleFlag(Module::Error, "EnableSplitLTOUnit", Flags.SplitUnit);
    if (Flags.Thin && Flags.Unified)
      M.addModuleFlag(Module::Error, "UnifiedLTO", 1);
  });
  return IsMade ? Home.release() : nullptr;
}
}
} // namespace bridge
