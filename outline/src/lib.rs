//! The plain-data form of a pass pipeline.
//!
//! `pipeline-dsl` compiles a pipeline or target to an [`Outline`]. [`Settings`] turn that into a [`Schedule`]:
//! exactly what runs. `pipec print`, generated code and loaded pipelines all take this one path, so they cannot
//! disagree.
//!
//! This crate is a detail of `pipeline-dsl` and `pipeline-runtime`, which pin its exact version. Depend on them,
//! not on it.

mod anchor;
pub mod describe;
mod error;
mod expr;
mod flow;
mod ids;
mod nesting;
mod outline;
mod print;
mod properties;
mod schedule;
mod settings;
mod sites;
mod slice;
mod value;
mod wire;

// What `pipeline-runtime` offers its users.
pub use error::ScheduleError;
pub use print::Format;
pub use schedule::{Instance, Schedule};
pub use settings::Settings;
pub use slice::Cut;
pub use value::{OptLevel, Value};

// For this project's own crates.
#[doc(hidden)]
pub use {
    error::{did_you_mean, nearest},
    expr::{Comparison, Expr},
    ids::*,
    nesting::{Node, rounds},
    outline::*,
    print::{quote_json, quote_name, quote_string},
    properties::{Needs, Unmet},
    sites::{Anchor, Name, NameKind, Pick, Site, Sites},
    value::{Type, parse_int},
};
