//! The flags that every driver gets: `--trace`, `--print-after`, `--bisect-limit` and the rest. It needs the `driver`
//! feature.
//!
//! [`Flags`] holds them as plain data, and with the `clap` feature is an argument group. Two calls act on them:
//!
//! ```
//! # use pipeline_runtime::{Definition, Ir, Settings, driver::Flags, level};
//! # struct Toy; impl Ir for Toy { type Env = (); type Error = String; }
//! # struct Module; level!(Module in Toy);
//! # fn compile(flags: &Flags, definition: Definition<Module>, mut module: Module)
//! # -> Result<(), Box<dyn std::error::Error>> {
//! let setup = flags.setup(definition).settings(Settings::new().with("opt", "O3"));
//! let Some(driver) = setup.prepare()? else {
//!     return Ok(()); // `--list-options` or `--print-pipeline` has been answered.
//! };
//! if driver.run(&mut module, &())?.stopped {
//!     // Write the IR.
//! } else {
//!     // Write the object file.
//! }
//! # Ok(()) }
//! ```
//!
//! A compiler with several pipelines makes a [`Phase`] of each, and runs them in one [`Session`].
//!
//! The instruments behind the flags can also be added to a [`Runner`](crate::Runner) one by one.

mod anchors;
#[cfg(feature = "clap")]
mod args;
mod bisect;
mod check;
mod choose;
mod chrome;
mod coverage;
mod dump;
mod engine;
mod error;
mod export;
mod flags;
mod folder;
mod kit;
mod list;
mod phase;
mod progress;
mod reproducer;
mod run;
mod scene;
mod script;
mod session;
mod setup;
mod sink;
mod stage;
mod timer;
mod trace;
mod units;
mod unwind;

pub use bisect::Bisect;
pub use check::{CheckPasses, VerifyEach};
pub use chrome::ChromeTrace;
pub use dump::Dump;
pub use engine::Finished;
pub use error::SetupError;
pub use flags::{Flags, file_and_name};
pub use phase::Phase;
pub use run::Driver;
pub use scene::Scene;
pub use session::{Session, SessionSetup};
pub use setup::Setup;
pub use timer::{Timer, Timing};
pub use trace::Trace;
