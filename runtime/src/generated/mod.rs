//! What generated code is written against. None of it is stable.

mod asking;
mod binding;
mod build;
mod call;
mod expression;
mod fields;
mod loaded;
mod located;
mod parameters;
mod walks;

pub use asking::{Asked, Branch, PredicateTable, Questions};
pub use binding::{AdaptorTable, Buildable, ByDefault, Make, MakeFn, Table};
pub use build::{Build, Builder, BuilderFor, IrOf, Part, Parts, run_fresh};
pub use call::{Adapting, Call, Inferred, Seen, Wants, Yields};
pub use expression::{
    Block, HasParallelWalk, HasWalk, Returns, Then, closure, question, question_with_context, step, test,
};
pub use fields::{BLOCK, FieldVisitor, Fields, Listed};
pub use loaded::{Boxed, BoxedPredicate, Boxing, Catalog, Loaded, NoSplit, Split, boxed, first_of};
pub use located::At;
pub use parameters::{Choice, Lend, Parameters, Variants};
pub use walks::{Fresh, ParallelRoute, Route, Walked};

pub use crate::manager::AdaptorFn;
use crate::pass::Level;
use crate::pipeline::{Definition, Registry};
pub use crate::pipeline::{RootFn, Source, Twin};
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
        Definition { outline: Arc::clone(self.get()), root, files: Vec::new(), origin: None }
    }

    /// The registry of the declarations in this outline.
    pub fn registry<L: Level>(
        &self,
        sources: &'static [Source],
        twins: &'static [Twin],
        finds: fn(usize, &str) -> bool,
        splits: fn(usize, usize) -> bool,
        root: RootFn<L>,
    ) -> Registry<L> {
        Registry { declarations: Arc::clone(self.get()), sources, twins, finds, splits, root }
    }
}
