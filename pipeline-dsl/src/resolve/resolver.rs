//! The state that all parts of this stage share. Each part adds its methods.

use std::collections::HashSet;
use std::rc::Rc;

use pipeline_outline::{IndexVec, OptionId, PassId, PropertyId};

use super::slots::{Signature, Slot};
use super::symbols::Namespaces;
use super::terms::{TermId, Terms};
use super::visibility::Visibility;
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
    pub names: Namespaces<'a>,
    pub visibility: Visibility,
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
    pub doubted_properties: Vec<PropertyId>,
}
