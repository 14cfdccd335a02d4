// What the files of clang/ share.
#pragma once

#include "../cpp/clang.h"
#include "clang/Frontend/CompilerInstance.h"

namespace bridge {
/// Whether a command that starts with `-cc1` would run LLVM's passes.
bool runsPasses(ArrayRef<const char *> Arguments);
/// Runs such a command in this process, which can do so only once. Gives the exit status.
int runJob(ArrayRef<const char *> Arguments, Delegate Compile);
/// Runs Clang's front end, and gives its module to `Compile` instead of to LLVM's pipelines.
bool compileWith(clang::CompilerInstance &Clang, Delegate Compile);
} // namespace bridge
