// Which types of Rust's side of the border fit which of C++'s. build/mirror.rs asserts that for each declaration.
#include "bridge.h"
#include "llvm-c/Core.h"

namespace bridge::mirror {
/// One of the `handles!` of src/ffi.rs.
template <class T> struct Handle {};
using Block = BasicBlock;
using PassId = const void;

template <class Rust, class Cpp> constexpr bool Fits = std::is_same_v<Rust, Cpp>;

template <class T, class U> constexpr bool Fits<Handle<T>, U *> =
    std::is_same_v<T, U> || (std::is_same_v<T, Pass> && std::is_convertible_v<U *, Pass *>);
template <> inline constexpr bool Fits<Handle<Module>, LLVMModuleRef> = true;
template <> inline constexpr bool Fits<Handle<Function>, LLVMValueRef> = true;
template <> inline constexpr bool Fits<Handle<Instruction>, LLVMValueRef> = true;
template <> inline constexpr bool Fits<Handle<Block>, LLVMBasicBlockRef> = true;
template <> inline constexpr bool Fits<size_t, AnalysisID> = true;

template <class T, class U> constexpr bool Fits<Slice<T>, Slice<U>> = Fits<T, U>;

template <class R, class... As, class S, class... Bs> constexpr bool Fits<R(As...), S(Bs...)> = [] {
  if constexpr (sizeof...(As) == sizeof...(Bs))
    return Fits<R, S> && (Fits<As, Bs> && ...);
  return false;
}();

template <class Wanted, class... Fields> constexpr bool fieldsFit(Fields...) { return Fits<Wanted, void(Fields...)>; }

/// `Wanted` has the types of Rust's fields as its parameters. A name follows for each.
#define HAS_FIELDS(Record, Wanted, ...)                                                                                \
  [] {                                                                                                                 \
    auto [__VA_ARGS__] = Record{};                                                                                     \
    return fieldsFit<Wanted>(__VA_ARGS__);                                                                             \
  }()

// The check can fail: on a wrong handle, width, element, count and field.
static_assert(!Fits<void(Handle<Function>), void(Module *)> && !Fits<int(), bool()>);
static_assert(!Fits<Text(), Slice<Pass *>()> && !Fits<void(int), void(int, int)>);
static_assert(HAS_FIELDS(Setting, void(Text, Text), A, B) && !HAS_FIELDS(Setting, void(Text, int), A, B));
} // namespace bridge::mirror
