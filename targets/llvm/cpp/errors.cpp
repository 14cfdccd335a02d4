// LLVM's ways to fail (diagnostics, fatal errors and crashes), turned into messages.
#include "bridge.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/Support/Signals.h"
#include <csignal>
#include <unistd.h>

namespace bridge {
thread_local Activity Current;
static thread_local std::string Failure;

Text reply(function_ref<void(raw_ostream &)> Write) {
  static thread_local std::string Kept;
  Kept.clear();
  raw_string_ostream Stream(Kept);
  Write(Stream);
  return text(Kept);
}

bool fail(const Twine &Message) {
  Failure += StringRef(Message.str()).rtrim();
  Failure += '\n';
  return false;
}

bool hasFailed() { return !Failure.empty(); }

void warn(const Twine &Message) { errs() << "warning: " << Message << '\n'; }

namespace {
struct Diagnostics final : DiagnosticHandler {
  bool handleDiagnostics(const DiagnosticInfo &Info) override {
    if (auto *Remark = dyn_cast<DiagnosticInfoOptimizationBase>(&Info); Remark && !Remark->isEnabled())
      return true;
    std::string Message;
    raw_string_ostream Stream(Message);
    if (auto *InAssembly = dyn_cast<DiagnosticInfoSrcMgr>(&Info)) {
      InAssembly->getSMDiag().print(nullptr, Stream, /*ShowColors=*/false, /*ShowKindLabel=*/false);
    } else {
      DiagnosticPrinterRawOStream Printer(Stream);
      Info.print(Printer);
    }
    if (Info.getSeverity() == DS_Error)
      fail(Message);
    else
      errs() << LLVMContext::getDiagnosticMessagePrefix(Info.getSeverity()) << ": " << StringRef(Message).rtrim()
             << '\n';
    return true;
  }
};

void onFatalError(void *, const char *Reason, bool) {
  if (!Current.Landing) {
    errs() << "error: " << Reason << '\n';
    _exit(1);
  }
  fail(Twine("fatal error in LLVM: ") + Reason);
  _longjmp(*Current.Landing, 1);
}

[[noreturn]] void die(const char *What, int Status) {
  errs() << "error: LLVM " << What;
  if (Current.Running)
    errs() << " in the pass '" << Current.Running->getPassName() << "'";
  if (Current.Subject)
    errs() << " on the function '" << Current.Subject->getName() << "'";
  errs() << '\n';
  _exit(Status);
}

void onCrash(void *) {
  if (Current.Landing)
    die("crashed", 70);
}

void onNoMemory(void *, const char *, bool) { die("ran out of memory", 1); }

/// LLVM's handlers also take the signals that ask a process to end. They would end it while output files are being
/// put in place, or call that a crash, so those signals get back the handlers that they had.
void catchCrashes() {
  std::pair<int, struct sigaction> Requests[] = {{SIGHUP, {}},  {SIGINT, {}},  {SIGQUIT, {}},
                                                 {SIGTERM, {}}, {SIGUSR2, {}}, {SIGXCPU, {}}};
  for (auto &[Signal, Action] : Requests)
    sigaction(Signal, nullptr, &Action);
  sys::AddSignalHandler(onCrash, nullptr);
  for (auto &[Signal, Action] : Requests)
    sigaction(Signal, &Action, nullptr);
  // A file that grows too large is then a failed write.
  signal(SIGXFSZ, SIG_IGN);
}

/// The destructors of LLVM's streams call a reader that has gone, such as `head`, a fatal error.
void settleStreams() {
  // `-help-hidden` exits from inside the parser of flags.
  Current = {};
  outs().flush();
  if (outs().error() == std::errc::broken_pipe)
    outs().clear_error();
  errs().clear_error();
}
} // namespace

void handleDiagnostics(LLVMContext &Context) { Context.setDiagnosticHandler(std::make_unique<Diagnostics>()); }

extern "C" {
void pl_catch_errors() {
  install_fatal_error_handler(onFatalError);
  install_bad_alloc_error_handler(onNoMemory);
  install_out_of_memory_new_handler();
  catchCrashes();
  // What is registered after the streams are made runs before they are destroyed.
  outs(), errs();
  atexit(settleStreams);
}

Text pl_take_error() {
  return reply([](raw_ostream &OS) { OS << StringRef(std::exchange(Failure, {})).rtrim(); });
}
}
} // namespace bridge
