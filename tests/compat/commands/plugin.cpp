// A plugin with one pass, which says where it runs.
#include "llvm/Pass.h"
#include <cstdio>

struct Greet : llvm::FunctionPass {
  static inline char ID;
  Greet() : FunctionPass(ID) {}

  bool runOnFunction(llvm::Function &) override {
    std::fputs("greetings\n", stderr);
    return false;
  }
};

static llvm::RegisterPass<Greet> Registered("greet", "Greet each function");
