// What the files of the C++ layer share. The layer makes one pass and runs it on one unit; it
// decides no order. src/ffi.rs mirrors every `extern "C"` function, and the build checks that it does.
#pragma once

#include "clang.h"
#include "llvm/Analysis/LoopPass.h"
#include "llvm/Analysis/RegionPass.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/CodeGen/MIRParser/MIRParser.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/LegacyPassManagers.h"
#include "llvm/IR/Module.h"
#include "llvm/Remarks/HotnessThresholdParser.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Regex.h"
#include "llvm/Target/TargetMachine.h"
#include <csetjmp>

namespace llvm {
class PassPlugin;
}

namespace bridge {
enum class FileType { Assembly, Object, Null };

/// What a pass runs on.
enum class Kind : uint8_t { Immutable, Module, Cgscc, Function, Loop, Region, MachineFunction };

/// A list that Rust copies before its next call.
template <class T> Slice<T> reply(std::vector<T> Items) {
  static thread_local std::vector<T> Kept;
  Kept = std::move(Items);
  return {Kept.data(), Kept.size()};
}

bool hasFailed();
void warn(const Twine &Message);
/// Reports an error of a parser, with its place, and fails.
bool failToParse(const SMDiagnostic &Why);

/// Reports a module that does not verify, and fails.
bool failToVerify(const Module &M, StringRef Faults);

/// A command goes on after an error, as `llc` does, to report the rest. The library does not, because some of LLVM's
/// passes then crash.
struct Backlog {
  /// Until this is set, an error is a failure at once.
  bool IsOpen = false;
  bool HasErrors = false;
};

/// Whether a command has gone on after an error.
extern bool WentOn;

/// Turns what a context reports into diagnostics and failures.
struct Listener final : DiagnosticHandler {
  /// The passes whose remarks are wanted. Without it, LLVM's flags say.
  const Regex *Remarks = nullptr;
  Backlog *Later = nullptr;
  bool handleDiagnostics(const DiagnosticInfo &Info) override;
  bool isAnalysisRemarkEnabled(StringRef Pass) const override;
  bool isMissedOptRemarkEnabled(StringRef Pass) const override;
  bool isPassedOptRemarkEnabled(StringRef Pass) const override;
  bool isAnyRemarkEnabled() const override;
};

/// Where a fatal error lands, and what a crash report names.
struct Activity {
  jmp_buf *Landing;
  const Pass *Running;
  const Function *Subject;
  /// In place of `Running`, for a step of the optimizer: its name, which a block lacks, and its module.
  StringRef Step;
  Module *Whole;
};
/// Each step reads it, and `thread_local` would call an initializer first.
extern __thread Activity Current;
/// How many fatal errors this thread has survived.
extern thread_local unsigned FatalErrors;

/// Runs `Body`, and turns LLVM's fatal errors into `false`. LLVM is built without exceptions, so
/// this jumps over its frames, as its own CrashRecoveryContext does. What they were changing is
/// then unusable: Rust runs nothing more in a session after a failure.
template <class F> bool guarded(F Body) {
  jmp_buf Here;
  const Activity Outer = Current;
  if (_setjmp(Here) == 0) {
    Current.Landing = &Here;
    Body();
  }
  Current = Outer;
  return !hasFailed();
}

/// The flags that `llc` declares itself, and so are not in LLVM's library.
struct ToolFlags {
  cl::opt<std::string> Triple{"mtriple", cl::desc("Target triple, instead of the module's")};
  cl::opt<std::string> SplitDwarfFile{"split-dwarf-file", cl::desc("Name of the .dwo file in the debug info")};
  cl::opt<std::string> Binutils{"binutils-version", cl::desc("Oldest binutils to support, or 'none'")};
  cl::opt<bool> NoVerify{"disable-verify", cl::desc("Do not verify the IR")};
  cl::opt<bool> NoLibCalls{"disable-simplify-libcalls", cl::desc("Know no library function")};
  cl::opt<bool> ShowEncoding{"show-mc-encoding", cl::desc("Show encodings in assembly")};
  cl::opt<bool> Verbose{"asm-verbose", cl::init(true), cl::desc("Comment the assembly")};
  cl::opt<bool> KeepComments{"preserve-as-comments", cl::init(true), cl::desc("Keep inline assembly's comments")};
  cl::opt<bool> DwarfDirectory{"dwarf-directory", cl::desc("Give .file directives a directory")};
  cl::opt<bool> DiscardNames{"discard-value-names", cl::desc("Drop the names of local values")};
  cl::opt<unsigned> AsmVariant{"output-asm-variant", cl::desc("Assembly syntax to print")};
  // src/plugins.rs acts on these two, before the other flags are parsed.
  cl::list<std::string> Plugins{"load", cl::desc("Shared library with passes or callbacks")};
  cl::list<std::string> PassPlugins{"load-pass-plugin", cl::desc("Shared library with llvmGetPassPluginInfo")};
  cl::list<std::string> PrinterOptions{"M", cl::desc("Option for the instruction printer")};
  cl::list<std::string> IncludeDirs{"I", cl::desc("Folder that .include searches")};
  cl::opt<std::string> RemarksFilter{"pass-remarks-filter", cl::desc("Passes whose remarks are written")};
  cl::opt<std::string> RemarksFormat{"pass-remarks-format", cl::init("yaml"), cl::desc("Format of the remarks")};
  cl::opt<bool> RemarksHotness{"pass-remarks-with-hotness", cl::desc("Add profile counts to remarks")};
  cl::opt<std::optional<uint64_t>, false, remarks::HotnessThresholdParser> RemarksThreshold{
      "pass-remarks-hotness-threshold", cl::init(0), cl::desc("Least count of a remark, or 'auto'")};
  cl::opt<PGOOptions::PGOAction> Profile{
      "pgo-kind", cl::init(PGOOptions::NoAction), cl::desc("Kind of profile that the module carries"),
      cl::values(clEnumValN(PGOOptions::NoAction, "nopgo", "None"),
                 clEnumValN(PGOOptions::SampleUse, "pgo-sample-use-pipeline", "Samples"))};
};
ToolFlags &toolFlags();
/// Adds `-time-trace`, `-save-stats` and their like, which only a command has.
void declareReportFlags();

/// Those of `-load-pass-plugin`, in order.
ArrayRef<PassPlugin> passPlugins();

/// Answers `getAnalysisIfAvailable`, and a module pass's `getAnalysis<A>(Function &)`. A pass can
/// reach analyses only through this base class; none of its scheduling is used.
struct AnalysisTable final : PMDataManager {
  Module *Subject = nullptr;
  DenseMap<Pass *, std::vector<Pass *>> PerFunction;
  using PMDataManager::isPassDebuggingExecutionsOrMore;
  Pass *getAsPass() override { return nullptr; }
  std::tuple<Pass *, bool> getOnTheFlyPass(Pass *User, AnalysisID ID, Function &F) override;
};

/// Holds the immutable passes. The table falls back on it for those.
struct Immutables final : PMTopLevelManager {
  AnalysisTable &Table;
  Immutables() : PMTopLevelManager(new AnalysisTable), Table(*static_cast<AnalysisTable *>(PassManagers[0])) {}
  PMDataManager *getAsPMDataManager() override { return &Table; }
  PassManagerType getTopLevelPassManagerType() override { return PMT_ModulePassManager; }
};

/// One line of a compiler's configuration. Most have the name and the values of a flag of `llc`.
struct Setting {
  Text Name, Value;
};

/// What is not set here follows LLVM's flags.
class Settings {
  StringMap<std::string> Values;

public:
  explicit Settings(Slice<Setting> All);
  std::optional<StringRef> get(StringRef Name) const;
  std::optional<bool> flag(StringRef Name) const;
  std::string cpu() const;
  std::string features() const;
  /// Whether to do as `LLVMTargetMachineEmitToMemoryBuffer` does, where that is not what `llc` does.
  bool likeCApi() const { return get("conventions") == "c-api"; }
  /// Whether a run may start from MIR, stop early, or leave a module its own triple.
  bool isCommand() const { return get("command").has_value(); }
};

/// While this lives, a function seems to be in an empty module. LLVM's printers number and list all of a function's
/// module each time, so printing each function would otherwise take quadratic time. Unnamed globals and metadata lose
/// their numbers.
class Alone {
  struct Access : GlobalValue {
    using GlobalValue::Parent;
  };
  Module *&Parent, *Real, Empty;

public:
  explicit Alone(Function &F) : Parent(F.*&Access::Parent), Real(Parent), Empty("", F.getContext()) {
    Empty.setDataLayout(Real->getDataLayout());
    Parent = &Empty;
  }
  ~Alone() { Parent = Real; }
};

struct Optimizer;
struct Session;

/// A target machine that compiles one module after another.
struct Machine {
  Settings Config;
  Triple TT;
  std::string Cpu, Features;
  CodeGenFileType FileType;
  bool Verifies;
  std::optional<Regex> Remarks;
  std::unique_ptr<TargetMachine> TM;
  /// What passes change in `TM`, as it was before the first.
  struct {
    TargetOptions Options;
    std::string Features;
    CodeModel::Model Model;
    CodeGenOptLevel Level;
  } Fresh;
  /// Whether passes have run since `TM` was made.
  bool Used = false;
  /// How the passes of the first module were made, in order.
  std::vector<std::function<void(Session &)>> Recipe;

