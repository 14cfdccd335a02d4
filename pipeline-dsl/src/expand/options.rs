//! The options as one target sees them.

use pipeline_outline::OptionId;

use crate::diagnostic::{Code, Diagnostic, Reporter};
use crate::hash::IdMap;
use crate::program::{PipelineId, Program};
use crate::resolve::body::{Bodies, Setting};

/// The `set`s and `default`s of a chain of targets, the base first.
pub(super) fn settings(
    chain: &[PipelineId],
    program: &Program,
    bodies: &Bodies,
    reporter: &mut Reporter,
) -> IdMap<OptionId, Setting> {
    let mut all: IdMap<OptionId, Setting> = IdMap::default();
    let constant = |setting: &Setting| bodies.terms.constant(setting.value);
    for &target in chain {
        for &setting in &bodies.pipelines[target].settings {
            let name = &program.options[setting.option].decl.name;
            let error = match all.get(&setting.option) {
                Some(old) if old.fixed && setting.fixed && constant(old) == constant(&setting) => continue,
                Some(old) if old.fixed => {
                    Diagnostic::new(Code::FixedOption, format!("`{name}` is fixed, and cannot be changed"))
                        .label(old.span, "fixed here")
                        .help("write `default` there, if it may be changed")
                }
                Some(old) if program.pipelines[target].decl.item.contains(old.span) => {
                    Diagnostic::new(Code::Duplicate, format!("this target gives `{name}` a value twice"))
                        .label(old.span, "this would have no effect")
                        .help("keep one of them")
                }
                _ => {
                    all.insert(setting.option, setting);
                    continue;
                }
            };
            reporter.report(error.at(setting.span, ""));
        }
    }
    all
}
