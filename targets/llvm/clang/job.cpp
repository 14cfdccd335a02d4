// One job of Clang's front end, which `clang -cc1` would otherwise run.
#include "job.h"
#include "clang/CodeGen/ObjectFilePCHContainerWriter.h"
#include "clang/Frontend/TextDiagnosticBuffer.h"
#include "clang/Serialization/ObjectFilePCHContainerReader.h"
#include "llvm/Support/TimeProfiler.h"
#include "llvm/Support/Timer.h"

namespace bridge {
namespace {
/// What the arguments say, and what is wrong with them, which can be reported only in the way that they ask for.
struct ParsedJob {
  clang::TextDiagnosticBuffer Complaints;
  std::shared_ptr<clang::CompilerInvocation> Invocation = std::make_shared<clang::CompilerInvocation>();
  bool IsValid;

  explicit ParsedJob(ArrayRef<const char *> Arguments) {
    clang::DiagnosticOptions Options;
    clang::DiagnosticsEngine Early(clang::DiagnosticIDs::create(), Options, &Complaints, /*ShouldOwnClient=*/false);
    IsValid = clang::CompilerInvocation::CreateFromArgs(*Invocation, Arguments, Early, CLANG_PROGRAM);
  }
};
} // namespace

bool runsPasses(ArrayRef<const char *> Arguments) {
  if (Arguments.empty() || StringRef(Arguments[0]) != "-cc1")
    return false;
  const ParsedJob Job(Arguments);
  const clang::FrontendOptions &Options = Job.Invocation->getFrontendOpts();
  if (Options.ShowHelp || Options.ShowVersion || Options.PrintSupportedCPUs || Options.PrintSupportedExtensions ||
      Options.PrintEnabledExtensions)
    return false;
  switch (Options.ProgramAction) {
  case clang::frontend::EmitAssembly:
  case clang::frontend::EmitObj:
  case clang::frontend::EmitCodeGenOnly: return true;
  case clang::frontend::EmitBC:
  case clang::frontend::EmitLLVM:
  case clang::frontend::EmitLLVMOnly: return !Job.Invocation->getCodeGenOpts().DisableLLVMPasses;
  default: return false;
  }
}

int runJob(ArrayRef<const char *> Arguments, Delegate Compile) {
  ParsedJob Job(Arguments);
  // The process ends with the job, so nothing is freed.
  auto &Clang = *new clang::CompilerInstance(Job.Invocation);
  clang::FrontendOptions &Options = Clang.getFrontendOpts();
  Options.DisableFree = true;
  Clang.getPCHContainerOperations()->registerWriter(std::make_unique<clang::ObjectFilePCHContainerWriter>());
  Clang.getPCHContainerOperations()->registerReader(std::make_unique<clang::ObjectFilePCHContainerReader>());
  Clang.createVirtualFileSystem(vfs::getRealFileSystem(), &Job.Complaints);
  Clang.createDiagnostics();
  Job.Complaints.FlushDiagnostics(Clang.getDiagnostics());

  if (!Options.TimeTracePath.empty())
    timeTraceProfilerInitialize(Options.TimeTraceGranularity, CLANG_PROGRAM, Options.TimeTraceVerbose);
  const bool IsTimed = Clang.getCodeGenOpts().TimePasses;
  if (IsTimed)
    Clang.createFrontendTimer();
  bool Succeeded = Job.IsValid && [&] {
    const TimeTraceScope Traced("ExecuteCompiler");
    const TimeRegion Timed(IsTimed ? &Clang.getFrontendTimer() : nullptr);
    return compileWith(Clang, Compile);
  }();
  TimerGroup::printAll(errs());
  TimerGroup::clearAll();
  if (timeTraceProfilerEnabled())
    if (Error Why = timeTraceProfilerWrite(Options.TimeTracePath, "")) {
      errs() << "error: " << toString(std::move(Why)) << '\n';
      Succeeded = false;
    }
  Clang.getDiagnosticClient().finish();
  outs().flush();
  return !Succeeded;
}
} // namespace bridge
