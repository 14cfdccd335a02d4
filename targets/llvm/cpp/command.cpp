// The reports that `llc` and `opt` both write in their own `main`.
#include "bridge.h"
#include "llvm/ADT/Statistic.h"
#include "llvm/CodeGen/CommandFlags.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/DebugCounter.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Support/TimeProfiler.h"
#include "llvm/Support/Timer.h"
#include "llvm/TargetParser/Host.h"

namespace bridge {
namespace {
struct ReportFlags {
  cl::opt<bool> Trace{"time-trace", cl::desc("Write LLVM's time trace")};
  cl::opt<std::string> TraceFile{"time-trace-file", cl::desc("Where a bare -time-trace writes")};
  cl::opt<unsigned> Grain{"time-trace-granularity", cl::init(500), cl::desc("Shortest event, in microseconds")};
  codegen::RegisterSaveStatsFlag SaveStats;
  std::string Program;
};

/// Null unless the process is one of those commands.
ReportFlags *Reporting;
} // namespace

void declareReportFlags() { Reporting = new ReportFlags; }

extern "C" {
void pl_print_llvm_version() {
  InitializeAllTargetInfos();
  cl::PrintVersionMessage();
  sys::printDefaultTargetAndDetectedCPU(outs());
  TargetRegistry::printRegisteredTargetsForVersion(outs());
  outs().flush();
}

/// Once the flags are parsed.
void pl_start_reports(Text Program) {
  Reporting->Program = ref(Program).str();
  if (Reporting->Trace)
    timeTraceProfilerInitialize(Reporting->Grain, Reporting->Program);
  codegen::MaybeEnableStatistics();
}

void pl_print_options() { cl::PrintOptionValues(); }

/// Prints the counts, times and statistics that flags ask for, as LLVM would when it is shut down. `Output` names the
/// file of `-save-stats`.
bool pl_finish_reports(Text Output) {
  auto *Counts = static_cast<cl::opt<bool, true> *>(cl::getRegisteredOptions().lookup("print-debug-counter"));
  if (Counts && Counts->getValue()) {
    DebugCounter::instance().print(errs());
    Counts->setValue(false);
  }
  if (TimePassesIsEnabled) {
    TimerGroup::printAll(*CreateInfoOutputFile());
    TimerGroup::clearAll();
  }
  if (codegen::getSaveStats() != codegen::SaveStatsMode::None)
    return codegen::MaybeSaveStatistics(ref(Output), Reporting->Program) == 0 ||
           fail("cannot write the file of -save-stats");
  if (!GetStatistics().empty())
    PrintStatistics();
  return true;
}

/// Only under a bare `-time-trace`.
Text pl_time_trace() {
  Bytes Trace;
  timeTraceProfilerWrite(Trace);
  return reply([&](raw_ostream &OS) { OS << Trace.contents(); });
}
}
} // namespace bridge
