// From a step's name and arguments to a pass of LLVM's new pass manager.
#include "optimizer.h"
#include "llvm/ADT/StringSwitch.h"

namespace bridge {
const Argument *Step::find(StringRef Parameter) const {
  const Argument *Found = find_if(Arguments, [&](const Argument &A) { return ref(A.Name) == Parameter; });
  return Found == Arguments.end() ? nullptr : Found;
}

int64_t Step::number(StringRef Parameter) const {
  int64_t Value = 0;
  return text(Parameter).getAsInteger(10, Value) ? 0 : Value;
}

OptimizationLevel Step::level(StringRef Parameter) const {
  StringRef Name = text(Parameter);
  Name.consume_front("O");
  return StringSwitch<OptimizationLevel>(Name)
      .Case("0", OptimizationLevel::O0)
      .Case("1", OptimizationLevel::O1)
      .Case("3", OptimizationLevel::O3)
      .Case("s", OptimizationLevel::Os)
      .Case("z", OptimizationLevel::Oz)
      .Default(OptimizationLevel::O2);
}

ThinOrFullLTOPhase Step::phase(StringRef Parameter) const {
  return StringSwitch<ThinOrFullLTOPhase>(text(Parameter))
      .Case("thin-pre-link", ThinOrFullLTOPhase::ThinLTOPreLink)
      .Case("thin-post-link", ThinOrFullLTOPhase::ThinLTOPostLink)
      .Case("full-pre-link", ThinOrFullLTOPhase::FullLTOPreLink)
      .Case("full-post-link", ThinOrFullLTOPhase::FullLTOPostLink)
      .Default(ThinOrFullLTOPhase::None);
}

namespace {
// Each of these adds what a builder's callbacks have for an extension point. False if that is of another level.

bool fire(PassBuilder &B, StringRef Point, const Step &S, ModulePassManager &PM) {
  const OptimizationLevel Level = S.level("level");
  if (Point == "PipelineStart")
    B.invokePipelineStartEPCallbacks(PM, Level);
  else if (Point == "PipelineEarlySimplification")
    B.invokePipelineEarlySimplificationEPCallbacks(PM, Level, S.phase("phase"));
  else if (Point == "OptimizerEarly")
    B.invokeOptimizerEarlyEPCallbacks(PM, Level, S.phase("phase"));
  else if (Point == "OptimizerLast")
    B.invokeOptimizerLastEPCallbacks(PM, Level, S.phase("phase"));
  else if (Point == "FullLinkTimeOptimizationEarly")
    B.invokeFullLinkTimeOptimizationEarlyEPCallbacks(PM, Level);
  else if (Point == "FullLinkTimeOptimizationLast")
    B.invokeFullLinkTimeOptimizationLastEPCallbacks(PM, Level);
  else
    return false;
  return true;
}

bool fire(PassBuilder &B, StringRef Point, const Step &S, CGSCCPassManager &PM) {
  if (Point != "CGSCCOptimizerLate")
    return false;
  B.invokeCGSCCOptimizerLateEPCallbacks(PM, S.level("level"));
  return true;
}

bool fire(PassBuilder &B, StringRef Point, const Step &S, FunctionPassManager &PM) {
  if (Point == "Peephole")
    B.invokePeepholeEPCallbacks(PM, S.level("level"));
  else if (Point == "ScalarOptimizerLate")
    B.invokeScalarOptimizerLateEPCallbacks(PM, S.level("level"));
  else if (Point == "VectorizerStart")
    B.invokeVectorizerStartEPCallbacks(PM, S.level("level"));
  else if (Point == "VectorizerEnd")
    B.invokeVectorizerEndEPCallbacks(PM, S.level("level"));
  else
    return false;
  return true;
}

bool fire(PassBuilder &B, StringRef Point, const Step &S, LoopPassManager &PM) {
  if (Point == "LateLoopOptimizations")
    B.invokeLateLoopOptimizationsEPCallbacks(PM, S.level("level"));
  else if (Point == "LoopOptimizerEnd")
    B.invokeLoopOptimizerEndEPCallbacks(PM, S.level("level"));
  else
    return false;
  return true;
}

template <class Manager> bool addCallbacks(Optimizer &O, const Step &S, Manager &PM) {
  return !O.Foreign || fire(*O.Foreign, S.text("point"), S, PM) ||
         fail("the extension point `" + S.text("point") + "` is not of this level");
}

// Some of the targets' passes have classes that LLVM does not export, and no name in its parser. The only instances
// are those that the target's callbacks put into a manager, which has no public way to give them back.

template <class Manager> struct Opened : Manager {
  static auto &passes(Manager &PM) { return PM.*&Opened::Passes; }
};

using FunctionConcept = ModuleToFunctionPassAdaptor::PassConceptT;
std::unique_ptr<FunctionConcept> &bodyOf(ModuleToFunctionPassAdaptor &Walk);
/// An explicit instantiation may name a private member.
template <auto Member> struct Opener {
  friend std::unique_ptr<FunctionConcept> &bodyOf(ModuleToFunctionPassAdaptor &Walk) { return Walk.*Member; }
};
template struct Opener<&ModuleToFunctionPassAdaptor::Pass>;

template <class Pass, class Unit> Pass *as(detail::PassConcept<Unit, AnalysisManager<Unit>> &Any) {
  return Any.name() == Pass::name() ? &static_cast<detail::PassModel<Unit, Pass, AnalysisManager<Unit>> &>(Any).Pass
                                    : nullptr;
}

/// What a target adds at an extension point, with its walks over functions taken apart.
struct Harvest {
  ModulePassManager OnModule;
  FunctionPassManager OnFunctions;

