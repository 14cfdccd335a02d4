//! What generated code is written against. None of it is stable.

mod binding;
mod build;
mod call;
mod expression;
mod loaded;
mod located;
mod parameters;
mod walks;

pub use binding::{AdaptorTable, Asked, Buildable, ByDefault, Make, PredicateTable};
pub use build::{Build, Builder, BuilderFor, IrOf, Part, Parts, run_fresh};
pub use call::{Call, Inferred, Seen, Wants, Yields};
pub use expression::{Block, HasParallelWalk, HasWalk, Returns, Then, closure, step};
pub use loaded::{Boxed, Catalog, Loaded, NoSplit, Split, boxed};
pub use located::At;
pub use parameters::{Choice, Lend, Parameters, Variants};
pub use walks::{Fresh, ParallelRoute, Route, Walked};

pub use crate::manager::{AdaptorFn, MakeFn, Table};
use crate::pass::Level;
use crate::pipeline::{Definition, Registry};
pub use crate::pipeline::{RootFn, Source};
pub use crate::plan::NodeId;
use pipeline_outline::Outline;
use std::sync::{Arc, OnceLock};

/// An encoded outline, which is decoded when first used.
pub struct Embedded(&'static str, OnceLock<Arc<Outline>>);

impl Embedded {
    /// `encoded` comes from `Outline::encode`.
    pub const fn new(encoded: &'static str) -> Self {
        Self(encoded, OnceLock::new())
    }

    /// The outline.
    pub fn get(&self) -> &Arc<Outline> {
        const MISMATCH: &str =
            "this code was generated for another version of pipeline-runtime: generate it again";
        self.1.get_or_init(|| Arc::new(Outline::decode(self.0).expect(MISMATCH)))
    }

    /// The pipeline that `root` runs.
    pub fn definition<L: Level>(&self, root: RootFn<L>) -> Definition<L> {
        Definition { outline: Arc::clone(self.get()), root, files: Vec::new() }
    }

    /// The registry of the declarations in this outline.
    pub fn registry<L: Level>(
        &self,
        sources: &'static [Source],
        finds: fn(&str, &str) -> bool,
        splits: fn(&str, &str) -> bool,
        root: RootFn<L>,
    ) -> Registry<L> {
        Registry { declarations: Arc::clone(self.get()), sources, finds, splits, root }
    }
}
