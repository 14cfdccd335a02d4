//! The short way to declare a level.

/// Implements [`Level`](crate::Level) and [`View`](crate::View). Optional methods of `Level` go in braces at the end.
///
/// ```
/// # use pipeline_runtime::{Ir, Key, Unit, level};
/// # struct Toy; impl Ir for Toy { type Env = (); type Error = String; }
/// # struct Module; struct Function { name: String } struct Globals; #[derive(Clone, Copy)] struct Handle;
/// # struct Arena<'ir>(&'ir str);
/// # struct Sway<'ir>(&'ir ()); impl Ir for Sway<'_> { type Env = (); type Error = String; }
/// // A type of your own is its own level, and its unit is `&mut Function`.
/// level!(Function in Toy {
///     fn name(function: &Unit<Self>) -> Option<String> {
///         Some(function.name.clone())
///     }
/// });
///
/// // Otherwise the macro declares a marker type.
/// level!(struct Root in Toy = &mut Module);
/// level!(struct Component in Toy = (&mut Module, &[Key]));
/// level!(struct WithGlobals in Toy = (&mut Function, &mut Globals));
/// level!(struct InArena<'ir> in Sway<'ir> = (&mut Arena<'ir>, Handle));
/// level!(struct Foreign in Toy = Handle); // Any `Copy` type.
///
/// // The name is followed by the lifetimes and type parameters of the IR, with their bounds.
/// # struct Circuit<F>(F); struct Zk<F>(F); impl<F> Ir for Zk<F> { type Env = (); type Error = String; }
/// level!(Circuit<F: Copy + From<u64>> in Zk<F>);
/// ```
#[macro_export]
macro_rules! level {
    (@impl [$(, $($generics:tt)+)?] $level:ty, $ir:ty, $view:lifetime, $unit:ty, |$u:ident| $reborrow:expr, $($item:tt)*) => {
        impl<$view $(, $($generics)+)?> $crate::View<$view> for $level {
            type Unit = $unit;
        }
        impl<$($($generics)+)?> $crate::Level for $level {
            type Ir = $ir;
            #[inline]
            fn reborrow<'short>($u: &'short mut $crate::Unit<'_, Self>) -> $crate::Unit<'short, Self> {
                $reborrow
            }
            fn __error_text(error: &$crate::Error<Self>) -> $crate::__private::Option<$crate::__private::String> {
                #[allow(unused_imports)]
                use $crate::__private::NoErrorText as _;
                $crate::__private::ErrorText(error).text()
            }
            $($item)*
        }
    };
    (@unit $generics:tt $level:ty, $ir:ty, &mut $a:ty $({ $($item:tt)* })?) => {
        $crate::level!(@impl $generics $level, $ir, 'view, &'view mut $a, |unit| &mut **unit, $($($item)*)?);
    };
    (@unit $generics:tt $level:ty, $ir:ty, (&mut $a:ty, &mut $b:ty) $({ $($item:tt)* })?) => {
        $crate::level!(@impl $generics $level, $ir, 'view, (&'view mut $a, &'view mut $b),
            |unit| (&mut *unit.0, &mut *unit.1), $($($item)*)?);
    };
    (@unit $generics:tt $level:ty, $ir:ty, (&mut $a:ty, &$b:ty) $({ $($item:tt)* })?) => {
        $crate::level!(@impl $generics $level, $ir, 'view, (&'view mut $a, &'view $b),
            |unit| (&mut *unit.0, unit.1), $($($item)*)?);
    };
    (@unit $generics:tt $level:ty, $ir:ty, (&mut $a:ty, $b:ty) $({ $($item:tt)* })?) => {
        $crate::level!(@impl $generics $level, $ir, 'view, (&'view mut $a, $b), |unit| (&mut *unit.0, unit.1), $($($item)*)?);
    };
    (@unit $generics:tt $level:ty, $ir:ty, $handle:ty $({ $($item:tt)* })?) => {
        $crate::level!(@impl $generics $level, $ir, 'view, $handle, |unit| *unit, $($($item)*)?);
    };

    // No fragment matches a bound, so generic parameters are read a token at a time. The lists are the parameters as
    // declared, their names, what a marker type must mention of them, and the `<` that are open.
    (@generics [$name:ident] $all:tt [$($names:tt)*] $held:tt [] $(,)? > in $ir:ty $({ $($item:tt)* })?) => {
        $crate::level!(@unit $all $name<$($names)*>, $ir, &mut $name<$($names)*> $({ $($item)* })?);
    };
    (@generics [$name:ident $($head:tt)+] [, $($all:tt)+] [$($names:tt)*] [$($held:tt)*] [] $(,)? > in $ir:ty = $($unit:tt)+) => {
        $($head)+ $name<$($all)+>(::core::marker::PhantomData<($($held)*)>);
        $crate::level!(@unit [, $($all)+] $name<$($names)*>, $ir, $($unit)+);
    };
    (@generics $head:tt [$($all:tt)*] [$($names:tt)*] [$($held:tt)*] [] , $life:lifetime $($rest:tt)+) => {
        $crate::level!(@generics $head [$($all)*, $life] [$($names)* $life,] [$($held)* &$life (),] [] $($rest)+);
    };
    (@generics $head:tt [$($all:tt)*] [$($names:tt)*] $held:tt [] , const $size:ident $($rest:tt)+) => {
        $crate::level!(@generics $head [$($all)*, const $size] [$($names)* $size,] $held [] $($rest)+);
    };
    (@generics $head:tt [$($all:tt)*] [$($names:tt)*] [$($held:tt)*] [] , $ty:ident $($rest:tt)+) => {
        $crate::level!(@generics $head [$($all)*, $ty] [$($names)* $ty,] [$($held)* fn(&$ty),] [] $($rest)+);
    };
    (@generics $head:tt $all:tt $names:tt $held:tt $open:tt >> $($rest:tt)+) => {
        $crate::level!(@generics $head $all $names $held $open > > $($rest)+);
    };
    (@generics $head:tt [$($all:tt)*] $names:tt $held:tt [$($open:tt)*] < $($rest:tt)+) => {
        $crate::level!(@generics $head [$($all)* <] $names $held [open $($open)*] $($rest)+);
    };
    (@generics $head:tt [$($all:tt)*] $names:tt $held:tt [open $($open:tt)*] > $($rest:tt)+) => {
        $crate::level!(@generics $head [$($all)* >] $names $held [$($open)*] $($rest)+);
    };
    (@generics $head:tt [$($all:tt)*] $names:tt $held:tt $open:tt $token:tt $($rest:tt)+) => {
        $crate::level!(@generics $head [$($all)* $token] $names $held $open $($rest)+);
    };

    ($(#[$meta:meta])* $vis:vis struct $name:ident in $ir:ty = $($unit:tt)+) => {
        $(#[$meta])*
        $vis struct $name;
        $crate::level!(@unit [] $name, $ir, $($unit)+);
    };
    ($(#[$meta:meta])* $vis:vis struct $name:ident < $($rest:tt)+) => {
        $crate::level!(@generics [$name $(#[$meta])* $vis struct] [] [] [] [] , $($rest)+);
    };
    ($name:ident in $ir:ty $({ $($item:tt)* })?) => {
        $crate::level!(@unit [] $name, $ir, &mut $name $({ $($item)* })?);
    };
    ($name:ident < $($rest:tt)+) => {
        $crate::level!(@generics [$name] [] [] [] [] , $($rest)+);
    };
}
