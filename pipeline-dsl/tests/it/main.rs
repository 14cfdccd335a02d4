//! The tests of `pipeline-dsl`, in one binary so that they link once.

mod diagnostics;
mod docs;
mod grammar;
mod hiding;
mod imports;
mod language;
mod limits;
mod properties;
mod random;
mod reuse;
mod support;
