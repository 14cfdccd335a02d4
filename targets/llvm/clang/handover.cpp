// Taking a module from Clang at the moment when its first pass would run.
//
// By then Clang has turned its flags into a target machine, tuning options and callbacks for the optimizer's hooks. We
// use those very objects and read no flag a second time, so a flag that we have never heard of still has its effect.
// Clang's own pipeline then finds the module empty.
#include "job.h"
#include "clang/FrontendTool/Utils.h"
#include "llvm/Bitcode/BitcodeWriterPass.h"
#include "llvm/IR/Verifier.h"
#include "llvm/IRPrinter/IRPrintingPasses.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/IPO/ThinLTOBitcodeWriter.h"

namespace bridge {
namespace {
// `PassBuilder` does not show what it was given. C++ lets an explicit instantiation name a private member.
template <class Tag, auto Member> struct Reveal {
  friend auto &revealed(PassBuilder &Builder, Tag) { return Builder.*Member; }
};
#define REVEAL(Member)                                                                                                 \
  struct Member {                                                                                                      \
    friend auto &revealed(PassBuilder &, Member);                                                                      \
  };                                                                                                                   \
  template struct Reveal<Member, &PassBuilder::Member>;

#define EACH_LIST(X)                                                                                                   \
  X(PipelineStartEPCallbacks) X(PipelineEarlySimplificationEPCallbacks) X(PeepholeEPCallbacks)                         \
  X(LateLoopOptimizationsEPCallbacks) X(LoopOptimizerEndEPCallbacks) X(ScalarOptimizerLateEPCallbacks)                 \
  X(CGSCCOptimizerLateEPCallbacks) X(OptimizerEarlyEPCallbacks) X(VectorizerStartEPCallbacks)                          \
  X(VectorizerEndEPCallbacks) X(OptimizerLastEPCallbacks) X(FullLinkTimeOptimizationEarlyEPCallbacks)                  \
  X(FullLinkTimeOptimizationLastEPCallbacks) X(ModuleAnalysisRegistrationCallbacks)                                    \
  X(CGSCCAnalysisRegistrationCallbacks) X(FunctionAnalysisRegistrationCallbacks) X(LoopAnalysisRegistrationCallbacks)
REVEAL(TM)
REVEAL(PTO)
EACH_LIST(REVEAL)

/// Registers with `To` the callbacks that `After` has gained since it was like `Before`.
void copyCallbacks(PassBuilder &Before, PassBuilder &After, PassBuilder &To) {
#define COPY(List)                                                                                                     \
  append_range(revealed(To, List()), drop_begin(revealed(After, List()), revealed(Before, List()).size()));
  EACH_LIST(COPY)
#undef COPY
}

/// The flags that act neither through the target machine nor through the pass builder.
std::pair<StringRef, StringRef> refusedFlag(clang::CompilerInstance &Clang) {
  const clang::CodeGenOptions &Options = Clang.getCodeGenOpts();
  const clang::LangOptions &Language = Clang.getLangOpts();
  auto HasLlvmFlag = [&](StringRef Name) {
    return any_of(Clang.getFrontendOpts().LLVMArgs, [&](StringRef Word) { return Word.ltrim('-').split('=').first == Name; });
  };
  const std::tuple<bool, StringRef, StringRef> Flags[] = {
      {!Options.ThinLTOIndexFile.empty(), "-fthinlto-index", "LLVM's own pipelines would run"},
      {bool(Options.LinkBitcodePostopt), "-mlink-builtin-bitcode-postopt", "no pipeline has that step"},
      {Language.HIPStdPar && Language.HIPStdParInterposeAlloc && !Language.CUDAIsDevice, "--hipstdpar-interpose-alloc",
       "no pipeline has that step"},
      {bool(Options.EnableDIPreservationVerify), "-fverify-debuginfo-preserve", "use pipe-opt on the IR"},
      {HasLlvmFlag("print-pipeline-passes"), "-mllvm -print-pipeline-passes", "use --print-pipeline=llvm"},
      {HasLlvmFlag("debug-pass"), "-mllvm -debug-pass", "use --print-pipeline or --trace"},
      {!Options.DebugPass.empty(), "-fdebug-pass-structure or -fdebug-pass-arguments", "use --print-pipeline"},
      {Options.TimePassesJson || Options.TimePassesStatsFile, "-ftime-report-json or -stats-file-timers",
       "use -ftime-report or --time-trace FILE"},
  };
  for (auto [IsGiven, Name, Instead] : Flags)
    if (IsGiven)
      return {Name, Instead};
  return {};
}

/// Takes everything out of the module. It is not freed, because the passes that have run may still point to it.
void abandonContents(Module &M) {
  for (GlobalValue *Global : to_vector(make_pointer_range(M.global_values())))
    Global->removeFromParent();
  while (!M.named_metadata_empty())
    M.eraseNamedMetadata(&*M.named_metadata_begin());
  M.setModuleInlineAsm("");
}

class Takeover {
  clang::CompilerInstance &Clang;
  /// As the command line gave it. Clang's own is changed, so that Clang writes nothing.
  const clang::CompilerInvocation Asked = Clang.getInvocation();
  const Delegate Compile;
  /// Clang's, and a copy from before it would have let plugins register their callbacks.
  PassBuilder *Builder = nullptr;
  std::optional<PassBuilder> BeforePlugins;
  std::vector<std::function<void(PassBuilder &)>> Others;
  /// Clang's, which hold nothing yet when we write IR.
  ModuleAnalysisManager *Analyses = nullptr;
  Module *Subject = nullptr;
  bool Succeeded = false;

