//! What generated code is written against. None of it is stable.

mod binding;
mod build;
mod expression;
mod loaded;

pub use binding::{AdaptorTable, ByDefault, FromValues, Make};
pub use build::{Build, Builder, BuilderFor, Fresh, Part, Parts, run_fresh};
pub use expression::{Block, IntoPass, Step, Then, closure, step};
pub use loaded::{Boxed, Catalog, Loaded, NoSplit, Split, boxed, look_up};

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
