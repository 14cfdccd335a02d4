// Reading a module, and writing what became of it.
#include "bridge.h"
#include "llvm/CodeGen/AsmPrinter.h"
#include "llvm/CodeGen/CommandFlags.h"
#include "llvm/CodeGen/MIRPrinter.h"
#include "llvm/IR/LLVMRemarkStreamer.h"
#include "llvm/IR/Verifier.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/MC/MCTargetOptionsCommandFlags.h"
#include "llvm/Remarks/RemarkStreamer.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Target/TargetLoweringObjectFile.h"
#include "llvm/TargetParser/Host.h"

namespace bridge {
/// MIR is YAML: after its comments comes `---`, which cannot start IR.
static bool looksLikeMir(StringRef Contents) {
  while ((Contents = Contents.ltrim()).starts_with("#"))
    Contents = Contents.split('\n').second;
  return Contents.starts_with("---");
}

static void parse(Session &S, std::unique_ptr<MemoryBuffer> Input, unsigned Level) {
  const std::string &Forced = toolFlags().Triple;
  // The parser needs the data layout, and so the target, as soon as it has read the triple.
  auto LayoutFor = [&](StringRef Written, StringRef) -> std::optional<std::string> {
    S.TT = Triple(!Forced.empty() ? Triple::normalize(Forced)
                  : Written.empty() ? sys::getDefaultTargetTriple()
                                    : Written.str());
    if (!makeMachine(S, Level))
      return std::nullopt;
    return S.machine().createDataLayout().getStringRepresentation();
  };
  if (looksLikeMir(Input->getBuffer())) {
    S.Mir = createMIRParser(std::move(Input), S.Context, [](Function &F) {
      codegen::setFunctionAttributes(codegen::getCPUStr(), codegen::getFeaturesStr(), F);
    });
    S.M = S.Mir ? S.Mir->parseIRModule(LayoutFor) : nullptr;
  } else {
    SMDiagnostic Why;
    S.M = parseIR(*Input, Why, S.Context, ParserCallbacks(LayoutFor));
    if (!S.M)
      fail(ref(reply([&](raw_ostream &OS) { Why.print(nullptr, OS, false, false); })));
  }
  if (S.M && !Forced.empty())
    S.M->setTargetTriple(Triple(Triple::normalize(Forced)));
}

static void warnOfIdleFlags(const Session &S) {
  if (S.TT.isX86() && codegen::getFuseFPOps() != FPOpFusion::Standard)
    warn("-fp-contract has no effect on X86, which goes by the IR's fast-math flags");
  if (mc::getExplicitRelaxAll() && codegen::getFileType() != CodeGenFileType::ObjectFile)
    warn("-mc-relax-all has no effect without -filetype=obj");
}

static void open(Session &S, StringRef Path, unsigned Level) {
  const ToolFlags &Flags = toolFlags();
  handleDiagnostics(S.Context);
  S.Context.setDiscardValueNames(Flags.DiscardNames);
  auto Input = Path.empty() ? MemoryBuffer::getMemBuffer("") : MemoryBuffer::getFileOrSTDIN(Path);
  if (!Input)
    return void(fail("cannot read " + Path + ": " + Input.getError().message()));
  const std::string Name = (*Input)->getBufferIdentifier().str();
  parse(S, std::move(*Input), Level);
  if (hasFailed())
    return;
  if (!S.M || S.Machines.empty())
    return void(fail(Name + " holds no module"));
  warnOfIdleFlags(S);
  std::string Faults;
  raw_string_ostream Stream(Faults);
  if (!Flags.NoVerify && verifyModule(*S.M, &Stream))
    return void(fail(Name + " is not valid IR: " + Faults));
  S.Context.setDiagnosticsHotnessRequested(Flags.RemarksHotness || Flags.RemarksThreshold.value_or(1) > 0);
  S.Context.setDiagnosticsHotnessThreshold(Flags.RemarksThreshold);
}

/// LLVM's own function for this either opens the file itself or forgets its name, which Mach-O objects record.
static Error streamRemarks(Session &S, StringRef Name) {
  const ToolFlags &Flags = toolFlags();
  auto Format = remarks::parseFormat(Flags.RemarksFormat);
  if (!Format)
    return Format.takeError();
  auto Serializer = remarks::createRemarkSerializer(*Format, *S.Remarks);
  if (!Serializer)
    return Serializer.takeError();
  S.Context.setMainRemarkStreamer(std::make_unique<remarks::RemarkStreamer>(std::move(*Serializer), Name));
  remarks::RemarkStreamer &Streamer = *S.Context.getMainRemarkStreamer();
  S.Context.setLLVMRemarkStreamer(std::make_unique<LLVMRemarkStreamer>(Streamer));
  return Flags.RemarksFilter.empty() ? Error::success() : Streamer.setFilter(Flags.RemarksFilter);
}

static void flush(raw_fd_ostream *Stream) {
  if (!Stream)
    return;
  Stream->flush();
  if (Stream->has_error())
    fail("cannot write the output to a temporary file: " + Stream->error().message());
  Stream->clear_error();
}

extern "C" {
/// `Path` is `-` for standard input, and empty for an empty module. Null on failure.
Session *pl_open(Text Path, unsigned Level) {
  auto *S = new Session;
  return guarded([&] { open(*S, ref(Path), Level); }) ? S : nullptr;
}

/// In the order of `Product` in src/ffi.rs.
enum class Product : uint8_t { Code, Dwo, Remarks };

/// The descriptor stays the caller's. `Name` is what the file will be called, which some objects record.
bool pl_set_output(Session *S, Product Which, int Descriptor, Text Name) {
  auto &Stream = Which == Product::Code ? S->Code : Which == Product::Dwo ? S->Dwo : S->Remarks;
  Stream = std::make_unique<raw_fd_ostream>(Descriptor, /*shouldClose=*/false);
  if (Which == Product::Code)
    S->machine().Options.ObjectFilenameForDebug = ref(Name).str();
  if (Which == Product::Remarks)
    if (Error Why = streamRemarks(*S, ref(Name)))
      return fail("cannot use -pass-remarks-format and -pass-remarks-filter: " + toString(std::move(Why)));
  return true;
}

/// The last steps before the first pass. They need what `pl_collect` made.
bool pl_prepare(Session *S) {
  return guarded([&] {
    codegen::setFunctionAttributes(codegen::getCPUStr(), codegen::getFeaturesStr(), *S->M);
    S->machine().getObjFileLowering()->Initialize(S->MMI->getContext(), S->machine());
    if (S->Mir && S->Mir->parseMachineFunctions(*S->M, *S->MMI) && !hasFailed())
      fail("cannot read the machine functions");
  });
}

/// Making an assembly printer gave temporary labels names, which they lack in the MIR of `llc`.
void pl_expect_no_printer(Session *S) { S->MMI->getContext().setUseNamesOnTempLabels(false); }

bool pl_input_is_mir(Session *S) { return S->Mir != nullptr; }

/// Destroys the assembly printer, which writes its last bytes only then.
bool pl_flush(Session *S) {
  return guarded([&] {
    for (std::unique_ptr<Pass> &P : S->Passes)
      if (dynamic_cast<AsmPrinter *>(P.get()))
        P.reset();
    if (S->Remarks)
      finalizeLLVMOptimizationRemarks(S->Context);
    for (raw_fd_ostream *Stream : {S->Code.get(), S->Dwo.get(), S->Remarks.get()})
      flush(Stream);
    // A few of LLVM's debugging flags write here.
    outs().flush();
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
