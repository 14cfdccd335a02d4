// What only a program that owns its process asks for: handlers for crashes, and the care of LLVM's streams.
#include "bridge.h"
#include "llvm/Support/Signals.h"
#include <csignal>
#include <unistd.h>

namespace bridge {
namespace {
[[noreturn]] void die(const char *What, int Status) {
  // This must reach standard error even where that is diverted.
  Current.Landing = nullptr;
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

extern "C" {
/// LLVM's handlers also take the signals that ask a process to end. They would end it while output files are being
/// put in place, or call that a crash, so those signals get back the handlers that they had.
void pl_report_crashes() {
  install_bad_alloc_error_handler(onNoMemory);
  install_out_of_memory_new_handler();
  std::pair<int, struct sigaction> Requests[] = {{SIGHUP, {}},  {SIGINT, {}},  {SIGQUIT, {}}, {SIGTERM, {}},
                                                 {SIGUSR2, {}}, {SIGXCPU, {}}, {SIGXFSZ, {}}};
  for (auto &[Signal, Action] : Requests)
    sigaction(Signal, nullptr, &Action);
  sys::AddSignalHandler(onCrash, nullptr);
  for (auto &[Signal, Action] : Requests)
    sigaction(Signal, &Action, nullptr);
}

void pl_own_streams() {
  // A file that grows too large is then a failed write.
  signal(SIGXFSZ, SIG_IGN);
  // What is registered after the streams are made runs before they are destroyed.
  outs(), errs();
  atexit(settleStreams);
}

/// A few of LLVM's debugging flags write to standard output.
void pl_flush_streams() { outs().flush(); }
}
} // namespace bridge
