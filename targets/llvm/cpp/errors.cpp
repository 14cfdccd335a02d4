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

void onCrash(void *) {
  if (!Current.Running)
    return;
  errs() << "error: LLVM crashed in the pass '" << Current.Running->getPassName() << "'";
  if (Current.Subject)
    errs() << " on the function '" << Current.Subject->getName() << "'";
  errs() << '\n';
  _exit(70);
}
} // namespace

void handleDiagnostics(LLVMContext &Context) { Context.setDiagnosticHandler(std::make_unique<Diagnostics>()); }

extern "C" {
void pl_catch_errors() {
  install_fatal_error_handler(onFatalError);
  sys::AddSignalHandler(onCrash, nullptr);
  // LLVM also took the signal for a file that grows too large, which should be a failed write.
  signal(SIGXFSZ, SIG_IGN);
}

Text pl_take_error() {
  return reply([](raw_ostream &OS) { OS << StringRef(std::exchange(Failure, {})).rtrim(); });
}
}
} // namespace bridge