  bool report(const Twine &Message) {
    clang::DiagnosticsEngine &Diagnostics = Clang.getDiagnostics();
    Diagnostics.Report(Diagnostics.getCustomDiagID(clang::DiagnosticsEngine::Error, "%0")) << Message.str();
    return false;
  }

  /// Leaves Clang no output to write. One of IR goes nowhere instead, so that the module still gets its flags for LTO.
  void silenceClang() {
    clang::FrontendOptions &Options = Clang.getFrontendOpts();
    if (!is_contained({clang::frontend::EmitBC, clang::frontend::EmitLLVM}, Options.ProgramAction))
      Options.ProgramAction = clang::frontend::EmitLLVMOnly;
    Options.OutputFile = "/dev/null";
    Clang.getCodeGenOpts().ThinLinkBitcodeFile.clear();
  }

  /// Whether the IR for a link-time optimizer gets a summary. Apple's linker wants none for full LTO.
  bool hasSummary() const {
    const clang::CodeGenOptions &Options = Asked.getCodeGenOpts();
    return Options.PrepareForThinLTO ||
           (Options.PrepareForLTO && Subject->getTargetTriple().getVendor() != Triple::Apple);
  }

  void watch(PassBuilder &Clangs) {
    Builder = &Clangs;
    BeforePlugins.emplace(Clangs);
    Clangs.registerAnalysisRegistrationCallback([this](ModuleAnalysisManager &Any) { Analyses = Analyses ? Analyses : &Any; });
    clang::CodeGenOptions &Options = Clang.getCodeGenOpts();
    // Plugins of the front end may have added more, which belong with our pass builder and its instruments.
    for (auto &Callback : drop_begin(Options.PassBuilderCallbacks))
      Others.push_back(std::exchange(Callback, [](PassBuilder &) {}));
    // The verifier is then the first pass, even where there would be none.
    Options.VerifyModule = true;
    // Clang's instruments would report on its run over the empty module.
    PassInstrumentationCallbacks *Instruments = Clangs.getPassInstrumentationCallbacks();
    std::destroy_at(Instruments);
    new (Instruments) PassInstrumentationCallbacks;
    Instruments->registerShouldRunOptionalPassCallback([](StringRef, Any) { return false; });
    Instruments->registerBeforeNonSkippedPassCallback([this](StringRef, Any Unit) {
      if (!Subject)
        take(*const_cast<Module *>(any_cast<const Module *>(Unit)));
    });
  }

  void take(Module &M) {
    Subject = &M;
    TargetMachine *Machine = revealed(*Builder, TM());
    if (!Machine)
      return void(report("LLVM has no back end for the triple '" + M.getTargetTriple().str() + "'"));
    // What the target adds stands in the pipelines.
    PassBuilder TargetOnly(Machine);
    const Handover Parts{Machine, Asked.getCodeGenOpts().LargeDataThreshold,
                         bool(Asked.getCodeGenOpts().DebugPassManager),
                         [&](PassBuilder &Ours) { copyCallbacks(TargetOnly, *BeforePlugins, Ours); },
                         [&](PassBuilder &Ours) {
                           for (auto &Callback : Others)
                             Callback(Ours);
                           copyCallbacks(*BeforePlugins, *Builder, Ours);
                         }};
    FromClang = &Parts;
    Succeeded = Compile(&M);
    FromClang = nullptr;
    abandonContents(M);
  }

public:
  static inline Takeover *Current;

