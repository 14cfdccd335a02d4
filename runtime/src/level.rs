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
/// ```
#[macro_export]
macro_rules! level {
    (@impl [$($ir_life:lifetime)?] $level:ty, $ir:ty, $view:lifetime, $unit:ty, |$u:ident| $reborrow:expr, $($item:tt)*) => {
        impl<$view $(, $ir_life)?> $crate::View<$view> for $level {
            type Unit = $unit;
        }
        impl<$($ir_life)?> $crate::Level for $level {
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
    (@unit $life:tt $level:ty, $ir:ty, &mut $a:ty $({ $($item:tt)* })?) => {
        $crate::level!(@impl $life $level, $ir, 'view, &'view mut $a, |unit| &mut **unit, $($($item)*)?);
    };
    (@unit $life:tt $level:ty, $ir:ty, (&mut $a:ty, &mut $b:ty) $({ $($item:tt)* })?) => {
        $crate::level!(@impl $life $level, $ir, 'view, (&'view mut $a, &'view mut $b),
            |unit| (&mut *unit.0, &mut *unit.1), $($($item)*)?);
    };
    (@unit $life:tt $level:ty, $ir:ty, (&mut $a:ty, &$b:ty) $({ $($item:tt)* })?) => {
        $crate::level!(@impl $life $level, $ir, 'view, (&'view mut $a, &'view $b),
            |unit| (&mut *unit.0, unit.1), $($($item)*)?);
    };
    (@unit $life:tt $level:ty, $ir:ty, (&mut $a:ty, $b:ty) $({ $($item:tt)* })?) => {
        $crate::level!(@impl $life $level, $ir, 'view, (&'view mut $a, $b), |unit| (&mut *unit.0, unit.1), $($($item)*)?);
    };
    (@unit $life:tt $level:ty, $ir:ty, $handle:ty $({ $($item:tt)* })?) => {
        $crate::level!(@impl $life $level, $ir, 'view, $handle, |unit| *unit, $($($item)*)?);
    };
    ($(#[$meta:meta])* $vis:vis struct $name:ident $(<$life:lifetime>)? in $ir:ty = $($unit:tt)+) => {
        $(#[$meta])*
        $vis struct $name $(<$life>(::core::marker::PhantomData<&$life ()>))?;
        $crate::level!(@unit [$($life)?] $name $(<$life>)?, $ir, $($unit)+);
    };
    ($name:ident $(<$life:lifetime>)? in $ir:ty $({ $($item:tt)* })?) => {
        $crate::level!(@unit [$($life)?] $name $(<$life>)?, $ir, &mut $name $(<$life>)? $({ $($item)* })?);
    };
}
