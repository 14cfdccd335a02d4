// One module on one machine: before its first pass, and after its last.
#include "bridge.h"
#include "llvm/CodeGen/CommandFlags.h"
#include "llvm/CodeGen/MIRPrinter.h"
#include "llvm/IR/LLVMRemarkStreamer.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Remarks/RemarkStreamer.h"
#include "llvm/Target/TargetLoweringObjectFile.h"

namespace bridge {
ArrayRef<Pass *> Session::make(std::function<void(Session &)> Make) {
  const size_t Before = Passes.size();
  if (!guarded([&] { Make(*this); }))
    return {};
  Home.Recipe.push_back(std::move(Make));
  return ArrayRef(Passes).drop_front(Before);
}

static void fitModule(Session &S) {
  const Settings &Config = S.Home.Config;
  TargetMachine &TM = S.machine();
  if (!S.Input.OwnModule && !TM.isCompatibleDataLayout(S.M->getDataLayout()))
    S.M->setDataLayout(TM.createDataLayout());
  if (Config.likeCApi() || FromClang)
    return;
  if (auto Forced = Config.get("module-triple"); Forced && S.M->getTargetTriple().str() != *Forced)
    S.M->setTargetTriple(Triple(Forced->str()));
  if (auto Model = S.M->getCodeModel(); Model && !Config.get("code-model") && !codegen::getExplicitCodeModel())
    TM.setCodeModel(*Model);
}

bool verify(const Module &M) {
  std::string Faults;
  raw_string_ostream Stream(Faults);
  return !verifyModule(M, &Stream) || failToVerify(M, Faults);
}

static void listen(Session &S) {
  // Clang knows the place in the source that a diagnostic is about, and the flags that ask for it.
  if (FromClang && !S.Input.OwnContext)
    return;
  LLVMContext &Context = S.M->getContext();
  auto Ours = std::make_unique<Listener>();
  Ours->Remarks = S.Home.Remarks ? &*S.Home.Remarks : nullptr;
  Ours->Later = &S.Later;
  S.CallersHandler = Context.getDiagnosticHandler();
  Context.setDiagnosticHandler(std::move(Ours));
  if (S.Input.OwnContext) {
    const ToolFlags &Flags = toolFlags();
    Context.setDiagnosticsHotnessRequested(Flags.RemarksHotness || Flags.RemarksThreshold.value_or(1) > 0);
    Context.setDiagnosticsHotnessThreshold(Flags.RemarksThreshold);
  }
}

/// LLVM's own function for this either opens the file itself or forgets its name, which Mach-O objects record.
static Error streamRemarks(Session &S, StringRef Name) {
  const ToolFlags &Flags = toolFlags();
  auto Format = remarks::parseFormat(Flags.RemarksFormat);
  if (!Format)
    return Format.takeError();
  auto Serializer = remarks::createRemarkSerializer(*Format, S.Remarks.emplace());
  if (!Serializer)
    return Serializer.takeError();
  LLVMContext &Context = S.M->getContext();
  Context.setMainRemarkStreamer(std::make_unique<remarks::RemarkStreamer>(std::move(*Serializer), Name));
  remarks::RemarkStreamer &Streamer = *Context.getMainRemarkStreamer();
  Context.setLLVMRemarkStreamer(std::make_unique<LLVMRemarkStreamer>(Streamer));
  return Flags.RemarksFilter.empty() ? Error::success() : Streamer.setFilter(Flags.RemarksFilter);
}

/// The other passes point into the immutable ones, until they are destroyed.
static void freePasses(Session &S) {
  for (Pass *&P : S.Passes)
    if (P && !P->getAsImmutablePass())
      delete std::exchange(P, nullptr);
  for (Pass *P : S.Passes)
    delete P;
}

extern "C" {
/// The machine and the source must outlive it. Whether this failed is left to take; it must be closed even then.
Session *pl_open(Machine *Home, Source *Input) {
  auto *S = new Session(*Home, *Input);
  S->Shared.Table.Subject = S->M;
  listen(*S);
  // `pl_opt_machine` has fitted the two to each other.
  if (Home->Config.get("conventions") == "opt")
    return S;
  guarded([&] {
    if (!Home->renew())
      return;
    fitModule(*S);
    if (Home->Verifies)
      verify(*S->M);
  });
  return S;
}

void pl_close(Session *S) {
  LLVMContext &Context = S->M->getContext();
  // A pass that a fatal error interrupted may point into frames that are gone, so none is destroyed then.
  if (FatalErrors == S->EarlierFatalErrors)
    guarded([&] { S->Optimizing.reset(), freePasses(*S); });
  else
    new std::shared_ptr<Optimizer>(std::move(S->Optimizing));
  S->Shared.getImmutablePasses().clear();
  if (S->Remarks)
    finalizeLLVMOptimizationRemarks(Context);
  if (S->CallersHandler)
    Context.setDiagnosticHandler(std::move(S->CallersHandler));
  delete S;
}

enum class Product : uint8_t { Code, Dwo, Remarks };

/// Asks for an output before any pass is made. `Name` is what its file will be called, which some objects record.
bool pl_want_output(Session *S, Product Which, Text Name) {
  if (Which == Product::Code)
    S->machine().Options.ObjectFilenameForDebug = ref(Name).str();
  if (Which == Product::Dwo)
    S->Dwo.emplace();
  if (Which == Product::Remarks)
    if (Error Why = streamRemarks(*S, ref(Name)))
      return fail("cannot use -pass-remarks-format and -pass-remarks-filter: " + toString(std::move(Why)));
  return true;
}

/// Empty if it was not asked for.
Text pl_output(Session *S, Product Which) {
  std::optional<Bytes> &Side = Which == Product::Dwo ? S->Dwo : S->Remarks;
  return text(Which == Product::Code ? S->Code.contents() : Side ? Side->contents() : "");
}

/// Starts a new recipe: the passes that are made from now on are those that `pl_make_again` makes.
void pl_forget_recipe(Session *S) { S->Home.Recipe.clear(); }

/// Makes the passes of the machine's recipe, in the same order.
bool pl_make_again(Session *S) {
  return guarded([&] {
    for (const auto &Make : S->Home.Recipe)
      Make(*S);
  });
}

/// All that were made for the session, in order.
Slice<Pass *> pl_passes(Session *S) { return {S->Passes.data(), S->Passes.size()}; }

/// The last steps before the first pass. They need what `pl_collect` made.
bool pl_prepare(Session *S) {
  S->Home.Used = true;
  const bool Succeeded = guarded([&] {
    if (S->Home.Config.likeCApi() || FromClang)
      return;
    codegen::setFunctionAttributes(S->Home.Cpu, S->Home.Features, *S->M);
    // The assembly printer does this again. For ELF, doing it twice changes nothing but the time.
    if (S->Home.Config.isCommand() || !S->TT.isOSBinFormatELF())
      S->machine().getObjFileLowering()->Initialize(S->MMI->getContext(), S->machine());
    if (S->Input.Mir && S->Input.Mir->parseMachineFunctions(*S->M, *S->MMI) && !hasFailed())
      fail("cannot read the machine functions");
  });
  S->Later.IsOpen = true;
  return Succeeded;
}

/// Makes the subtarget of a function with the machine's own processor. The machine must then compile no other module.
bool pl_try_subtarget(Session *S) {
  return guarded([&] {
    FunctionType *Signature = FunctionType::get(Type::getVoidTy(S->M->getContext()), /*isVarArg=*/false);
    S->machine().getSubtargetImpl(*Function::Create(Signature, Function::ExternalLinkage, "", *S->M));
  });
}

/// Null if only the optimizer runs, on a module that has no triple.
TargetMachine *pl_target_machine(Session *S) { return S->Home.TM.get(); }

/// Making an assembly printer gave temporary labels names, which they lack in the MIR of `llc`.
void pl_expect_no_printer(Session *S) { S->MMI->getContext().setUseNamesOnTempLabels(false); }

/// Destroys the assembly printer, if one ran, because it writes its last bytes only then.
bool pl_flush(Session *S, Pass *Printer) {
  return guarded([&] {
    if (Printer)
      delete std::exchange(*find(S->Passes, Printer), nullptr);
    if (S->Remarks)
      finalizeLLVMOptimizationRemarks(S->M->getContext());
    // They have been printed.
    if (S->Later.HasErrors)
      fail("");
  });
}

/// The module, then the machine code of these functions, which is empty before selection.
Text pl_print_mir(Session *S, Slice<Function *> Functions) {
  return reply([&](raw_ostream &OS) {
    printMIR(OS, *S->M);
    for (Function *F : ArrayRef(Functions.Data, Functions.Size))
      printMIR(OS, *S->MMI, S->MMI->getOrCreateMachineFunction(*F));
  });
}
}
} // namespace bridge
