// A plugin for the optimizer. It is apart from plugin.cpp, whose passes have names that `opt` refuses.
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"
#include "llvm/Support/CommandLine.h"

using namespace llvm;

namespace {
cl::opt<bool> Marks("mark-extension-points");

/// It says where it runs, at any level.
struct Mark : PassInfoMixin<Mark> {
  std::string Point;
  explicit Mark(const Twine &Point) : Point(Point.str()) {}
  template <class Unit, class... Rest> PreservedAnalyses run(Unit &U, Rest &&...) {
    errs() << Point << " on " << U.getName() << '\n';
    return PreservedAnalyses::all();
  }
};

/// It renames the arguments, and claims to have done nothing.
struct Lie : PassInfoMixin<Lie> {
  PreservedAnalyses run(Function &F, FunctionAnalysisManager &) {
    for (Argument &A : F.args())
      A.setName("renamed");
    return PreservedAnalyses::all();
  }
};

bool parse(StringRef Name, FunctionPassManager &PM, ArrayRef<PassBuilder::PipelineElement>) {
  if (Name == "lie")
    return PM.addPass(Lie()), true;
  return Name.starts_with("mark") && (PM.addPass(Mark(Name)), true);
}

auto at(const char *Point) {
  return [Point](auto &PM, OptimizationLevel Level, auto... Phase) {
    if (Marks)
      PM.addPass(Mark(Twine(Point) + Twine(Level.getSpeedupLevel()) + Twine((0 + ... + int(Phase)))));
  };
}

void addTo(PassBuilder &B) {
  B.registerPipelineParsingCallback(parse);
  B.registerPipelineStartEPCallback(at("PipelineStart"));
  B.registerPipelineEarlySimplificationEPCallback(at("PipelineEarlySimplification"));
  B.registerPeepholeEPCallback(at("Peephole"));
  B.registerLateLoopOptimizationsEPCallback(at("LateLoopOptimizations"));
  B.registerLoopOptimizerEndEPCallback(at("LoopOptimizerEnd"));
  B.registerScalarOptimizerLateEPCallback(at("ScalarOptimizerLate"));
  B.registerCGSCCOptimizerLateEPCallback(at("CGSCCOptimizerLate"));
  B.registerOptimizerEarlyEPCallback(at("OptimizerEarly"));
  B.registerVectorizerStartEPCallback(at("VectorizerStart"));
  B.registerVectorizerEndEPCallback(at("VectorizerEnd"));
  B.registerOptimizerLastEPCallback(at("OptimizerLast"));
  B.registerFullLinkTimeOptimizationEarlyEPCallback(at("FullLinkTimeOptimizationEarly"));
  B.registerFullLinkTimeOptimizationLastEPCallback(at("FullLinkTimeOptimizationLast"));
}
} // namespace

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "marks", "1", addTo,
          [](Module &M, TargetMachine &, CodeGenFileType, raw_pwrite_stream &) {
            if (!Marks)
              errs() << "the back end gets " << M.getInstructionCount() << " instructions\n";
            return false;
          }};
}
