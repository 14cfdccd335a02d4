// The pipeline that LLVM's own builder makes for the optimizer's options. It is only printed, never run.
#include "optimizer.h"
#include "llvm/ADT/StringSwitch.h"

namespace bridge {
namespace {
PipelineTuningOptions stockTuning(const Step &Options) {
  PipelineTuningOptions Tuning;
  const std::pair<const char *, bool &> Switches[] = {
      {"loop-interleaving", Tuning.LoopInterleaving},
      {"loop-vectorization", Tuning.LoopVectorization},
      {"slp-vectorization", Tuning.SLPVectorization},
      {"loop-unrolling", Tuning.LoopUnrolling},
      {"loop-fusion", Tuning.LoopFusion},
      {"call-graph-profile", Tuning.CallGraphProfile},
      {"unified-lto", Tuning.UnifiedLTO},
      {"enable-loopinterchange", Tuning.LoopInterchange},
      {"forget-scev-loop-unroll", Tuning.ForgetAllSCEVInLoopUnroll},
      {"enable-merge-functions", Tuning.MergeFunctions},
      {"eagerly-invalidate-analyses", Tuning.EagerlyInvalidateAnalyses},
      {"enable-devirtualize-speculatively", Tuning.DevirtualizeSpeculatively}};
  for (auto [Name, Switch] : Switches)
    Switch = Options.has(Name) ? Options.flag(Name) : Switch;
  return Tuning;
}

std::optional<PGOOptions> stockProfile(const Step &Options) {
  using Cold = PGOOptions::ColdFuncOpt;
  const auto Action = StringSwitch<PGOOptions::PGOAction>(Options.text("pgo"))
                          .Case("instrument", PGOOptions::IRInstr)
                          .Case("use", PGOOptions::IRUse)
                          .Case("sample-use", PGOOptions::SampleUse)
                          .Default(PGOOptions::NoAction);
  const auto InContext = StringSwitch<PGOOptions::CSPGOAction>(Options.text("cs-pgo"))
                             .Case("instrument", PGOOptions::CSIRInstr)
                             .Case("use", PGOOptions::CSIRUse)
                             .Default(PGOOptions::NoCSAction);
  const auto ForCold = StringSwitch<Cold>(Options.text("pgo-cold-functions"))
                           .Case("optsize", Cold::OptSize)
                           .Case("minsize", Cold::MinSize)
                           .Case("optnone", Cold::OptNone)
                           .Default(Cold::Default);
  const bool Discriminates = Options.flag("debug-info-for-profiling"), Probes = Options.flag("pseudo-probes");
  if (!Action && !InContext && Options.text("memprof-file").empty() && !Discriminates && !Probes)
    return std::nullopt;
  return PGOOptions(Options.text("pgo-file").str(), Options.text("cs-pgo-file").str(),
                    Options.text("pgo-remapping-file").str(), Options.text("memprof-file").str(), Action, InContext,
                    ForCold, Discriminates, Probes, Options.flag("atomic-counters"));
}

ModulePassManager stockPasses(PassBuilder &Builder, const Step &Options) {
  const OptimizationLevel Level = Options.level("opt");
  const ThinOrFullLTOPhase Phase = Options.phase("lto");
  if (Options.flag("fat-lto"))
    return Builder.buildFatLTODefaultPipeline(Level, Phase == ThinOrFullLTOPhase::ThinLTOPreLink,
                                              Options.flag("emit-summary"));
  switch (Phase) {
  case ThinOrFullLTOPhase::ThinLTOPreLink: return Builder.buildThinLTOPreLinkDefaultPipeline(Level);
  case ThinOrFullLTOPhase::ThinLTOPostLink: return Builder.buildThinLTODefaultPipeline(Level, nullptr);
  case ThinOrFullLTOPhase::FullLTOPreLink: return Builder.buildLTOPreLinkDefaultPipeline(Level);
  case ThinOrFullLTOPhase::FullLTOPostLink: return Builder.buildLTODefaultPipeline(Level, nullptr);
  default: return Builder.buildPerModuleDefaultPipeline(Level);
  }
}
} // namespace

extern "C" {
/// Gives these options to the passes that build a pipeline of their own, in each optimizer that is made from now on.
void pl_tune_builders(Slice<Argument> Values) {
  const Step Options{"", {Values.Data, Values.Size}};
  additions().Tuning = stockTuning(Options);
  additions().Profile = stockProfile(Options);
}

/// Whether this failed is left to take.
Text pl_print_stock_passes(Session *S, Slice<Argument> Values) {
  std::string Printed;
  guarded([&] {
    Optimizer &O = optimizerOf(*S);
    const Step Options{"", {Values.Data, Values.Size}};
    PassBuilder Builder(O.TM, stockTuning(Options), stockProfile(Options));
    ModulePassManager PM = stockPasses(Builder, Options);
    Printed = O.print(PM);
  });
  return reply([&](raw_ostream &OS) { OS << Printed; });
}
}
} // namespace bridge
