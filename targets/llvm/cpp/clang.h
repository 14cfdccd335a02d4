// The border of clang/, which is built only with the feature `clang`, and apart from the rest of the layer.
#pragma once

#include "text.h"
#include <functional>

namespace llvm {
class Module;
class PassBuilder;
class TargetMachine;
} // namespace llvm

namespace bridge {
/// What Clang has made of its flags, by the time that it would run its first pass.
struct Handover {
  /// Ours are copies of this one.
  const TargetMachine *Machine;
  /// The machine has this too, but does not tell.
  uint64_t LargeDataThreshold;
  /// Whether `-fdebug-pass-manager` is given.
  bool LogsPasses;
  /// These register its callbacks for the optimizer's hooks: those that come before the plugins', and the others.
  std::function<void(PassBuilder &)> Early, Late;
};
/// Null, except while Rust does its part of a job.
extern const Handover *FromClang;

/// Rust's part of a job. It reports its own failures, and gives whether it succeeded.
using Delegate = bool (*)(Module *);

extern "C" {
// What clang/ calls.
bool pl_load_plugin(Text Path, bool IsPassPlugin);
void pl_start_target(Text Triple);
Text pl_take_error();

/// The words, each ended by a zero byte, after response files are read.
Text pl_clang_expand(Slice<Text> Words);
/// How many of the following words belong to this flag of Clang's, or -1 if the word is an input.
int pl_clang_arity(Text Word);
/// Does what `clang` does with these words, of which the first is the name to report under. Gives the exit status.
int pl_clang_main(Slice<Text> Words, Delegate Compile);

/// Names and values in turn, each ended by a zero byte. A name may come several times.
Text pl_clang_facts();
/// Whether Clang has reported an error, such as one in inline assembly, since it handed the module over.
bool pl_clang_has_errors();
/// The module as `-emit-llvm` writes it or, with `ThinLink`, the part of that which a thin link reads.
Text pl_clang_write_ir(bool ThinLink);
/// The words, each ended by a zero byte, that run the job again on a file of IR whose name follows them.
Text pl_clang_rerun();
}
} // namespace bridge
