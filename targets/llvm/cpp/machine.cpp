// The target machine, set up as `llc` sets it up.
#include "bridge.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/CodeGen/CommandFlags.h"
#include "llvm/MC/MCTargetOptionsCommandFlags.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/SubtargetFeature.h"
#include <mutex>

namespace bridge {
Settings::Settings(Slice<Setting> All) {
  for (const Setting &One : ArrayRef(All.Data, All.Size))
    Values[ref(One.Name)] = ref(One.Value).str();
}

std::optional<StringRef> Settings::get(StringRef Name) const {
  auto Found = Values.find(Name);
  return Found == Values.end() ? std::nullopt : std::optional<StringRef>(Found->second);
}

std::optional<bool> Settings::flag(StringRef Name) const {
  auto Value = get(Name);
  return Value ? std::optional(*Value == "true") : std::nullopt;
}

std::string Settings::cpu() const {
  auto Name = get("mcpu");
  return !Name ? codegen::getCPUStr() : (Name == "native" ? sys::getHostCPUName() : *Name).str();
}

std::string Settings::features() const {
  SubtargetFeatures All;
  // A processor's name can promise features that this one lacks.
  if (get("mcpu") == "native")
    for (const auto &[Feature, Present] : sys::getHostCPUFeatures())
      All.AddFeature(Feature, Present);
  const SubtargetFeatures Asked(get("mattr") ? get("mattr")->str() : codegen::getFeaturesStr());
  for (const std::string &Feature : Asked.getFeatures())
    All.AddFeature(Feature);
  return All.getString();
}

/// Starts one back end only: that is quicker, and keeps other targets' passes out of the registry.
static void startBackEnd(StringRef Name) {
  // The only target that registers itself under another name than its library's.
  if (Name == "PPC")
    Name = "PowerPC";
#define LLVM_TARGET(T) if (Name.equals_insensitive(#T)) LLVMInitialize##T##Target(), LLVMInitialize##T##TargetMC();
#include "llvm/Config/Targets.def"
#define LLVM_ASM_PRINTER(T) if (Name.equals_insensitive(#T)) LLVMInitialize##T##AsmPrinter();
#include "llvm/Config/AsmPrinters.def"
#define LLVM_ASM_PARSER(T) if (Name.equals_insensitive(#T)) LLVMInitialize##T##AsmParser();
#include "llvm/Config/AsmParsers.def"
}

/// Starting a back end writes to what its machines read, so it happens once, before any thread has one.
const Target *findTarget(StringRef Architecture, Triple &TT) {
  static std::mutex Lock;
  static StringSet<> Started;
  const std::lock_guard Held(Lock);
  if (Started.empty())
    InitializeAllTargetInfos();
  std::string Why;
  const Target *T = TargetRegistry::lookupTarget(Architecture, TT, Why);
  if (T && Started.insert(T->getBackendName()).second)
    startBackEnd(T->getBackendName());
  return T;
}

static bool isBinutilsVersion(StringRef Version) {
  auto [Major, Minor] = Version.split('.');
  unsigned Number;
  return Version.empty() || Version == "none" ||
         (!Major.getAsInteger(10, Number) && Number > 0 && (Major == Version || !Minor.getAsInteger(10, Number)));
}

static TargetOptions optionsOfFlags(const Triple &TT) {
  const ToolFlags &Flags = toolFlags();
  TargetOptions Options = codegen::InitTargetOptionsFromCodeGenFlags(TT);
  Options.BinutilsVersion = TargetMachine::parseBinutilsVersion(Flags.Binutils);
  Options.VerifyArgABICompliance = false;
  MCTargetOptions &MC = Options.MCOptions;
  MC.ShowMCEncoding = Flags.ShowEncoding;
  MC.AsmVerbose = Flags.Verbose;
  MC.PreserveAsmComments = Flags.KeepComments;
  MC.SplitDwarfFile = Flags.SplitDwarfFile;
  MC.IASSearchPaths.assign(Flags.IncludeDirs.begin(), Flags.IncludeDirs.end());
  MC.InstPrinterOptions.assign(Flags.PrinterOptions.begin(), Flags.PrinterOptions.end());
  if (Flags.AsmVariant.getNumOccurrences())
    MC.OutputAsmVariant = Flags.AsmVariant;
  MC.MCUseDwarfDirectory = !Flags.DwarfDirectory.getNumOccurrences() ? MCTargetOptions::DefaultDwarfDirectory
                           : Flags.DwarfDirectory                    ? MCTargetOptions::EnableDwarfDirectory
                                                                     : MCTargetOptions::DisableDwarfDirectory;
  return Options;
}

/// `MACHINE_OPTIONS` in src/options.rs lists those of these that are options of the pipelines.
static void applySettings(const Settings &Config, TargetOptions &Options) {
#define SWITCH(Name, Field) Options.Field = Config.flag(Name).value_or(bool(Options.Field))
  SWITCH("function-sections", FunctionSections);
  SWITCH("data-sections", DataSections);
  SWITCH("emulated-tls", EmulatedTLS);
  SWITCH("enable-ipra", EnableIPRA);
  SWITCH("enable-jmc-instrument", JMCInstrument);
  SWITCH("split-machine-functions", EnableMachineFunctionSplitter);
  SWITCH("partition-static-data-sections", EnableStaticDataPartitioning);
  SWITCH("basic-block-address-map", BBAddrMap);
#undef SWITCH
  if (auto Abi = Config.get("target-abi"))
    Options.MCOptions.ABIName = Abi->str();
  if (auto Model = Config.get("exception-model"))
    Options.ExceptionModel = StringSwitch<ExceptionHandling>(*Model)
                                 .Case("dwarf", ExceptionHandling::DwarfCFI)
                                 .Case("sjlj", ExceptionHandling::SjLj)
                                 .Case("wineh", ExceptionHandling::WinEH)
                                 .Case("wasm", ExceptionHandling::Wasm)
                                 .Default(ExceptionHandling::None);
}

/// After the machine is made, because some targets choose a selector then.
static void chooseSelector(const Settings &Config, TargetMachine &TM) {
  if (auto Global = Config.flag("global-isel"))
    TM.setGlobalISel(*Global);
  if (auto Mode = Config.get("global-isel-abort"))
    TM.setGlobalISelAbort(Mode == "abort"      ? GlobalISelAbortMode::Enable
                          : Mode == "fallback" ? GlobalISelAbortMode::Disable
                                               : GlobalISelAbortMode::DisableWithDiag);
}

static std::optional<Reloc::Model> relocationModel(const Settings &Config) {
  auto Name = Config.get("relocation-model");
  return !Name ? codegen::getExplicitRelocModel()
               : StringSwitch<Reloc::Model>(*Name)
                     .Case("pic", Reloc::PIC_)
                     .Case("dynamic-no-pic", Reloc::DynamicNoPIC)
                     .Case("ropi", Reloc::ROPI)
                     .Case("rwpi", Reloc::RWPI)
                     .Case("ropi-rwpi", Reloc::ROPI_RWPI)
                     .Default(Reloc::Static);
}

static std::optional<CodeModel::Model> codeModel(const Settings &Config) {
  auto Name = Config.get("code-model");
  return !Name ? codegen::getExplicitCodeModel()
               : StringSwitch<std::optional<CodeModel::Model>>(*Name)
                     .Case("tiny", CodeModel::Tiny)
                     .Case("small", CodeModel::Small)
                     .Case("kernel", CodeModel::Kernel)
                     .Case("medium", CodeModel::Medium)
                     .Case("large", CodeModel::Large)
                     .Default(std::nullopt);
}

/// A machine like Clang's own, for which the flags of `llc` do not count.
static TargetMachine *copyOfClangs(const Machine &Home, const TargetMachine &Model, CodeGenOptLevel Level) {
  TargetOptions Options = Model.Options;
  applySettings(Home.Config, Options);
  TargetMachine *Copy = Model.getTarget().createTargetMachine(Home.TT, Home.Cpu, Home.Features, Options,
                                                              Model.getRelocationModel(), Model.getCodeModel(), Level);
  Copy->setPGOOption(Model.getPGOOption());
  Copy->setLargeDataThreshold(FromClang->LargeDataThreshold);
  return Copy;
}

static bool makeTargetMachine(Machine &Home, const Target &T) {
  const Settings &Config = Home.Config;
  const CodeGenOptLevel Level = *CodeGenOpt::parseLevel(Config.get("O")->front());
  TargetOptions Options = Config.likeCApi() ? TargetOptions() : optionsOfFlags(Home.TT);
  applySettings(Config, Options);
  Home.TM.reset(FromClang ? copyOfClangs(Home, *FromClang->Machine, Level)
                          : T.createTargetMachine(Home.TT, Home.Cpu, Home.Features, Options, relocationModel(Config),
                                                  codeModel(Config), Level, /*JIT=*/Config.get("code-model") == "jit"));
  if (!Home.TM)
    return fail("LLVM has no code generator for '" + Home.TT.str() + "'");
  TargetMachine &TM = *Home.TM;
  chooseSelector(Config, TM);
  if (toolFlags().Profile != PGOOptions::NoAction)
    TM.setPGOOption(PGOOptions("", "", "", "", toolFlags().Profile));
  if (auto Threshold = codegen::getExplicitLargeDataThreshold())
    TM.setLargeDataThreshold(*Threshold);
  if (codegen::getFloatABIForCalls() != FloatABI::Default)
    TM.Options.FloatABIType = codegen::getFloatABIForCalls();
  Home.Fresh = {TM.Options, TM.getTargetFeatureString().str(), TM.getCodeModel(), TM.getOptLevel()};
  Home.Used = false;
  return true;
}

static void configure(Machine &Home) {
  const Settings &Config = Home.Config;
  Home.TT = Triple(Config.get("mtriple")->str());
  const Target *T = findTarget(codegen::getMArch(), Home.TT);
  // A command has `llc`'s words.
  if (std::string Why; !T && Config.isCommand() && !TargetRegistry::lookupTarget(codegen::getMArch(), Home.TT, Why))
    return void(fail(Why));
  if (!T)
    return void(fail("unknown target triple '" + Home.TT.str() + "'"));
  if (!isBinutilsVersion(toolFlags().Binutils))
    return void(fail("-binutils-version takes 'none' or MAJOR.MINOR"));
  if (codegen::getXCOFFReadOnlyPointers() && !(Home.TT.isOSAIX() && codegen::getExplicitDataSections().value_or(true)))
    return void(fail("-mxcoff-roptr is for AIX only, and needs -data-sections"));
  if (auto Pattern = Config.get("remarks"))
    if (std::string Why; !Home.Remarks.emplace(*Pattern).isValid(Why))
      return void(fail("the pattern for remarks, '" + *Pattern + "', is not a regular expression: " + Why));
  Home.Cpu = Config.cpu();
  Home.Features = Config.features();
  Home.Verifies = !Config.flag("disable-verify").value_or(bool(toolFlags().NoVerify));
  Home.FileType = Config.get("filetype") == "obj"   ? CodeGenFileType::ObjectFile
                  : Config.get("filetype") == "asm" ? CodeGenFileType::AssemblyFile
                                                    : CodeGenFileType::Null;
  makeTargetMachine(Home, *T);
}

/// A machine keeps its subtargets, which take longer to make than a small module takes to compile. Those of these
/// targets hold nothing of a module but its flags, and Rust gives a machine only modules with the same flags. Others
/// do: SPIR-V's has the module's types.
static bool canBeReused(const Triple &TT) { return TT.isX86() || TT.isAArch64() || TT.isRISCV(); }

bool Machine::renew() {
  if (Used && !canBeReused(TT))
    return makeTargetMachine(*this, TM->getTarget());
  TM->Options = Fresh.Options;
  TM->setTargetFeatureString(Fresh.Features);
  TM->setCodeModel(Fresh.Model);
  TM->setOptLevel(Fresh.Level);
  return true;
}

extern "C" {
/// The triple as LLVM spells it or, for none, that of the machine that LLVM was built for.
Text pl_normal_triple(Text Written) {
  return reply([&](raw_ostream &OS) {
    OS << (Written.Size ? Triple::normalize(ref(Written)) : sys::getDefaultTargetTriple());
  });
}

/// Registers the back end of a triple, if LLVM has one.
void pl_start_target(Text Written) {
  Triple TT(ref(Written));
  findTarget("", TT);
}

/// Null on failure.
Machine *pl_new_machine(Slice<Setting> All) {
  auto Home = std::make_unique<Machine>(All);
  return guarded([&] { configure(*Home); }) ? Home.release() : nullptr;
}

void pl_free_machine(Machine *Home) { delete Home; }

Text pl_data_layout(Machine *Home) {
  return reply([&](raw_ostream &OS) { OS << Home->TM->createDataLayout().getStringRepresentation(); });
}

void pl_warn_of_idle_flags(Machine *Home) {
  if (Home->TT.isX86() && codegen::getFuseFPOps() != FPOpFusion::Standard)
    warn("X86 backend ignores --fp-contract setting; use IR fast-math flags instead.");
  if (mc::getExplicitRelaxAll() && Home->FileType != CodeGenFileType::ObjectFile)
    warn("ignoring -mc-relax-all because filetype != obj");
}
}
} // namespace bridge
