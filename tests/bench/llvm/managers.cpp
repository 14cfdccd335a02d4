// Trivial passes and analyses under LLVM's managers. The arguments are CASE, FUNCTIONS and ROUNDS; it prints the CPU
// nanoseconds of the best round. The cases mirror those in ../ours.

#include "llvm/IR/Instructions.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PassInstrumentation.h"
#include "llvm/IR/PassManager.h"
#include "llvm/Pass.h"

#include <cstdio>
#include <ctime>
#include <functional>
#include <utility>

using namespace llvm;

namespace {

constexpr int Passes = 100, Analyses = 20, Lookups = 5;
long Runs[Passes], Computed;
bool Changes;

void check(bool Holds, const char *What) {
  if (!Holds)
    reportFatalUsageError(What);
}

template <typename Work> long timed(Work Run) {
  timespec Start, End;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &Start);
  Run();
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &End);
  return (End.tv_sec - Start.tv_sec) * 1'000'000'000 + End.tv_nsec - Start.tv_nsec;
}

template <int Count, typename Body> void forEach(Body Each) {
  [&]<int... N>(std::integer_sequence<int, N...>) {
    (Each.template operator()<N>(), ...);
  }(std::make_integer_sequence<int, Count>());
}

template <int N> struct NewPass : PassInfoMixin<NewPass<N>> {
  PreservedAnalyses run(Function &, FunctionAnalysisManager &) {
    ++Runs[N];
    return Changes ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }
};

template <int N> struct LegacyPass : FunctionPass {
  static inline char ID;
  LegacyPass() : FunctionPass(ID) {}
  bool runOnFunction(Function &) override {
    ++Runs[N];
    return Changes;
  }
};

// The even ones belong to a set.
template <int N> struct Fact : AnalysisInfoMixin<Fact<N>> {
  static inline AnalysisKey Key;
  struct Plain {
    long Value;
  };
  struct InSet {
    long Value;
    bool invalidate(Function &, const PreservedAnalyses &Kept, FunctionAnalysisManager::Invalidator &) {
      auto Checker = Kept.getChecker<Fact>();
      return !Checker.preserved() && !Checker.template preservedSet<CFGAnalyses>();
    }
  };
  using Result = std::conditional_t<N % 2 == 0, InSet, Plain>;
  Result run(Function &, FunctionAnalysisManager &) {
    ++Computed;
    return {N};
  }
};

template <int N> [[gnu::noinline]] long lookUp(Function &F, FunctionAnalysisManager &Manager) {
  return Manager.getResult<Fact<N>>(F).Value;
}

void askForAll(Function &F, FunctionAnalysisManager &Manager) {
  long Sum = 0;
  forEach<Analyses>([&]<int N> { Sum += lookUp<N>(F, Manager); });
  check(Sum == Analyses * (Analyses - 1) / 2, "a result is wrong");
}

// Instrumentation is compiled in, and has no callbacks.
struct Managers {
  FunctionAnalysisManager Functions;
  ModuleAnalysisManager Modules;
  Managers() {
    Functions.registerPass([] { return PassInstrumentationAnalysis(); });
    Functions.registerPass([&] { return ModuleAnalysisManagerFunctionProxy(Modules); });
    Modules.registerPass([] { return PassInstrumentationAnalysis(); });
    Modules.registerPass([&] { return FunctionAnalysisManagerModuleProxy(Functions); });
  }
};

long countedRuns(Module &M, const std::function<bool()> &Run) {
  bool Changed;
  long Time = timed([&] { Changed = Run(); });
  check(Changed == Changes, "the result is wrong");
  for (long &Count : Runs)
    check(std::exchange(Count, 0) == long(M.size()), "each pass runs once on each function");
  return Time;
}

long analysisRound(Module &M, StringRef Case) {
  Managers All;
  FunctionAnalysisManager &Manager = All.Functions;
  forEach<Analyses>([&]<int N> { Manager.registerPass([] { return Fact<N>(); }); });
  PreservedAnalyses Kept;
  if (Case == "drop-half")
    Kept.preserveSet<CFGAnalyses>();
  int Dropped = Case == "lookup" ? 0 : Case == "drop-half" ? Analyses / 2 : Analyses;

  for (Function &F : M)
    askForAll(F, Manager);
  long Time = timed([&] {
    for (Function &F : M)
      if (Dropped)
        Manager.invalidate(F, Kept);
      else
        for (int Round = 0; Round < Lookups; ++Round)
          askForAll(F, Manager);
  });
  for (Function &F : M)
    askForAll(F, Manager);
  check(std::exchange(Computed, 0) == long(M.size()) * (Analyses + Dropped), "the wrong results were dropped");
  return Time;
}

} // namespace

int main(int Count, char **Arguments) {
  check(Count == 4, "the arguments are CASE FUNCTIONS ROUNDS");
  StringRef Case = Arguments[1];
  Changes = Case.ends_with("-changed");

  LLVMContext Context;
  Module M("module", Context);
  for (int Index = atoi(Arguments[2]); Index > 0; --Index) {
    auto *Signature = FunctionType::get(Type::getVoidTy(Context), false);
    auto *F = Function::Create(Signature, Function::ExternalLinkage, "f", M);
    ReturnInst::Create(Context, BasicBlock::Create(Context, "", F));
  }

  Managers All;
  FunctionPassManager Inner;
  ModulePassManager New;
  legacy::PassManager Legacy;
  forEach<Passes>([&]<int N> {
    Inner.addPass(NewPass<N>());
    Legacy.add(new LegacyPass<N>());
  });
  New.addPass(createModuleToFunctionPassAdaptor(std::move(Inner)));

  long Best = LONG_MAX;
  for (int Round = atoi(Arguments[3]); Round > 0; --Round) {
    long Time;
    if (Case.starts_with("new-"))
      Time = countedRuns(M, [&] { return !New.run(M, All.Modules).areAllPreserved(); });
    else if (Case.starts_with("legacy-"))
      Time = countedRuns(M, [&] { return Legacy.run(M); });
    else
      Time = analysisRound(M, Case);
    Best = std::min(Best, Time);
  }
  printf("%ld\n", Best);
}