  explicit Machine(Slice<Setting> All) : Config(All) {}
  /// Leaves `TM` as if no module had been through it.
  bool renew();
};

/// A module to compile: the caller's, or one that was read into a context of its own.
struct Source {
  std::unique_ptr<LLVMContext> OwnContext;
  std::unique_ptr<MIRParser> Mir;
  std::unique_ptr<Module> OwnModule;
  Module *M = nullptr;
};

/// Gives what `Parse` has filled in, or null on failure.
Source *readSource(function_ref<void(Source &)> Parse);
/// Makes the context that a source is read into.
LLVMContext &openContext(Source &Input);
/// Reads IR, as text or bitcode, into that context.
bool parseModule(Source &Input, StringRef Contents, StringRef Name, DataLayoutCallbackFuncTy Layout);
/// Fails unless the module is valid.
bool verify(const Module &M);

/// SPIR-V's back end keeps the numbers that the first context gave to three synchronization scopes. This gives them the
/// same ones in each new context. False if the context already has others.
bool numberSpirvScopes(LLVMContext &Context);

/// Starts the back end for a `-march` or else for the triple, which the first may change. Null if there is none.
const Target *findTarget(StringRef Architecture, Triple &TT);

/// An output in memory. `raw_svector_ostream` has no buffer, which makes printing assembly slow.
class Bytes final : public raw_pwrite_stream {
  std::string Written;
  void write_impl(const char *Data, size_t Size) override { Written.append(Data, Size); }
  void pwrite_impl(const char *Data, size_t Size, uint64_t Offset) override {
    flush();
    Written.replace(Offset, Size, Data, Size);
  }
  uint64_t current_pos() const override { return Written.size(); }

public:
  ~Bytes() override { flush(); }
  StringRef contents() { return flush(), Written; }
  void clear() { flush(), Written.clear(); }
};

/// One module on its way through one back end.
struct Session {
  Machine &Home;
  Source &Input;
  const Triple &TT = Home.TT;
  Module *M = Input.M;
  raw_null_ostream Nowhere;
  Bytes Code;
  std::optional<Bytes> Dwo, Remarks;
  Immutables Shared;
  MachineModuleInfo *MMI = nullptr;
  /// Owned, in the order in which they were made. `pl_close` frees them in the order that they need.
  std::vector<Pass *> Passes;
  /// Loop and region passes take these as an argument. They stay empty.
  std::optional<LPPassManager> Loops;
  std::optional<RGPassManager> Regions;
  /// See optimizer.h. A shared pointer needs no more than its name here.
  std::shared_ptr<Optimizer> Optimizing;
  /// What the context had before, and gets back.
  std::unique_ptr<DiagnosticHandler> CallersHandler;
  /// `pl_prepare` opens it, and `pl_flush` fails if it holds an error.
  Backlog Later;
  const unsigned EarlierFatalErrors = FatalErrors;

  Session(Machine &Home, Source &Input) : Home(Home), Input(Input) {}
  TargetMachine &machine() { return *Home.TM; }
  LPPassManager &loops() { return Loops ? *Loops : Loops.emplace(); }
  RGPassManager &regions() { return Regions ? *Regions : Regions.emplace(); }

  /// Calls `Make`, which adds to `Passes`, now and again for each later module of this machine. Gives what it added.
  ArrayRef<Pass *> make(std::function<void(Session &)> Make);
};

/// Hands `List` the passes that `llc` would run. False if the target cannot write the type of file.
bool addPasses(Session &S, legacy::PassManagerBase &List, MachineModuleInfoWrapperPass *Info, raw_pwrite_stream &Code,
               raw_pwrite_stream *Dwo);

/// Whether passes must run through `runWithReports`. Only a command sets it.
extern bool ReportsOnRuns;
/// Calls `Run`, which runs `P`, with the reports that LLVM's flags ask for.
bool runWithReports(Pass *P, Function *Subject, function_ref<bool()> Run);
} // namespace bridge