  Harvest(Optimizer &O, const Step &S) {
    PassBuilder Target(O.TM);
    fire(Target, S.text("from-target"), S, OnModule);
    fire(Target, S.text("from-target"), S, OnFunctions);
    for (auto &Pass : Opened<ModulePassManager>::passes(OnModule)) {
      auto *Walk = as<ModuleToFunctionPassAdaptor>(*Pass);
      if (!Walk)
        continue;
      if (auto *Several = as<FunctionPassManager>(*bodyOf(*Walk)))
        OnFunctions.addPass(std::move(*Several));
      else
        Opened<FunctionPassManager>::passes(OnFunctions).push_back(std::move(bodyOf(*Walk)));
      Pass.reset();
    }
  }
};

template <class Manager> bool addFromTarget(Optimizer &O, const Step &S, Manager &PM) {
  if constexpr (is_one_of<Manager, ModulePassManager, FunctionPassManager>::value) {
    Harvest Added(O, S);
    for (auto &Pass : Opened<Manager>::passes(std::get<Manager &>(std::tie(Added.OnModule, Added.OnFunctions)))) {
      if (Pass && (Pass->name() == S.text("class") || StringRef(O.print(*Pass)).split('<').first == S.Name)) {
        Opened<Manager>::passes(PM).push_back(std::move(Pass));
        return true;
      }
    }
  }
  return fail("this triple's target does not add it at `" + S.text("from-target") + "`, and only it can make the pass");
}

/// A word of `-passes=`. With `Negates`, a switch that is off is `no-NAME`, and otherwise it is left out.
std::string spell(const Step &S, function_ref<bool(StringRef)> Negates) {
  std::vector<std::string> Words;
  for (const Argument &A : S.Arguments) {
    const StringRef Name = ref(A.Name), Value = ref(A.Value);
    // These choose where the pass comes from.
    if (!A.IsWritten || (S.has("from-target") && is_contained({"from-target", "class", "level", "phase"}, Name)))
      continue;
    if (Name == "raw" && !Value.empty())
      Words.push_back(Value.str());
    else if (A.IsSwitch && (Value == "true" || Negates(Name)))
      Words.push_back((Value == "true" ? "" : "no-") + Name.str());
    else if (!A.IsSwitch && Name != "raw")
      Words.push_back((Name + "=" + Value).str());
  }
  const auto IsOnFixpoint = [](StringRef Word) { return Word.contains("verify-fixpoint"); };
  // For LLVM's own tests, the bare name aborts if one round was not enough.
  if (S.Name == "instcombine" && none_of(Words, IsOnFixpoint))
    Words.push_back("no-verify-fixpoint");
  return Words.empty() ? S.Name.str() : (S.Name + "<" + join(Words, ";") + ">").str();
}

/// LLVM's syntax has no way to quote.
bool canBeSpelt(const Step &S) {
  if (S.Name.empty() || S.Name.find_first_of(",()") != StringRef::npos)
    return fail("LLVM has no pass with this name");
  for (const Argument &A : S.Arguments)
    for (StringRef Part : {ref(A.Name), ref(A.Value)})
      if (size_t At = Part.find_first_of(ref(A.Name) == "raw" ? ",()" : ",();"); A.IsWritten && At != StringRef::npos)
        return fail("LLVM cannot be given `" + Part + "`, because its syntax has no way to quote `" + Part.substr(At, 1) + "`");
  return true;
}

template <class Manager> bool addByName(Optimizer &O, const Step &S, Manager &PM) {
  if (!canBeSpelt(S))
    return false;
  if (!errorToBool(O.Builder.parsePassPipeline(PM, spell(S, [](StringRef) { return true; }))))
    return true;
  // A switch that is off by default may have no word for being off.
  const auto Negates = [&](StringRef Name) {
    Manager Trial;
    return !errorToBool(O.Builder.parsePassPipeline(Trial, (S.Name + "<no-" + Name + ">").str()));
  };
  Error Why = O.Builder.parsePassPipeline(PM, spell(S, Negates));
  return !Why || fail("LLVM cannot make it: " + toString(std::move(Why)));
}

/// The parser guesses the level of a whole text from its first name, unless that is in a block.
template <class Manager> bool addText(Optimizer &O, StringRef Passes, Manager &PM) {
  const bool IsOnModule = std::is_same_v<Manager, ModulePassManager>;
  Error Why = O.Builder.parsePassPipeline(PM, IsOnModule ? ("module(" + Passes + ")").str() : Passes.str());
  return !Why || fail(toString(std::move(Why)));
}

template <class Manager> bool addPass(Optimizer &O, const Step &S, Manager &PM) {
  if (S.has("text"))
    return addText(O, S.text("text"), PM);
  if (S.Name == "callbacks" && S.has("point"))
    return addCallbacks(O, S, PM);
  if (S.has("from-target") && S.text("from-target") != "none")
    return addFromTarget(O, S, PM);
  return construct(O, S, PM) || addByName(O, S, PM);
}
} // namespace

extern "C" {
/// Null on failure.
Runnable *pl_make_step(Session *S, Kind Level, Text Name, Slice<Argument> Arguments) {
  Runnable *Made = nullptr;
  const bool Succeeded = guarded([&] {
    Optimizer &O = optimizerOf(*S);
    Made = &O.add(Level);
    std::visit([&](auto &PM) { addPass(O, {ref(Name), {Arguments.Data, Arguments.Size}}, PM); }, Made->Manager);
  });
  return Succeeded ? Made : nullptr;
}

/// Whether a step of this name is the work of a plugin.
bool pl_is_foreign(Session *S, Text Name) {
  Optimizer &O = optimizerOf(*S);
  ModulePassManager Trial;
  return O.Foreign && errorToBool(PassBuilder(O.TM).parsePassPipeline(Trial, ref(Name)));
}

/// Only the callbacks of an extension point can be.
bool pl_step_is_empty(Runnable *R) {
  return std::visit([](auto &PM) { return PM.isEmpty(); }, R->Manager);
}

/// Whether it has a pass that visits inner loops too.
bool pl_step_is_on_loops(Runnable *R) {
  auto *PM = std::get_if<LoopPassManager>(&R->Manager);
  return PM && PM->getNumLoopPasses();
}

/// As `-print-pipeline-passes` has it. `Steps` is the same for those of a block.
Text pl_print_step(Session *S, Runnable *R, Text Steps) {
  R->PrintedSteps = ref(Steps);
  return reply([&](raw_ostream &OS) { std::visit([&](auto &PM) { OS << S->Optimizing->print(PM); }, R->Manager); });
}

/// The same for a text of `-passes=`, at the level that `opt` would guess. Whether this failed is left to take.
Text pl_print_passes(Session *S, Text Passes) {
  std::string Printed;
  guarded([&] {
    Optimizer &O = optimizerOf(*S);
    ModulePassManager PM;
    if (Error Why = O.Builder.parsePassPipeline(PM, ref(Passes)))
      fail(toString(std::move(Why)));
    else
      Printed = O.print(PM);
  });
  return reply([&](raw_ostream &OS) { OS << Printed; });
}
}
} // namespace bridge
