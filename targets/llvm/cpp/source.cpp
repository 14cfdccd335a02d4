// Reading a module, or borrowing the caller's.
#include "bridge.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/CodeGen/CommandFlags.h"
#include "llvm/IR/Constants.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"

namespace bridge {
/// MIR is YAML: after its comments comes `---`, which cannot start IR.
static bool looksLikeMir(StringRef Contents) {
  while ((Contents = Contents.ltrim()).starts_with("#"))
    Contents = Contents.split('\n').second;
  return Contents.starts_with("---");
}

LLVMContext &openContext(Source &Input) {
  LLVMContext &Context = *(Input.OwnContext = std::make_unique<LLVMContext>());
  Context.setDiagnosticHandler(std::make_unique<Listener>());
  Context.setDiscardValueNames(toolFlags().DiscardNames);
  return Context;
}

bool parseModule(Source &Input, StringRef Contents, StringRef Name, DataLayoutCallbackFuncTy Layout) {
  // The parser of text needs a zero byte after it.
  auto Buffer = Contents.size() >= 4 && isBitcode(Contents.bytes_begin(), Contents.bytes_end())
                    ? MemoryBuffer::getMemBuffer(Contents, Name, /*RequiresNullTerminator=*/false)
                    : MemoryBuffer::getMemBufferCopy(Contents, Name);
  SMDiagnostic Why;
  Input.OwnModule = parseIR(*Buffer, Why, *Input.OwnContext, ParserCallbacks(Layout));
  Input.M = Input.OwnModule.get();
  return Input.M || failToParse(Why);
}

static void parse(Source &Input, StringRef Contents, StringRef Name, bool IsMir, DataLayoutCallbackFuncTy Layout,
                  std::function<void(Function &)> Adjust) {
  LLVMContext &Context = *Input.OwnContext;
  if (!IsMir)
    return void(parseModule(Input, Contents, Name, Layout));
  Input.Mir = createMIRParser(MemoryBuffer::getMemBufferCopy(Contents, Name), Context, std::move(Adjust));
  Input.OwnModule = Input.Mir ? Input.Mir->parseIRModule(Layout) : nullptr;
  Input.M = Input.OwnModule.get();
  if (!Input.M && !hasFailed())
    fail(Name + " holds no module");
}

Source *readSource(function_ref<void(Source &)> Parse) {
  auto *Input = new Source;
  const unsigned Earlier = FatalErrors;
  if (guarded([&] { Parse(*Input); }))
    return Input;
  // After a fatal error the context points into the parser's frames, which are gone.
  if (FatalErrors == Earlier)
    delete Input;
  return nullptr;
}

extern "C" {
/// IR as text or bitcode, or MIR, with the data layout of the machine that has these settings. Null on failure.
Source *pl_parse(Text Contents, Text Name, Text Layout, Slice<Setting> All) {
  const Settings Config(All);
  const bool IsMir = Config.get("language") ? Config.get("language") == "mir" : looksLikeMir(ref(Contents));
  return readSource([&](Source &Input) {
    LLVMContext &Context = openContext(Input);
    // Bitcode lists the scopes of its context.
    if (Triple(Config.get("mtriple").value_or("")).isSPIRV() && !Config.get("writes-ir"))
      numberSpirvScopes(Context);
    parse(Input, ref(Contents), ref(Name), IsMir, [&](StringRef, StringRef) { return ref(Layout).str(); },
          [Config](Function &F) { codegen::setFunctionAttributes(Config.cpu(), Config.features(), F); });
  });
}

/// The triple that a module names, without reading the rest. This always leaves a failure to take.
Text pl_peek_triple(Text Contents) {
  std::string Found;
  // A parser asks for the data layout as soon as it has the triple, and stops at one that is malformed.
  auto Stop = [&](StringRef Written, StringRef) { return Found = Written.str(), std::string("?"); };
  delete readSource([&](Source &Input) {
    openContext(Input);
    parse(Input, ref(Contents), "", looksLikeMir(ref(Contents)), Stop, nullptr);
  });
  return reply([&](raw_ostream &OS) { OS << Found; });
}

Source *pl_borrow(Module *M) { return new Source{nullptr, nullptr, nullptr, M}; }
void pl_free_source(Source *Input) { delete Input; }
bool pl_is_mir(Source *Input) { return Input->Mir != nullptr; }

/// The module flags that are numbers or words. Subtargets read some, such as the ABI, when they are made.
Text pl_module_flags(Source *Input) {
  return reply([&](raw_ostream &OS) {
    const NamedMDNode *Flags = Input->M->getModuleFlagsMetadata();
    for (unsigned I = 0; Flags && I < Flags->getNumOperands(); ++I)
      for (const MDOperand &Part : Flags->getOperand(I)->operands()) {
        if (auto *Word = dyn_cast_or_null<MDString>(Part))
          OS << Word->getString() << '\0';
        else if (auto *Number = mdconst::dyn_extract_or_null<ConstantInt>(Part))
          OS << Number->getValue() << '\0';
      }
  });
}
}
} // namespace bridge
