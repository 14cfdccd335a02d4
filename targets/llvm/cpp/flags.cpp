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

extern "C" {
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

enum class FileType { Assembly, Object, Null };

FileType pl_file_type() {
  const CodeGenFileType Type = codegen::getFileType();
  return Type == CodeGenFileType::AssemblyFile ? FileType::Assembly
         : Type == CodeGenFileType::ObjectFile ? FileType::Object
                                               : FileType::Null;
}
}
} // namespace bridge
