//! A type for each kind of number, so that one cannot be taken for another.
//!
//! Declarations are numbered once for a whole program, and keep their numbers in each of its outlines.

pub use index_vec::{Idx, IndexVec};

/// Declares types of numbers. The macro of `index_vec` would fail in any build that turns on that crate's `serde`.
#[macro_export]
#[doc(hidden)]
macro_rules! ids {
    ($($(#[$docs:meta])* pub $name:ident;)*) => {$(
        $(#[$docs])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(u32);

        impl $name {
            /// The one with this number. The language's limits keep it far below 2³².
            pub const fn new(index: usize) -> Self {
                Self(index as u32)
            }

            /// Its number.
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl $crate::Idx for $name {
            fn from_usize(index: usize) -> Self {
                Self::new(index)
            }

            fn index(self) -> usize {
                self.index()
            }
        }

        impl From<usize> for $name {
            fn from(index: usize) -> Self {
                Self::new(index)
            }
        }
    )*};
}

ids! {
    /// A level.
    pub LevelId;
    /// A property.
    pub PropertyId;
    /// An option.
    pub OptionId;
    /// A pass.
    pub PassId;
    /// An adaptor.
    pub AdaptorId;
    /// A predicate.
    pub PredicateId;
    /// An `enum` item.
    pub EnumId;
    /// An expression of one outline.
    pub ExprId;
    /// A step of one outline. They count up in the order of the text.
    pub StepId;
    /// A place in one outline that an anchor can mean.
    pub SiteId;
    /// What such places can be called.
    pub NameId;
}

impl OptionId {
    /// The built-in option `opt`.
    pub const OPT: Self = Self::new(0);
}

impl StepId {
    /// A position after every step.
    pub const END: Self = Self(u32::MAX);

    /// The position just after this step's own.
    #[must_use]
    pub const fn next(self) -> Self {
        Self(self.0.saturating_add(1))
    }
}
