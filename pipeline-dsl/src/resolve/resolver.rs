//! The state that all parts of this stage share. Each part adds its methods.

use std::collections::HashSet;
use std::rc::Rc;

use pipeline_outline::{EnumId, IndexVec, OptionId, PassId, PropertyId};

use super::scopes::Scopes;
use super::slots::{Alternatives, Signature, Slot};
use super::terms::{TermId, Terms};
use crate::diagnostic::Reporter;
use crate::hash::{IdMap, IdSet};
use crate::limits::Budget;
use crate::program::Program;
use crate::source::{FileId, SourceMap, Span};
use crate::syntax::ast;

pub(super) struct Resolver<'a> {
    pub sources: &'a SourceMap,
    pub files: &'a [ast::File],
    pub program: &'a mut Program,
    pub terms: Terms,
    pub budget: &'a mut Budget,
    pub reporter: &'a mut Reporter,
    pub scopes: Scopes,
    pub incomplete: bool,
    /// The words of items with syntax errors.
    pub broken_words: HashSet<&'a str>,
    /// The pairs of files for which a missing import has been reported.
    pub not_imported: IdSet<(FileId, FileId)>,
    pub option_slots: IndexVec<OptionId, Rc<Slot<'a>>>,
    pub reads: IndexVec<OptionId, TermId>,
    pub conditions: IndexVec<PassId, Vec<TermId>>,
    /// By where the name is declared.
    pub signatures: IdMap<Span, Rc<Signature<'a>>>,
    pub alternatives: IndexVec<EnumId, Alternatives<'a>>,
    /// The declaration whose parameters the current text can read.
    pub params: Option<Rc<Signature<'a>>>,
    /// How often a parameter has been read.
    pub param_reads: usize,
    /// How many `when`s are around the current step.
    pub when_depth: usize,
    pub doubted_properties: Vec<PropertyId>,
}
