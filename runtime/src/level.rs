//! How an IR describes itself.

use crate::Constructor;

/// What the levels of one IR share. Implement it on any type, usually an empty struct.
///
/// An IR that lives in an arena carries the arena's lifetime here too: `struct Sway<'ir>(PhantomData<&'ir ()>)`.
pub trait Ir: Sized {
    /// What every pass may read and none may change: a target description, say.
    type Env;
    /// What passes fail with.
    type Error;
}

/// The environment of a level's IR.
pub type Env<L> = <<L as Level>::Ir as Ir>::Env;

/// The error type of a level's IR.
pub type Error<L> = <<L as Level>::Ir as Ir>::Error;

/// Names the view of a unit that lasts for `'a`. [`level!`](crate::level!) implements it for the common shapes.
///
/// The second parameter is never written. It limits `'a` to what `Self` outlives; a generic associated type in
/// its place would force an arena's lifetime to `'static`.
pub trait View<'a, Implied = &'a Self> {
    /// What a pass is given: `&'a mut Function`, or an arena and a handle.
    type Unit;
}

/// What a pass of level `L` is given.
pub type Unit<'a, L> = <L as View<'a>>::Unit;

/// A kind of IR unit. [`level!`](crate::level!) writes the required items; each optional one unlocks a debugging
/// aid.
pub trait Level: for<'a> View<'a> + Sized {
    /// The IR that it belongs to.
    type Ir: Ir;

    /// Lends a unit to one pass.
    fn reborrow<'s>(unit: &'s mut Unit<'_, Self>) -> Unit<'s, Self>;

    /// The unit's name in errors and traces. Without one, they show the level and the unit's key.
    fn name(_unit: &Unit<'_, Self>) -> Option<String> {
        None
    }

    /// The unit as text, for dumps and for noticing changes.
    fn print(_unit: &Unit<'_, Self>) -> Option<String> {
        None
    }

    /// As text, whatever the view can reach but a pass must not change: on an arena, the other functions.
    fn print_outside(_unit: &Unit<'_, Self>) -> Option<String> {
        None
    }

    /// The verdict of the IR's verifier, if this level has one.
    fn verify(_unit: &Unit<'_, Self>, _env: &Env<Self>) -> Option<Result<(), String>> {
        None
    }

    /// Whether optional passes skip this unit and all inside it, as for LLVM's `optnone`.
    fn is_optnone(_unit: &Unit<'_, Self>) -> bool {
        false
    }

    /// A pass that a pipeline loaded at run time may declare although no compiled-in file does: one from another
    /// library's registry, say.
    fn find_pass(_name: &str) -> Option<Constructor<Self>> {
        None
    }
}

/// Tells a unit from its siblings. It must stay the same for as long as the unit lives, or until a pass on the
/// parent reports that it preserved nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key(pub u64);

impl Key {
    /// The key as the index that it was made from.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl From<u64> for Key {
    fn from(key: u64) -> Self {
        Self(key)
    }
}

impl From<u32> for Key {
    fn from(key: u32) -> Self {
        Self(key.into())
    }
}

impl From<usize> for Key {
    fn from(key: usize) -> Self {
        Self(key as u64)
    }
}

/// Implements [`Level`] and [`View`]. Optional methods of `Level` go in braces at the end.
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

/// A type's name without its path or generic arguments.
pub(crate) fn short_name(full: &'static str) -> &'static str {
    let path = full.split('<').next().unwrap_or(full);
    path.rsplit("::").next().unwrap_or(path)
}