  Takeover(clang::CompilerInstance &Clang, Delegate Compile) : Clang(Clang), Compile(Compile) { Current = this; }

  bool run() {
    if (auto [Flag, Instead] = refusedFlag(Clang); !Flag.empty())
      return report("pipe-cc does not support " + Flag + ": " + Instead);
    clang::CodeGenOptions &Options = Clang.getCodeGenOpts();
    for (const std::string &Plugin : std::exchange(Options.PassPlugins, {}))
      if (!pl_load_plugin(text(Plugin), /*IsPassPlugin=*/true))
        return report("cannot load the plugin '" + Plugin + "': " + ref(pl_take_error()));
    pl_start_target(text(Clang.getTargetOpts().Triple));
    silenceClang();
    Options.PassBuilderCallbacks.push_back([this](PassBuilder &Clangs) { watch(Clangs); });
    if (!clang::ExecuteCompilerInvocation(&Clang))
      return false;
    return Subject ? Succeeded : report("with these flags Clang makes no module that a pipeline could compile");
  }

  bool hasErrors() const { return Clang.getDiagnostics().hasErrorOccurred(); }
  void writeFacts(raw_ostream &OS) const;
  void writeIr(raw_ostream &Whole, raw_ostream &ThinLink) const;
  std::vector<std::string> rerun() const;
};

/// src/cc/facts.rs reads these.
void Takeover::writeFacts(raw_ostream &OS) const {
  const TargetMachine &Machine = *FromClang->Machine;
  auto Word = [&](StringRef Name, const Twine &Value) { OS << Name << '\0' << Value << '\0'; };
  const clang::FrontendOptions &Job = Asked.getFrontendOpts();
  const clang::CodeGenOptions &Options = Asked.getCodeGenOpts();

  for (const clang::FrontendInputFile &Input : Job.Inputs)
    Word("input", Input.getFile());
  Word("output", Job.OutputFile);
  Word("dwo-output", Options.SplitDwarfOutput);
  Word("thin-link-output", Options.ThinLinkBitcodeFile);
  const StringRef Emit = Job.ProgramAction == clang::frontend::EmitObj           ? "obj"
                         : Job.ProgramAction == clang::frontend::EmitAssembly    ? "asm"
                         : Job.ProgramAction == clang::frontend::EmitCodeGenOnly ? "null"
                         : Job.ProgramAction == clang::frontend::EmitLLVMOnly    ? "no-ir"
                                                                                 : "ir";
  Word("emit", Emit);
  Word("level", Options.OptimizationLevel == 2 && Options.OptimizeSize
                    ? (Options.OptimizeSize == 1 ? "Os" : "Oz")
                    : "O" + std::to_string(Options.OptimizationLevel));
  Word("optimizes", Options.DisableLLVMPasses ? "false" : "true");
  for (const std::string &Argument : Job.LLVMArgs)
    Word("mllvm", Argument);

  StringRef Group = "machine";
  auto Option = [&](StringRef Name, const Twine &Value) { Word(Group, Name + "=" + Value); };
  auto Switch = [&](StringRef Name, bool Value) { Option(Name, Value ? "true" : "false"); };
  Option("copy-of", "clang");
  Option("mtriple", Subject->getTargetTriple().str());
  Option("mcpu", Clang.getTargetOpts().CPU);
  Option("mattr", join(Clang.getTargetOpts().Features, ","));
  Option("filetype", Emit.ends_with("ir") ? "asm" : Emit);
  // In `llc` these follow flags, from which the back ends' options would learn of them.
  Switch("disable-verify", !Options.VerifyModule);
  Switch("basic-block-address-map", Machine.Options.BBAddrMap);
  Switch("enable-jmc-instrument", Machine.Options.JMCInstrument);
  Switch("split-machine-functions", Machine.Options.EnableMachineFunctionSplitter);
  Switch("partition-static-data-sections", Machine.Options.EnableStaticDataPartitioning);

  Group = "option";
  Option("lto", Options.PrepareForThinLTO ? "thin-pre-link" : Options.PrepareForLTO ? "full-pre-link" : "none");
  Switch("fat-lto", Options.FatLTO);
  Switch("emit-summary", Options.FatLTO && hasSummary());
  const PipelineTuningOptions &Tuning = revealed(*Builder, PTO());
  Switch("loop-interleaving", Tuning.LoopInterleaving);
  Switch("loop-vectorization", Tuning.LoopVectorization);
  Switch("slp-vectorization", Tuning.SLPVectorization);
  Switch("loop-unrolling", Tuning.LoopUnrolling);
  Switch("enable-loopinterchange", Tuning.LoopInterchange);
  Switch("loop-fusion", Tuning.LoopFusion);
  Switch("call-graph-profile", Tuning.CallGraphProfile);
  Switch("unified-lto", Tuning.UnifiedLTO);
  Switch("enable-merge-functions", Tuning.MergeFunctions);
  Switch("enable-devirtualize-speculatively", Tuning.DevirtualizeSpeculatively);
  const std::optional<PGOOptions> &Profile = Machine.getPGOOption();
  if (!Profile)
    return;
  Option("pgo", std::array{"none", "instrument", "use", "sample-use"}[Profile->Action]);
  Option("cs-pgo", std::array{"none", "instrument", "use"}[Profile->CSAction]);
  Option("pgo-file", Profile->ProfileFile);
  Option("cs-pgo-file", Profile->CSProfileGenFile);
  Option("pgo-remapping-file", Profile->ProfileRemappingFile);
  Option("memprof-file", Profile->MemoryProfile);
  Option("pgo-cold-functions", std::array{"default", "optsize", "minsize", "optnone"}[int(Profile->ColdOptType)]);
  Switch("debug-info-for-profiling", Profile->DebugInfoForProfiling);
  Switch("pseudo-probes", Profile->PseudoProbeForProfiling);
  Switch("atomic-counters", Profile->AtomicCounterUpdate);
}

/// As Clang's pipeline would have ended.
void Takeover::writeIr(raw_ostream &Whole, raw_ostream &ThinLink) const {
  const clang::CodeGenOptions &Options = Asked.getCodeGenOpts();
  ModulePassManager Passes;
  if (Options.VerifyModule)
    Passes.addPass(VerifierPass());
  if (Asked.getFrontendOpts().ProgramAction == clang::frontend::EmitLLVM)
    Passes.addPass(PrintModulePass(Whole, "", Options.EmitLLVMUseLists, hasSummary()));
  else if (Options.PrepareForThinLTO)
    Passes.addPass(ThinLTOBitcodeWriterPass(Whole, Options.ThinLinkBitcodeFile.empty() ? nullptr : &ThinLink));
  else
    Passes.addPass(BitcodeWriterPass(Whole, Options.EmitLLVMUseLists, hasSummary()));
  Passes.run(*Subject, *Analyses);
  Analyses->clear();
}

std::vector<std::string> Takeover::rerun() const {
  clang::CompilerInvocation Again = Asked;
  clang::FrontendOptions &Job = Again.getFrontendOpts();
  Job.Inputs.clear();
  Job.DashX = clang::Language::LLVM_IR;
  Job.OutputFile = "/dev/null";
  Again.getDependencyOutputOpts() = {};
  return Again.getCC1CommandLine();
}
} // namespace

bool compileWith(clang::CompilerInstance &Clang, Delegate Compile) { return (new Takeover(Clang, Compile))->run(); }

extern "C" {
Text pl_clang_facts() {
  return reply([](raw_ostream &OS) { Takeover::Current->writeFacts(OS); });
}

bool pl_clang_has_errors() { return Takeover::Current->hasErrors(); }

Text pl_clang_write_ir(bool WantsThinLink) {
  static std::string Whole, ThinLink;
  if (!WantsThinLink) {
    raw_string_ostream WholeStream(Whole), ThinLinkStream(ThinLink);
    Takeover::Current->writeIr(WholeStream, ThinLinkStream);
  }
  return text(WantsThinLink ? ThinLink : Whole);
}

Text pl_clang_rerun() {
  return reply([](raw_ostream &OS) {
    for (const std::string &Word : Takeover::Current->rerun())
      OS << Word << '\0';
  });
}
}
} // namespace bridge
