// What only a program that owns its process asks for: handlers for crashes, and the care of LLVM's streams.
#include "bridge.h"
#include "llvm/Support/Signals.h"
#include <csignal>
#include <unistd.h>

namespace bridge {
namespace {
constexpr int CrashStatus = 70;
/// How long a report may take. The crash may have left a lock held that the report needs.
constexpr unsigned ReportSeconds = 30;
/// The outer frames are the runtime's, and only hide the notes.
constexpr int Frames = 40;

void (*WriteNotes)();
/// Whether this thread is running a pipeline, whose passes in Rust may call LLVM too.
thread_local bool IsWatched;

/// This allocates nothing.
void announce(const char *What) {
  // It must reach standard error even where that is diverted.
  Current.Landing = nullptr;
  errs() << "error: " << What;
  if (Current.Running || !Current.Step.empty())
    errs() << " in the pass '" << (Current.Running ? Current.Running->getPassName() : Current.Step) << "'";
  if (Current.Subject)
    errs() << " on the function '" << Current.Subject->getName() << "'";
  errs() << '\n';
}

void onCrash(void *) {
  if (!Current.Landing && !IsWatched)
    return;
  if (WentOn) {
    announce("after the errors above, LLVM could not go on");
    _exit(1);
  }
  for (int Signal : {SIGALRM, SIGABRT, SIGBUS, SIGSEGV})
    signal(Signal, [](int) { _exit(CrashStatus); });
  alarm(ReportSeconds);
  announce(Current.Landing ? "LLVM crashed" : "the compiler crashed");
  WriteNotes();
  // Those that were added after this one, such as that of `-print-on-crash`.
  sys::RunSignalHandlers();
  errs() << "note: the backtrace is:\n";
  sys::PrintStackTrace(errs(), Frames);
  _exit(CrashStatus);
}

void onNoMemory(void *, const char *, bool) {
  announce("LLVM ran out of memory");
  _exit(1);
}

/// Rust gives each thread a stack for signal handlers, but one that is too small for a report.
class SignalStack {
  static constexpr size_t Size = 1 << 20;
  const std::unique_ptr<char[]> Memory{new char[Size]};

public:
  SignalStack() {
    stack_t Ours{};
    Ours.ss_sp = Memory.get();
    Ours.ss_size = Size;
    sigaltstack(&Ours, nullptr);
  }
  ~SignalStack() {
    stack_t None{};
    None.ss_flags = SS_DISABLE;
    None.ss_size = Size;
    sigaltstack(&None, nullptr);
  }
};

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
void pl_report_crashes(void (*Notes)()) {
  WriteNotes = Notes;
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

void pl_watch_thread(bool Watched) {
  static thread_local const SignalStack Stack;
  IsWatched = Watched;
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
