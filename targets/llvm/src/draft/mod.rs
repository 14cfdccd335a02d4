//! Drafts a back end's `.pipeline` file from the passes that LLVM's target lists at each level.
//!
//! LLVM gives a flat list. Lining it up with what `codegen` runs shows what the target adds and leaves out, and
//! between which hooks. [`edits`] works that out, and [`text`] writes it down.

mod align;
mod edits;
mod template;
mod text;

pub use align::align;
pub use template::hooks;

use crate::error::Result;
use crate::factory::Batch;
use crate::{LlvmPass, Module, generated};
use edits::{Edits, LEVELS};
use pipeline_runtime::{Definition, OptLevel, Settings};

pub struct Draft {
    pub text: String,
    /// Why it cannot be used until someone has edited it.
    pub fault: Option<String>,
}

/// `list` gives the target's passes at a level, and the settings that they imply for a pipeline.
pub fn draft(
    architecture: &str,
    triple: &str,
    mut list: impl FnMut(OptLevel, &Definition<Module>) -> Result<(Batch, Settings)>,
) -> Result<Draft> {
    LlvmPass::find_any_name();
    let template = template::load()?;
    let (mut edits, mut listings) = (Edits::default(), Vec::new());
    for (bit, level) in LEVELS.into_iter().enumerate() {
        let (batch, settings) = list(level, &template)?;
        edits.add_level(1 << bit, &template::places(&template.schedule(&settings)?), &batch)?;
        listings.push((batch, settings));
    }
    let text = text::write(architecture, triple, &edits);
    let fault = match generated::registry().load_text(&text, architecture) {
        Err(error) => Some(error.to_string()),
        Ok(drafted) => listings.iter().find_map(|(batch, settings)| match drafted.schedule(settings) {
            Ok(schedule) => batch.difference(&schedule),
            Err(error) => Some(error.to_string()),
        }),
    };
    Ok(Draft { text, fault })
}
