// LLVM's command line, which is global to the process.
#include "bridge.h"
#include "llvm/CodeGen/CommandFlags.h"
#include "llvm/Support/StringSaver.h"

namespace bridge {
ToolFlags &toolFlags() {
  static codegen::RegisterCodeGenFlags LibraryFlags;
  static ToolFlags Flags;
  return Flags;
}

static cl::Option *findFlag(Text Name) {
  toolFlags();
  return cl::getRegisteredOptions().lookup(ref(Name));
}

/// The flags that back ends write to: those that `cl::PrintOptionValues` shows changed after a function is compiled.
struct Tuning {
  unsigned MinJumpTableEntries, MaxJumpTableSize;
  bool AmdgpuFunctionCalls, HexagonNoConst64;
};

/// Calls `Act` with each of those flags that this LLVM has, and its field.
template <class F> static void forEachTuned(Tuning &Values, F Act) {
  static auto *Min = static_cast<cl::opt<unsigned> *>(findFlag(text("min-jump-table-entries")));
  static auto *Max = static_cast<cl::opt<unsigned> *>(findFlag(text("max-jump-table-size")));
  static auto *Calls = static_cast<cl::opt<bool, true> *>(findFlag(text("amdgpu-function-calls")));
  static auto *Const64 = static_cast<cl::opt<bool> *>(findFlag(text("disable-const64")));
  auto Visit = [&](auto *Flag, auto &Field) { Flag ? Act(*Flag, Field) : void(); };
  Visit(Min, Values.MinJumpTableEntries);
  Visit(Max, Values.MaxJumpTableSize);
  Visit(Calls, Values.AmdgpuFunctionCalls);
  Visit(Const64, Values.HexagonNoConst64);
}

extern "C" {
Tuning pl_tuning() {
  Tuning Values{};
  forEachTuned(Values, [](auto &Flag, auto &Field) { Field = Flag.getValue(); });
  return Values;
}

void pl_set_tuning(Tuning Values) {
  forEachTuned(Values, [](auto &Flag, auto &Field) { Flag.setValue(Field); });
}

/// Just after the flags are parsed: their values in a process that has made no target machine.
Tuning pl_first_tuning() {
  Tuning Values{};
  forEachTuned(Values, [](auto &Flag, auto &Field) {
    if (Flag.getNumOccurrences())
      Field = Flag.getValue();
    else if (Flag.getDefault().hasValue())
      Field = Flag.getDefault().getValue();
  });
  return Values;
}

/// -1 if there is no such flag, 1 if it takes a value even without `=`, else 0.
int pl_flag_arity(Text Name) {
  const cl::Option *Flag = findFlag(Name);
  return Flag ? Flag->getValueExpectedFlag() == cl::ValueRequired : -1;
}

void pl_flag_reset(Text Name) {
  if (cl::Option *Flag = findFlag(Name))
    Flag->reset();
}

/// Each argument is `-name` or `-name=value`. `-help-hidden` prints and exits.
bool pl_flags_parse(Slice<Text> Arguments) {
  toolFlags();
  // Some flags keep a pointer to their text.
  static BumpPtrAllocator Storage;
  std::vector<const char *> Argv{"pipe-llc"};
  for (Text Argument : ArrayRef(Arguments.Data, Arguments.Size))
    Argv.push_back(StringSaver(Storage).save(ref(Argument)).data());
  return guarded([&] {
    std::string Errors;
    raw_string_ostream Stream(Errors);
    if (!cl::ParseCommandLineOptions(Argv.size(), Argv.data(), "LLVM's own flags\n", &Stream))
      fail(Errors.empty() ? "LLVM refused its flags" : Errors);
  });
}

/// The words of a response file, each ended by a zero byte.
Text pl_split_words(Text Contents) {
  BumpPtrAllocator Storage;
  StringSaver Saver(Storage);
  SmallVector<const char *> Words;
  cl::TokenizeGNUCommandLine(ref(Contents), Saver, Words);
  return reply([&](raw_ostream &OS) {
    for (const char *Word : Words)
      OS << Word << '\0';
  });
}

FileType pl_file_type() {
  const CodeGenFileType Type = codegen::getFileType();
  return Type == CodeGenFileType::AssemblyFile ? FileType::Assembly
         : Type == CodeGenFileType::ObjectFile ? FileType::Object
                                               : FileType::Null;
}
}
} // namespace bridge
