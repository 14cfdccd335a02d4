// Lists and text as they cross the border to Rust.
#pragma once

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/Twine.h"

namespace bridge {
using namespace llvm;

template <class T> struct Slice {
  const T *Data;
  size_t Size;
};
using Text = Slice<char>;

inline StringRef ref(Text T) { return {T.Data, T.Size}; }
inline Text text(StringRef S) { return {S.data(), S.size()}; }

/// Text that Rust copies before its next call.
Text reply(function_ref<void(raw_ostream &)> Write);

/// Adds a line to what `pl_take_error` returns. Always false, for `return fail(...)`.
bool fail(const Twine &Message);
} // namespace bridge
