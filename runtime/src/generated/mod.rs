//! What generated code is written against. None of it is stable.

mod binding;
mod build;
mod expression;
mod loaded;

pub(crate) use binding::Calls;
pub use binding::{AdaptorTable, ByDefault, FromValues, Make, MakeFn, Table};
pub use build::{Build, Builder, BuilderFor, Fresh, Part, Parts, run_fresh};
pub use expression::{Block, IntoPass, Step, Then, closure, step};
pub use loaded::{Boxed, Catalog, Loaded, NoSplit, Split, boxed, look_up};

pub use crate::manager::AdaptorFn;
pub use crate::plan::NodeId;
use crate::{Context, Definition, Level, PassResult, Registry, Unit};
use pipeline_outline::Outline;
use std::sync::{Arc, OnceLock};

/// Builds the passes of a node of the running plan, starts them, runs them and finishes them.
pub type RootFn<L> = fn(NodeId, Unit<'_, L>, &mut Context<'_, L>) -> PassResult<L>;

/// A `.pipeline` file that is compiled into a program: the name to import it by, and its text.
pub type Source = (&'static str, &'static str);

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
        Definition { outline: Arc::clone(self.get()), root }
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
