// The optimizer, set up as Clang sets it up. The rest of `pipe-cc`'s C++ is in clang/.
#include "optimizer.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Passes/StandardInstrumentations.h"

namespace bridge {
const Handover *FromClang;

extern "C" {
/// Only while Clang has handed a module over.
void pl_follow_clang() {
  Additions &All = additions();
  All.Callbacks.push_back(FromClang->Early);
  All.LateCallbacks.push_back(FromClang->Late);
  All.Profile = FromClang->Machine->getPGOOption();
  All.Tailor = [](Optimizer &O) {
    // These carry out `optnone`, and what `-mllvm` asks to be printed or skipped.
    auto Standard = std::make_shared<StandardInstrumentations>(O.M.getContext(), FromClang->LogsPasses);
    Standard->registerCallbacks(O.Callbacks, &O.Modules);
    O.Kept.push_back(std::move(Standard));
    O.Functions.registerPass(
        [&] { return TargetLibraryAnalysis(TargetLibraryInfoImpl(O.M.getTargetTriple(), O.TM->Options.VecLib)); });
  };
}
}
} // namespace bridge
