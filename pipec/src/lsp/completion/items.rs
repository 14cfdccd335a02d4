//! Completion in the head of an item.

use std::collections::BTreeSet;

use pipeline_dsl::internal::{CauseKind, PipelineId};
use pipeline_outline::{Runs, Type};

use super::offers::{Completer, Kind};
use super::values::in_parentheses;

impl Completer<'_> {
    pub(super) fn item(&mut self, statement: &[&str]) {
        let program = self.program;
        let is_clause =
            |word: &&str| matches!(*word, "requires" | "provides" | "destroys" | "in" | "if" | "=");
        let clause = statement.iter().copied().rfind(is_clause);
        match (statement, in_parentheses(statement).map(|(_, inside)| inside), clause) {
            (["tune", "option"] | ["tune", "option", .., ","], ..) => {
                let options = program.options.iter().filter(|option| !option.is_let);
                self.offer(Kind::Option, options.map(|option| &option.decl));
            }
            (["tune", _] | ["tune", .., ","], None, _) => {
                let passes = program.passes.iter().filter(|pass| !pass.required);
                self.offer(Kind::Pass, passes.map(|pass| &pass.decl));
            }
            (["tune", ..], ..) => {}
            (["target", _, "extends"] | ["extension", _, "for"], ..) => {
                let parents = program.pipelines.iter().filter(|pipeline| !pipeline.is_extension);
                self.offer(Kind::Pipeline, parents.map(|pipeline| &pipeline.decl));
            }
            (["target", _, "extends", parent, "with", listed @ ..], ..)
                if matches!(listed, [] | [.., ","]) =>
            {
                self.pipeline(parent).into_iter().for_each(|parent| self.extensions(parent, listed));
            }
            (["option" | "let", _, ":"], ..) | (_, Some([.., ":"]), _) => {
                self.words(Kind::Keyword, &["bool", "int", "string", "opt"]);
                self.offer(Kind::Enum, program.enums.iter().map(|item| &item.decl));
            }
            (["option" | "let", _, ":", ty, "="], ..) => {
                self.values_of_type(ty);
                self.expression(statement);
            }
            (["option" | "let", ..], _, Some(_)) => self.expression(statement),
            (["option" | "let" | "enum" | "property", ..], ..) => {}
            (.., Some("if")) if statement.last() != Some(&",") => {
                // The pass is not in the mended file, so its parameters are known only by name.
                let head = statement.split(|token| *token == ")").next().unwrap_or_default();
                for window in head.windows(3).filter(|_| statement.last().is_some_and(starts_operand)) {
                    if let ["(" | ",", name, ":"] = *window {
                        self.words(Kind::Option, &[name]);
                    }
                }
                self.expression(statement);
            }
            (_, Some([.., ":", ty, "="]), _) => self.values_of_type(ty),
            (_, Some(_), _) => {}
            ([.., "runs"], ..) => self.words(Kind::Value, &Runs::ALL.map(Runs::name)),
            ([_, _, .., "inside" | "outside"], ..) => {
                self.offer(Kind::Level, program.adaptors.iter().map(|adaptor| &adaptor.decl));
            }
            ([.., ":" | "|" | "in"], ..) | ([.., ","], _, Some("in")) => self.levels(|_| true),
            (
                [.., "," | "requires" | "provides" | "destroys"],
                _,
                Some("requires" | "provides" | "destroys"),
            )
            | ([.., "!"], _, Some("requires")) => self.offer(Kind::Property, &program.properties),
            _ => {}
        }
    }

    fn values_of_type(&mut self, written: &str) {
        match (written, self.program.enums.iter().find(|item| self.names.means(written, &item.decl))) {
            ("bool", _) => self.values(&Type::Bool),
            ("opt", _) => self.values(&Type::Opt),
            (_, item) => item.into_iter().for_each(|item| self.choices(&item.choices)),
        }
    }

    /// The extensions for something that `parent` extends or splices, unless it has them already.
    fn extensions(&mut self, parent: PipelineId, listed: &[&str]) {
        let program = self.program;
        let causes = program.pipelines[parent].expansion.iter().flat_map(|expansion| &expansion.causes);
        let spliced =
            causes.filter_map(|cause| if let CauseKind::Pipeline(id) = cause.kind { Some(id) } else { None });
        let listed = listed.iter().filter_map(|written| self.pipeline(written));
        let has: BTreeSet<_> =
            spliced.chain([parent]).flat_map(|id| program.lineage(id)).chain(listed).collect();
        let fitting = program.pipelines.iter_enumerated().filter(|(id, it)| {
            it.is_extension && !has.contains(id) && it.parent.is_some_and(|wanted| has.contains(&wanted))
        });
        self.offer(Kind::Pipeline, fitting.map(|(_, extension)| &extension.decl));
    }
}

fn starts_operand(token: &&str) -> bool {
    matches!(*token, "if" | "&&" | "||" | "!" | "(")
}
