// The flags of `opt`, among them those that put pass text at an extension point.
#include "opt.h"

namespace bridge {
OptFlags &optFlags() {
  static OptFlags Flags;
  return Flags;
}

namespace {
/// A `-passes-ep-…` flag.
struct ExtensionFlag {
  cl::opt<std::string> Passes;
  std::function<void(PassBuilder &, std::function<PassBuilder &()>)> Add;
  std::function<void(PassBuilder &)> Check;

  template <class Manager> void parse(PassBuilder &Parser, Manager &PM) const {
    if (Error Why = Parser.parsePassPipeline(PM, Passes))
      fail("-" + Passes.ArgStr + ": " + toString(std::move(Why)));
  }

  template <class Manager, class... Rest>
  ExtensionFlag(const char *Name, void (PassBuilder::*Register)(const std::function<void(Manager &, Rest...)> &))
      : Passes(StringRef(Name), cl::desc("Passes to add at this extension point")) {
    Add = [this, Register](PassBuilder &Builder, std::function<PassBuilder &()> Parser) {
      (Builder.*Register)([this, Parser](Manager &PM, Rest...) { parse(Parser(), PM); });
    };
    Check = [this](PassBuilder &Parser) {
      Manager Unused;
      parse(Parser, Unused);
    };
  }
};

auto givenExtensionFlags() {
  using B = PassBuilder;
  static ExtensionFlag All[] = {
      {"passes-ep-pipeline-start", &B::registerPipelineStartEPCallback},
      {"passes-ep-pipeline-early-simplification", &B::registerPipelineEarlySimplificationEPCallback},
      {"passes-ep-peephole", &B::registerPeepholeEPCallback},
      {"passes-ep-late-loop-optimizations", &B::registerLateLoopOptimizationsEPCallback},
      {"passes-ep-loop-optimizer-end", &B::registerLoopOptimizerEndEPCallback},
      {"passes-ep-scalar-optimizer-late", &B::registerScalarOptimizerLateEPCallback},
      {"passes-ep-cgscc-optimizer-late", &B::registerCGSCCOptimizerLateEPCallback},
      {"passes-ep-optimizer-early", &B::registerOptimizerEarlyEPCallback},
      {"passes-ep-vectorizer-start", &B::registerVectorizerStartEPCallback},
      {"passes-ep-vectorizer-end", &B::registerVectorizerEndEPCallback},
      {"passes-ep-optimizer-last", &B::registerOptimizerLastEPCallback},
      {"passes-ep-full-link-time-optimization-early", &B::registerFullLinkTimeOptimizationEarlyEPCallback},
      {"passes-ep-full-link-time-optimization-last", &B::registerFullLinkTimeOptimizationLastEPCallback}};
  return make_filter_range(All, [](const ExtensionFlag &Flag) { return !Flag.Passes.empty(); });
}

/// `llc`'s other flags would do nothing here, so they are taken out of LLVM's table.
void dropFlagsOfLlc() {
  const ToolFlags &Llc = toolFlags();
  const StringRef Shared[] = {"mtriple", "disable-verify", "disable-simplify-libcalls", "discard-value-names"};
  const std::less<const void *> Before;
  std::vector<cl::Option *> Others;
  for (const auto &Entry : cl::getRegisteredOptions()) {
    cl::Option *Flag = Entry.second;
    if (!Before(Flag, &Llc) && Before(Flag, &Llc + 1) && !is_contained(Shared, Flag->ArgStr) &&
        !Flag->ArgStr.starts_with("pass-remarks") && !Flag->ArgStr.starts_with("load"))
      Others.push_back(Flag);
  }
  for (cl::Option *Flag : Others)
    Flag->removeArgument();
}
} // namespace

void addExtensionFlags(PassBuilder &Builder, std::function<PassBuilder &()> Parser) {
  for (const ExtensionFlag &Flag : givenExtensionFlags())
    Flag.Add(Builder, Parser);
}

bool hasExtensionFlags() { return !givenExtensionFlags().empty(); }

bool checkExtensionFlags(PassBuilder &Parser) {
  for (const ExtensionFlag &Flag : givenExtensionFlags())
    Flag.Check(Parser);
  return !hasFailed();
}

extern "C" {
/// Once, before any flag is looked up.
void pl_opt_declare_flags() {
  dropFlagsOfLlc();
  declareReportFlags();
  optFlags();
  givenExtensionFlags();
}

Text pl_opt_list_passes() {
  return reply([](raw_ostream &OS) { PassBuilder().printPassNames(OS); });
}
}
} // namespace bridge
