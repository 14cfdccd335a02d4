// What LLVM's legacy pass manager reports about the passes that it runs: dumps, times and changes in size.
#include "bridge.h"
#include "llvm/IR/PassTimingInfo.h"
#include "llvm/IR/PrintPasses.h"
#include "llvm/PassInfo.h"
#include "llvm/PassRegistry.h"
#include "llvm/Support/Debug.h"
#include "llvm/Support/TimeProfiler.h"
#include "llvm/Support/Timer.h"

namespace bridge {
bool ReportsOnRuns;

bool runWithReports(Pass *P, Function *Subject, function_ref<bool()> Run) {
  auto &Table = static_cast<AnalysisTable &>(P->getResolver()->getPMDataManager());
  Module &M = *Table.Subject;
  // The pass may delete its function.
  const std::string Unit = Subject ? Subject->getName().str() : M.getModuleIdentifier();
  const PassDebuggingString Level = Subject ? ON_FUNCTION_MSG : ON_MODULE_MSG;
  StringMap<std::pair<unsigned, unsigned>> Sizes;
  const bool Measures = M.shouldEmitInstrCountChangedRemark();
  const unsigned Before = Measures ? Table.initSizeRemarkInfo(M, Sizes) : 0;

  Table.dumpPassInfo(P, EXECUTION_MSG, Level, Unit);
  Table.dumpRequiredSet(P);
  bool Changed;
  {
    const TimeTraceScope Event("RunPass", P->getPassName());
    const TimeRegion Clock(getPassTimer(P));
    Changed = Run();
  }
  if (const int64_t Growth = Measures ? int64_t(M.getInstructionCount()) - Before : 0)
    Table.emitInstrCountChangedRemark(P, M, Growth, Before, Sizes,
                                      P->getPassKind() == PT_CallGraphSCC ? nullptr : Subject);
  if (Changed)
    Table.dumpPassInfo(P, MODIFICATION_MSG, Level, Unit);
  Table.dumpPreservedSet(P);
  Table.dumpUsedSet(P);
  return Changed;
}

extern "C" {
/// Turns the reports on for the whole process, if a flag asks for one.
void pl_report_on_runs(Session *S) {
  ReportsOnRuns = TimePassesIsEnabled || timeTraceProfilerEnabled() || S->M->shouldEmitInstrCountChangedRemark() ||
              S->Shared.Table.isPassDebuggingExecutionsOrMore();
}

/// The pass that dumps the unit before or after `P`, if LLVM's flags ask for that. No library may give those flags, so
/// this is never made again for another module.
Pass *pl_create_printer(Session *S, Pass *P, bool After) {
  if (!(After ? shouldPrintAfterSomePass() : shouldPrintBeforeSomePass()))
    return nullptr;
  const PassInfo *Info = PassRegistry::getPassRegistry()->getPassInfo(P->getPassID());
  if (!Info || Info->isAnalysis() || !(After ? shouldPrintAfterPass : shouldPrintBeforePass)(Info->getPassArgument()))
    return nullptr;
  const std::string Banner = (Twine("*** IR Dump ") + (After ? "After " : "Before ") + P->getPassName() + " (" +
                              Info->getPassArgument() + ") ***").str();
  return S->Passes.emplace_back(P->createPrinterPass(dbgs(), Banner));
}
}
} // namespace bridge
