// Reading a module, and writing what became of it.
#include "bridge.h"
#include "llvm/CodeGen/AsmPrinter.h"
#include "llvm/CodeGen/CommandFlags.h"
#include "llvm/CodeGen/MIRPrinter.h"
#include "llvm/IR/Verifier.h"
#include "llvm/IRReader/IRReader.h"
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
  std::string Faults;
  raw_string_ostream Stream(Faults);
  if (!Flags.NoVerify && verifyModule(*S.M, &Stream))
    return void(fail(Name + " is not valid IR: " + Faults));
  auto Remarks = setupLLVMOptimizationRemarks(S.Context, Flags.RemarksFile, Flags.RemarksFilter, Flags.RemarksFormat,
                                              Flags.RemarksHotness, Flags.RemarksThreshold);
  if (!Remarks)
    return void(fail("cannot write " + Flags.RemarksFile + ": " + toString(Remarks.takeError())));
  S.Remarks = std::move(*Remarks);
}

static void flush(raw_fd_ostream *Stream) {
  if (!Stream)
    return;
  Stream->flush();
  if (Stream->has_error())
    fail("cannot write the output: " + Stream->error().message());
  Stream->clear_error();
}

extern "C" {
/// `Path` is `-` for standard input, and empty for an empty module. Null on failure.
Session *pl_open(Text Path, unsigned Level) {
  auto *S = new Session;
  return guarded([&] { open(*S, ref(Path), Level); }) ? S : nullptr;
}

/// The descriptors stay the caller's. `Dwo` may be -1. CodeView records `Name`.
void pl_set_output(Session *S, int Code, int Dwo, Text Name) {
  S->Code = std::make_unique<raw_fd_ostream>(Code, /*shouldClose=*/false);
  if (Dwo >= 0)
    S->Dwo = std::make_unique<raw_fd_ostream>(Dwo, /*shouldClose=*/false);
  S->machine().Options.ObjectFilenameForDebug = ref(Name).str();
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

bool pl_input_is_mir(Session *S) { return S->Mir != nullptr; }

/// Destroys the assembly printer, which writes its last bytes only then.
bool pl_flush(Session *S) {
  return guarded([&] {
    for (std::unique_ptr<Pass> &P : S->Passes)
      if (dynamic_cast<AsmPrinter *>(P.get()))
        P.reset();
    flush(S->Code.get());
    flush(S->Dwo.get());
    if (S->Remarks && !hasFailed()) {
      S->Remarks->keep();
      S->Remarks.finalize();
      S->Remarks->os().flush();
    }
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
