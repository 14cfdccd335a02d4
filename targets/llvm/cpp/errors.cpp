// LLVM's ways to speak (diagnostics, fatal errors and plain printing), turned into values.
#include "bridge.h"
#include "llvm-c/ErrorHandling.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/ValueHandle.h"
#include "llvm/Support/WithColor.h"
#include <unistd.h>

namespace bridge {
__thread Activity Current{};
thread_local unsigned FatalErrors;
bool WentOn;
static thread_local std::string Failure;

/// `Printed` is text that LLVM meant for standard error.
enum class Severity : uint8_t { Error, Warning, Remark, Note, Printed };

/// A text is empty, and a number 0, where LLVM does not say.
template <class String> struct Reported {
  Severity Level;
  String Message{}, Origin{}, Subject{}, File{};
  unsigned Line = 0, Column = 0;
  size_t Cookie = 0;
};
using Report = Reported<Text>;

static thread_local std::vector<Reported<std::string>> Reports;
/// Whether diagnostics go to standard error as they come, as in `llc`. It is fixed at set-up.
static bool Echoes;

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

void warn(const Twine &Message) {
  if (Echoes)
    errs() << "warning: " << Message << '\n';
  else
    Reports.push_back({Severity::Warning, Message.str()});
}

static void place(Reported<std::string> &Where, const SMDiagnostic &Why) {
  Where.Message = Why.getMessage().str();
  Where.File = Why.getFilename().str();
  Where.Line = std::max(Why.getLineNo(), 0);
  Where.Column = Where.Line ? Why.getColumnNo() + 1 : 0;
}

static std::string printed(const SMDiagnostic &Why) {
  std::string Message;
  raw_string_ostream Stream(Message);
  Why.print(nullptr, Stream, /*ShowColors=*/false, /*ShowKindLabel=*/Echoes);
  return Message;
}

bool failToParse(const SMDiagnostic &Why) {
  place(Reports.emplace_back(), Why);
  return fail(printed(Why));
}

bool failToVerify(const Module &M, StringRef Faults) {
  if (!Echoes)
    return fail(M.getModuleIdentifier() + " is not valid IR: " + Faults);
  errs() << Faults;
  return fail("'" + M.getModuleIdentifier() + "': input module cannot be verified");
}

/// The number in the `!srcloc` of what a diagnostic is about, or 0.
static uint64_t cookieOf(const DiagnosticInfo &Info) {
  if (auto *InAssembly = dyn_cast<DiagnosticInfoSrcMgr>(&Info))
    return InAssembly->isInlineAsmDiag() ? InAssembly->getLocCookie() : 0;
  if (auto *AtAssembly = dyn_cast<DiagnosticInfoInlineAsm>(&Info))
    return AtAssembly->getLocCookie();
  auto *AtCall = dyn_cast<DiagnosticInfoDontCall>(&Info);
  return AtCall ? AtCall->getLocCookie() : 0;
}

/// In the form that scripts and tests expect of `llc`.
static void echo(const DiagnosticInfo &Info, StringRef Message) {
  auto *InAssembly = dyn_cast<DiagnosticInfoSrcMgr>(&Info);
  if (!InAssembly)
    return void(errs() << LLVMContext::getDiagnosticMessagePrefix(Info.getSeverity()) << ": " << Message << '\n');
  InAssembly->getSMDiag().print(nullptr, errs());
  if (const uint64_t Cookie = cookieOf(Info))
    WithColor::note() << "!srcloc = " << Cookie << '\n';
}

static std::string printed(const DiagnosticInfo &Info) {
  if (auto *InAssembly = dyn_cast<DiagnosticInfoSrcMgr>(&Info))
    return printed(InAssembly->getSMDiag());
  std::string Message;
  raw_string_ostream Stream(Message);
  DiagnosticPrinterRawOStream Printer(Stream);
  Info.print(Printer);
  return Message;
}

static void keep(const DiagnosticInfo &Info, StringRef Message) {
  static_assert(DS_Error == 0 && DS_Warning == 1 && DS_Remark == 2 && DS_Note == 3);
  Reported<std::string> Kept{Severity(Info.getSeverity()), Message.str()};
  if (auto *InAssembly = dyn_cast<DiagnosticInfoSrcMgr>(&Info))
    place(Kept, InAssembly->getSMDiag());
  if (auto *InMir = dyn_cast<DiagnosticInfoMIRParser>(&Info))
    place(Kept, InMir->getDiagnostic());
  if (auto *Located = dynamic_cast<const DiagnosticInfoWithLocationBase *>(&Info)) {
    Message.consume_front(Located->getLocationStr() + ": ");
    Kept.Message = Message.str();
    Kept.Subject = Located->getFunction().getName().str();
    if (Located->isLocationAvailable()) {
      StringRef File;
      Located->getLocation(File, Kept.Line, Kept.Column);
      Kept.File = File.str();
    }
  }
  if (auto *Remark = dyn_cast<DiagnosticInfoOptimizationBase>(&Info))
    Kept.Origin = Remark->getPassName().str();
  Kept.Cookie = cookieOf(Info);
  if (Kept.Subject.empty() && Current.Subject)
    Kept.Subject = Current.Subject->getName().str();
  Reports.push_back(std::move(Kept));
}

bool Listener::handleDiagnostics(const DiagnosticInfo &Info) {
  if (auto *Remark = dyn_cast<DiagnosticInfoOptimizationBase>(&Info); Remark && !Remark->isEnabled())
    return true;
  const std::string Whole = printed(Info);
  const StringRef Message = StringRef(Whole).rtrim();
  const bool IsError = Info.getSeverity() == DS_Error, GoesOn = Echoes && Later && Later->IsOpen;
  if (IsError && !GoesOn)
    fail(Message);
  else if (Echoes)
    echo(Info, Whole);
  if (IsError && GoesOn)
    Later->HasErrors = WentOn = true;
  if (!Echoes)
    keep(Info, Message);
  return true;
}

bool Listener::isAnalysisRemarkEnabled(StringRef Pass) const {
  return Remarks ? Remarks->match(Pass) : DiagnosticHandler::isAnalysisRemarkEnabled(Pass);
}

bool Listener::isMissedOptRemarkEnabled(StringRef Pass) const {
  return Remarks ? Remarks->match(Pass) : DiagnosticHandler::isMissedOptRemarkEnabled(Pass);
}

bool Listener::isPassedOptRemarkEnabled(StringRef Pass) const {
  return Remarks ? Remarks->match(Pass) : DiagnosticHandler::isPassedOptRemarkEnabled(Pass);
}

bool Listener::isAnyRemarkEnabled() const { return Remarks || DiagnosticHandler::isAnyRemarkEnabled(); }

namespace {
/// A value lists the handles that watch it, and some are in the frames that a jump abandons. Letting them all go
/// first keeps the module safe to free.
void dropHandles(Module &M) {
  auto Drop = [](Value *V) {
    if (V && V->hasValueHandle())
      ValueHandleBase::ValueIsDeleted(V);
  };
  for (GlobalValue &Global : M.global_values())
    Drop(&Global);
  for (Function &F : M) {
    for (llvm::Argument &A : F.args())
      Drop(&A);
    for (BasicBlock &Block : F)
      Drop(&Block);
    for (Instruction &I : instructions(F)) {
      Drop(&I);
      for_each(I.operand_values(), Drop);
    }
  }
}

void onFatalError(void *, const char *Reason, bool) {
  // This is the program's own use of LLVM, which goes on to end the process as it does without a handler.
  if (!Current.Landing) {
    errs() << "LLVM ERROR: " << Reason << '\n';
    if (Echoes)
      _exit(1);
    return;
  }
  // A command has `llc`'s line, and the runtime goes on to name the pass.
  if (Echoes && (Current.Running || Current.Whole)) {
    errs() << "LLVM ERROR: " << Reason << '\n';
    fail("fatal error in LLVM");
  } else {
    fail(Twine(Echoes ? "LLVM ERROR: " : "fatal error in LLVM: ") + Reason);
  }
  ++FatalErrors;
  // A command never frees its module.
  if (Current.Running && !Echoes)
    dropHandles(*static_cast<AnalysisTable &>(Current.Running->getResolver()->getPMDataManager()).Subject);
  if (Current.Whole && !Echoes)
    dropHandles(*Current.Whole);
  _longjmp(*Current.Landing, 1);
}

/// LLVM prints straight to `errs()` in many places, such as its verifier and for an unknown processor, and has no
/// hook for that. So this takes that object's place. Only what is printed during our own calls is diverted.
class DivertedErrors final : public raw_fd_ostream {
  void write_impl(const char *Data, size_t Size) override {
    if (!Current.Landing) {
      raw_fd_ostream Real(STDERR_FILENO, /*shouldClose=*/false, /*unbuffered=*/true);
      Real.write(Data, Size);
      return Real.clear_error();
    }
    if (Reports.empty() || Reports.back().Level != Severity::Printed)
      Reports.push_back({Severity::Printed});
    Reports.back().Message.append(Data, Size);
  }
  bool has_colors() const override { return !Current.Landing && raw_fd_ostream::has_colors(); }

public:
  DivertedErrors() : raw_fd_ostream(STDERR_FILENO, /*shouldClose=*/false, /*unbuffered=*/true) {}
};
static_assert(sizeof(DivertedErrors) == sizeof(raw_fd_ostream));
} // namespace

extern "C" {
/// Once for the process.
void pl_catch_errors(bool Echo) {
  Echoes = Echo;
  // build/llvm.rs relies on this call.
  LLVMResetFatalErrorHandler();
  install_fatal_error_handler(onFatalError);
  if (!Echo)
    new (&errs()) DivertedErrors;
}

Text pl_take_error() {
  return reply([](raw_ostream &OS) { OS << StringRef(std::exchange(Failure, {})).rtrim(); });
}

size_t pl_count_reports() { return Reports.size(); }

/// This thread's reports but the first `Earlier`, which belong to a compilation that has called this one.
Slice<Report> pl_take_reports(size_t Earlier) {
  static thread_local std::vector<Reported<std::string>> Taken;
  Taken.assign(std::make_move_iterator(Reports.begin() + Earlier), std::make_move_iterator(Reports.end()));
  Reports.resize(Earlier);
  std::vector<Report> Views;
  for (const auto &R : Taken)
    Views.push_back({R.Level, text(R.Message), text(R.Origin), text(R.Subject), text(R.File), R.Line, R.Column,
                     R.Cookie});
  return reply(std::move(Views));
}
}
} // namespace bridge
