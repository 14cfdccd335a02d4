//! The results of analyses, kept for each unit and dropped with whatever they were built from. It knows no level.

mod erased;
mod frame;
mod results;

pub(crate) use erased::{Erased, Keyed};
pub(crate) use frame::{Border, Effects, Frame, Kind, Lent};
pub(crate) use results::{Cache, Change, Computing, Entry, Facts, Hints, Origin, Source, guess};
