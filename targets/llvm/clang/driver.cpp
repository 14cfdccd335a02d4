// Clang's driver, which turns a command line into jobs. Those that would run LLVM's passes run here, and Clang's own
// programs run the others.
#include "job.h"
#include "clang/Basic/Stack.h"
#include "clang/Driver/Compilation.h"
#include "clang/Driver/Driver.h"
#include "clang/Frontend/TextDiagnosticPrinter.h"
#include "clang/Options/Options.h"
#include "llvm-c/Target.h"
#include "llvm/Option/ArgList.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Process.h"
#include "llvm/TargetParser/Host.h"
#include <sys/wait.h>
#include <unistd.h>

namespace bridge {
namespace {
using Words = SmallVector<const char *, 0>;

BumpPtrAllocator &storage() {
  static BumpPtrAllocator Storage;
  return Storage;
}

Words wordsOf(Slice<Text> Texts) {
  Words All;
  for (Text Word : ArrayRef(Texts.Data, Texts.Size))
    All.push_back(StringSaver(storage()).save(ref(Word)).data());
  return All;
}

/// LLVM's flags belong to a process, so each of several jobs needs its own. A fork saves loading Clang again.
int runInChild(ArrayRef<const char *> Arguments, Delegate Compile) {
  outs().flush();
  const pid_t Child = fork();
  if (Child == 0)
    _exit(runJob(Arguments, Compile));
  int Status = 0;
  if (Child < 0 || sys::RetryAfterSignal(-1, waitpid, Child, &Status, 0) < 0) {
    errs() << "error: cannot run a job in a process of its own: " << errnoAsErrorCode().message() << '\n';
    return 1;
  }
  return WIFEXITED(Status) ? WEXITSTATUS(Status) : 128 + WTERMSIG(Status);
}

/// Clang would write over such a file, or else remove it when the job fails.
bool sparesInputs(const clang::driver::Compilation &Plan) {
  const std::vector<std::string> Inputs = Plan.getInputArgs().getAllArgValues(clang::options::OPT_INPUT);
  for (const auto &Result : Plan.getResultFiles()) {
    const StringRef Output = Result.second;
    auto IsOutput = [&](StringRef Input) { return sys::fs::equivalent(Input, Output); };
    if (sys::fs::is_regular_file(Output) && (Output.ends_with(".pipeline") || any_of(Inputs, IsOutput))) {
      errs() << "error: cannot write `" << Output << "`: that would overwrite the input\n";
      return false;
    }
  }
  return true;
}

int runJobs(clang::driver::Driver &Driver, ArrayRef<const char *> Line, Delegate Compile) {
  bool IsAlone = true;
  auto Run = [&](SmallVectorImpl<const char *> &Command) {
    return (IsAlone ? runJob : runInChild)(ArrayRef(Command).drop_front(), Compile);
  };
  Driver.CC1Main = Run;
  const std::unique_ptr<clang::driver::Compilation> Plan(Driver.BuildCompilation(Line));
  if (!Plan || Plan->containsError() || !sparesInputs(*Plan))
    return 1;
  IsAlone = Plan->getJobs().size() == 1;
  for (clang::driver::Command &Job : Plan->getJobs())
    Job.InProcess = runsPasses(Job.getArguments());
  SmallVector<std::pair<int, const clang::driver::Command *>> Failures;
  const int Status = Driver.ExecuteCompilation(*Plan, Failures);
  return Status || Failures.empty() ? Status : std::max(Failures[0].first, 1);
}

/// A command line that is one job already, as in a reproducer.
int runAlone(Words Line, Delegate Compile) {
  if (runsPasses(ArrayRef(Line).drop_front()))
    return runJob(ArrayRef(Line).drop_front(), Compile);
  Line[0] = CLANG_PROGRAM;
  Line.push_back(nullptr);
  execv(Line[0], const_cast<char **>(Line.data()));
  errs() << "error: cannot run " CLANG_PROGRAM ": " << errnoAsErrorCode().message() << '\n';
  return 1;
}
} // namespace

extern "C" {
Text pl_clang_expand(Slice<Text> Texts) {
  Words Line = wordsOf(Texts);
  if (Error Why = clang::driver::expandResponseFiles(Line, /*ClangCLMode=*/false, storage()))
    fail(toString(std::move(Why)));
  return reply([&](raw_ostream &OS) {
    for (const char *Word : Line)
      OS << Word << '\0';
  });
}

int pl_clang_arity(Text Word) {
  const std::string Flag = ref(Word).str();
  // No flag takes more values than these.
  const char *Line[] = {Flag.c_str(), "", "", "", ""};
  const opt::InputArgList List(std::begin(Line), std::end(Line));
  unsigned Next = 0;
  const auto Parsed = clang::getDriverOptTable().ParseOneArg(List, Next, opt::Visibility(clang::options::ClangOption));
  return Parsed && Parsed->getOption().getKind() == opt::Option::InputClass ? -1 : int(Next) - 1;
}

int pl_clang_main(Slice<Text> Texts, Delegate Compile) {
  clang::noteBottomOfStack();
  Words Line = wordsOf(Texts);
  if (sys::Process::FixupStandardFileDescriptors())
    return 1;
  if (Line.size() > 1 && StringRef(Line[1]).starts_with("-cc1"))
    return runAlone(Line, Compile);
  LLVMInitializeAllTargetInfos();
  StringSet<> Edited;
  if (const char *Edits = getenv("CCC_OVERRIDE_OPTIONS"))
    clang::driver::applyOverrideOptions(Line, Edits, Edited, "CCC_OVERRIDE_OPTIONS", &errs());

  const std::unique_ptr<clang::DiagnosticOptions> Options = clang::CreateAndPopulateDiagOpts(Line);
  // The front end reads that file, and reports its faults.
  Options->DiagnosticSuppressionMappingsFile.clear();
  clang::TextDiagnosticPrinter Printer(errs(), *Options);
  Printer.setPrefix(Line[0]);
  clang::DiagnosticsEngine Diagnostics(clang::DiagnosticIDs::create(), *Options, &Printer, /*ShouldOwnClient=*/false);
  clang::ProcessWarningOptions(Diagnostics, *Options, *vfs::getRealFileSystem(), /*ReportDiags=*/false);
  clang::driver::Driver Driver(CLANG_PROGRAM, sys::getDefaultTargetTriple(), Diagnostics);
  const int Status = runJobs(Driver, Line, Compile);
  outs().flush();
  return Status;
}
}
} // namespace bridge
