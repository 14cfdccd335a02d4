//! What an IR says of itself before it has any passes: its types, its views and its keys.

/// What the levels of one IR share. Implement it on any type, usually an empty struct.
///
/// An IR that lives in an arena carries the arena's lifetime here too: `struct Sway<'ir>(PhantomData<&'ir ()>)`.
pub trait Ir: Sized {
    /// What every pass may read and none may change: a target description, say.
    type Env;
    /// What passes fail with.
    type Error;
}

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

/// A type's name without its path or generic arguments.
pub(crate) fn short_name(full: &'static str) -> &'static str {
    let path = full.split('<').next().unwrap_or(full);
    path.rsplit("::").next().unwrap_or(path)
}
