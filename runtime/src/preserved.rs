//! What a pass left intact.

use std::any::TypeId;

/// Names an [`Analysis`](crate::Analysis), or a set of analyses. A set is any marker type, such as
/// `struct ControlFlow;`, that analyses list in their [`SETS`](crate::Analysis::SETS).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Id(TypeId);

impl Id {
    /// The id of an analysis or a set.
    pub const fn of<T: 'static>() -> Self {
        Self(TypeId::of::<T>())
    }
}

/// Whether a pass changed its unit, and which analyses are still right if it did. `true.into()` and
/// `false.into()` give the two ends, and [`preserve!`](crate::preserve!) what lies between.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Preserved(Option<&'static Option<&'static [Id]>>);

impl Preserved {
    /// The unit is as it was.
    pub const UNCHANGED: Self = Self(None);

    /// The unit changed, and no analysis can be trusted.
    pub const NOTHING: Self = Self(Some(&Some(&[])));

    /// The unit changed, but every cached result is right. Managers return this: they have already dropped what
    /// each of their passes made wrong.
    pub const EVERYTHING: Self = Self(Some(&None));

    #[doc(hidden)]
    pub const fn __only(ids: &'static Option<&'static [Id]>) -> Self {
        Self(Some(ids))
    }

    /// Whether the unit changed.
    #[inline(always)]
    pub fn changed(self) -> bool {
        self.0.is_some()
    }

    /// This if `changed`, and else [`UNCHANGED`](Self::UNCHANGED).
    #[inline(always)]
    #[must_use]
    pub fn if_changed(self, changed: bool) -> Self {
        if changed { self } else { Self::UNCHANGED }
    }

    /// The analyses and sets that survive, or `None` if all do.
    #[inline(always)]
    pub(crate) fn only(self) -> Option<&'static [Id]> {
        *self.0?
    }
}

impl From<bool> for Preserved {
    #[inline(always)]
    fn from(changed: bool) -> Self {
        Self::NOTHING.if_changed(changed)
    }
}

/// The [`Preserved`] of a pass that changed its unit but kept these analyses and sets right. It allocates nothing.
///
/// ```
/// # use pipeline_runtime::preserve;
/// # struct ControlFlow; struct Aliases; let folded = 0;
/// let preserved = preserve![ControlFlow, Aliases].if_changed(folded > 0);
/// assert!(!preserved.changed());
/// ```
#[macro_export]
macro_rules! preserve {
    ($($kept:ty),* $(,)?) => {
        $crate::Preserved::__only(const { &::core::option::Option::Some(&[$($crate::Id::of::<$kept>()),*]) })
    };
}
