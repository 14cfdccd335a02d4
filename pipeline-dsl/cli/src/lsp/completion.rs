//! Completion: only what would be valid at the cursor.

use std::collections::{BTreeMap, BTreeSet};

use pipeline_dsl::internal::{CauseKind, Compilation, Decl, Param, Program, quote_name};
use pipeline_outline::{LevelId, OptLevel, Type};
use serde_json::{Value, json};

use super::cursor::{self, Cursor, ITEM_KEYWORDS};
use super::navigation::signature;
use super::position::Lines;
use super::workspace::{Document, Workspace};
use crate::history::{Instance, Subject};

/// The protocol's `CompletionItemKind`s.
#[derive(Clone, Copy)]
enum Kind {
    Pass = 3,
    Option = 6,
    Pipeline = 7,
    Level = 9,
    Property = 10,
    Value = 12,
    Keyword = 14,
    Anchor = 18,
    Hook = 23,
}

pub fn complete(workspace: &Workspace, document: &Document, offset: usize) -> Value {
    let Some(cursor) = cursor::locate(&document.text, offset) else { return json!([]) };
    let compilation = workspace.compile(&document.path, Some(cursor.mended.clone()));
    let mut completer = Completer {
        compilation: &compilation,
        program: &compilation.program,
        cursor: &cursor,
        offers: vec![],
    };
    completer.complete();
    let range = Lines::new(&document.text).range(cursor.word.clone());
    let item = |(label, kind, decl): (String, Kind, Option<&Decl>)| {
        let mut item =
            json!({ "label": label, "kind": kind as u8, "textEdit": { "range": range, "newText": label } });
        if let Some(decl) = decl {
            item["detail"] = json!(signature(&compilation.sources, decl));
            item["documentation"] = json!(decl.docs);
        }
        item
    };
    completer.offers.into_iter().map(item).collect()
}

struct Completer<'a> {
    compilation: &'a Compilation,
    program: &'a Program,
    cursor: &'a Cursor<'a>,
    offers: Vec<(String, Kind, Option<&'a Decl>)>,
}

impl<'a> Completer<'a> {
    fn offer(&mut self, kind: Kind, decls: impl IntoIterator<Item = &'a Decl>) {
        self.offers.extend(decls.into_iter().map(|decl| (quote_name(&decl.name).into(), kind, Some(decl))));
    }

    fn words(&mut self, kind: Kind, words: &[&str]) {
        self.offers.extend(words.iter().map(|&word| (word.to_owned(), kind, None)));
    }

    fn levels(&mut self, wanted: impl Fn(LevelId) -> bool) {
        let levels = self.program.levels.iter().enumerate();
        self.offer(Kind::Level, levels.filter(|(id, _)| wanted(*id)).map(|(_, level)| &level.decl));
    }

    fn complete(&mut self) {
        let (headings, statement) = (&self.cursor.headings, &self.cursor.statement[..]);
        let has = |keywords: &[&str]| {
            headings.iter().any(|heading| heading.first().is_some_and(|word| keywords.contains(word)))
        };
        let in_edit_body = has(&["override", "insertBefore", "insertAfter", "replacePass"]);
        match (headings.first().and_then(|heading| heading.first()), statement) {
            (None, _) => self.item(statement),
            (_, ["if", ..] | ["else", "if", ..]) | (Some(&"option"), _) => self.expression(statement),
            (Some(&"target"), _) if !in_edit_body => self.edit(statement),
            _ => self.step(statement),
        }
    }

    fn item(&mut self, statement: &[&str]) {
        let program = self.program;
        let in_params = statement.iter().rev().find(|word| matches!(**word, "(" | ")")) == Some(&"(");
        let clause = statement
            .iter()
            .rev()
            .find(|word| matches!(**word, "requires" | "provides" | "destroys" | "in" | "if" | "="));
        match (statement, clause.copied()) {
            ([], _) => self.words(Kind::Keyword, &ITEM_KEYWORDS),
            (["required"], _) => self.words(Kind::Keyword, &["pass", "hook"]),
            (["target", _], _) => self.words(Kind::Keyword, &["extends"]),
            (["target", _, "extends"], _) => {
                self.offer(Kind::Pipeline, program.pipelines.iter().map(|pipeline| &pipeline.decl))
            }
            ([first, .., ":"], _) if in_params || *first == "option" => {
                self.words(Kind::Keyword, &["bool", "int", "string"])
            }
            (["option", ..], Some(_)) => self.expression(statement),
            (["option" | "property", ..], _) => {}
            _ if in_params => {}
            ([.., ":" | "|" | "in"], _) | ([.., ","], Some("in")) => self.levels(|_| true),
            (
                [.., "," | "requires" | "provides" | "destroys"],
                Some("requires" | "provides" | "destroys"),
            ) => {
                self.offer(Kind::Property, &program.properties);
            }
            (["pass", ..] | ["required", "pass", ..], _)
                if statement.contains(&":") && !statement.ends_with(&["="]) =>
            {
                self.words(Kind::Keyword, &["requires", "provides", "destroys"]);
            }
            (["pipeline", _, ":", _, ..], _) => self.words(Kind::Keyword, &["requires", "provides"]),
            _ => {}
        }
    }

    fn expression(&mut self, statement: &[&str]) {
        match statement {
            [.., option, "==" | "!=" | "<" | "<=" | ">" | ">="] => self.values_of(option),
            [] | [.., "if" | "&&" | "||" | "!" | "(" | "="] => {
                self.offer(Kind::Option, self.program.options.iter().map(|option| &option.decl));
                self.words(Kind::Option, &["size"]);
            }
            _ => {}
        }
    }

    fn values_of(&mut self, option: &str) {
        if let Some(option) = self.program.options.iter().find(|candidate| candidate.decl.name == option) {
            self.values(&option.ty);
        }
    }

    fn values(&mut self, ty: &Type) {
        match ty {
            Type::Bool => self.words(Kind::Value, &["true", "false"]),
            Type::Opt => OptLevel::ALL.iter().for_each(|level| self.words(Kind::Value, &[level.name()])),
            Type::Choice(names) => {
                names.iter().for_each(|name| self.words(Kind::Value, &[&quote_name(name)]))
            }
            Type::Int | Type::String => {}
        }
    }

    /// The target around the cursor; or, if it has too many errors to be expanded, its parent.
    fn target(&self) -> Option<Subject<'a>> {
        let ["target", name, "extends", parent] = self.cursor.headings.first()?[..] else { return None };
        Subject::find(self.compilation, name).or_else(|| Subject::find(self.compilation, parent))
    }

    fn edit(&mut self, statement: &[&str]) {
        match *statement {
            [] => {
                self.words(
                    Kind::Keyword,
                    &["insertBefore", "insertAfter", "disablePass", "replacePass", "if"],
                );
                if self.cursor.headings.len() == 1 {
                    self.words(Kind::Keyword, &["override", "set", "default"]);
                }
            }
            ["set" | "default"] => {
                self.offer(Kind::Option, self.program.options.iter().map(|option| &option.decl))
            }
            ["set" | "default", option, "="] => self.values_of(option),
            ["default", ..] => self.expression(statement),
            ["override"] => self.target().into_iter().for_each(|target| self.overridable(target)),
            [action @ ("insertBefore" | "insertAfter" | "disablePass" | "replacePass")] => {
                self.target().into_iter().for_each(|target| self.anchors(target, action));
            }
            [_, pass, .., "in"] => {
                self.target().into_iter().for_each(|target| self.hooks_holding(target, pass))
            }
            _ => {}
        }
    }

    fn hooks(&mut self, hooks: BTreeSet<usize>) {
        let program = self.program;
        self.offer(Kind::Hook, hooks.into_iter().map(|hook| &program.hooks[hook].decl));
    }

    fn overridable(&mut self, subject: Subject<'a>) {
        let kinds = || subject.expansion.causes.iter().map(|cause| &cause.kind);
        let mut hooks: BTreeSet<_> = kinds().filter_map(hook_of).collect();
        for kind in kinds() {
            if let CauseKind::Override { hook, target } = kind
                && subject.name_of(*target) == self.cursor.headings[0][1]
            {
                hooks.remove(hook);
            }
        }
        self.hooks(hooks);
    }

    fn hooks_holding(&mut self, subject: Subject<'a>, pass: &str) {
        let instances = subject.instances();
        let named =
            instances.iter().filter(|instance| instance.is_anchor() && instance.pass.decl.name == pass);
        self.hooks(
            named
                .flat_map(|instance| subject.expansion.chain(instance.origin))
                .filter_map(|cause| hook_of(&cause.kind))
                .collect(),
        );
    }

    fn anchors(&mut self, subject: Subject<'a>, action: &str) {
        let is_insertion = action.starts_with("insert");
        let is_sealed = |instance: &&Instance<'_>| {
            instance.step.is_some_and(|step| subject.expansion.outline.steps[step].sealed)
        };
        let allows = |instance: &&Instance<'_>| {
            !is_sealed(instance)
                && (action != "disablePass" || (instance.step.is_some() && !instance.pass.required))
        };
        // `[N]` does not count what this target has inserted.
        let is_counted = |instance: &&&Instance<'_>| {
            let is_own =
                |kind: &CauseKind| matches!(kind, CauseKind::Edit { target, .. } if *target == subject.id);
            !subject.expansion.chain(instance.origin).any(|cause| is_own(&cause.kind))
        };
        let instances = subject.instances();
        let mut by_pass = BTreeMap::<&str, Vec<&Instance<'a>>>::new();
        for instance in instances.iter().filter(|instance| instance.is_anchor()) {
            by_pass.entry(&instance.pass.decl.name).or_default().push(instance);
        }
        for (name, all) in by_pass {
            let (name, mut anchors) = (quote_name(name), BTreeSet::new());
            let takes_all = all.iter().any(allows) && !all.iter().any(is_sealed);
            let is_ambiguous = is_insertion && all.len() > 1;
            if takes_all {
                anchors.insert(if is_ambiguous { format!("{name}[*]") } else { name.to_string() });
            }
            if is_ambiguous || !takes_all {
                let numbered = (1..).zip(all.iter().filter(is_counted));
                anchors.extend(
                    numbered
                        .filter(|(_, one)| allows(one) && one.label.is_none())
                        .map(|(number, _)| format!("{name}[{number}]")),
                );
            }
            anchors.extend(
                all.iter()
                    .copied()
                    .filter(allows)
                    .filter_map(|instance| Some(quote_name(instance.label?).into())),
            );
            self.offers
                .extend(anchors.into_iter().map(|anchor| (anchor, Kind::Anchor, Some(&all[0].pass.decl))));
        }
    }

    /// The levels of the blocks around the cursor, outermost first, as far as the text shows them.
    fn open_levels(&self) -> Vec<LevelId> {
        let program = self.program;
        let level = |name: &str| program.levels.iter().position(|level| level.decl.name == name);
        let mut open = vec![];
        for heading in &self.cursor.headings {
            match heading[..] {
                ["pipeline" | "hook", _, ":", name, ..]
                | ["required", "hook", _, ":", name]
                | ["parallel", name, ..] => open.extend(level(name)),
                ["override", name] => open.extend(
                    program.hooks.iter().find(|hook| hook.decl.name == name).and_then(|hook| hook.level),
                ),
                ["insertBefore" | "insertAfter" | "replacePass", anchor, ..] => {
                    open.extend(self.level_of_anchor(anchor))
                }
                ["barrier" | "enter", name] => {
                    open.truncate(
                        open.iter().rposition(|&open| Some(open) == level(name)).unwrap_or(open.len().min(1)),
                    );
                    open.extend(level(name));
                }
                [name, ..] => open
                    .extend(level(name).or_else(|| {
                        program.adaptors.iter().find(|adaptor| adaptor.decl.name == name)?.level
                    })),
                [] => {}
            }
        }
        open
    }

    fn level_of_anchor(&self, anchor: &str) -> Option<LevelId> {
        let subject = self.target()?;
        let instances = subject.instances();
        let instance = instances
            .iter()
            .find(|instance| instance.pass.decl.name == anchor || instance.label == Some(anchor))?;
        instance.step.map(|step| subject.expansion.outline.steps[step].level).or(instance
            .pass
            .levels
            .first()
            .copied())
    }

    fn step(&mut self, statement: &[&str]) {
        let (program, open) = (self.program, self.open_levels());
        let Some((&level, enclosing)) = open.split_last() else { return };
        let parents = |level: LevelId| &program.levels[level].parents;
        // A hook or an edit does not show which walks are around it, so any that could be count.
        let mut outer = enclosing.to_vec();
        let mut pending = if self.cursor.headings[0].first() == Some(&"pipeline") {
            vec![]
        } else {
            parents(open[0]).clone()
        };
        let unseen = pending.clone();
        while let Some(next) = pending.pop() {
            if !outer.contains(&next) {
                outer.push(next);
                pending.extend(parents(next));
            }
        }
        let fits_between = |new: LevelId| {
            let is_above = |inner: &LevelId| parents(*inner).contains(&new);
            let is_below = |around: &LevelId| parents(new).contains(around);
            (open.iter().chain(&outer).any(is_above) || unseen.contains(&new))
                && outer.iter().any(is_below)
                && !open.contains(&new)
        };
        match *statement {
            [] => self.steps_of(level),
            ["barrier"] => self.levels(|candidate| outer.contains(&candidate)),
            ["enter"] => self.levels(fits_between),
            ["parallel"] => self.levels(|candidate| parents(candidate).contains(&level)),
            ["parallel", name, "(", ..] | [name, "(", ..] if !statement.contains(&")") => {
                self.arguments(name, statement)
            }
            _ => {}
        }
    }

    fn steps_of(&mut self, level: LevelId) {
        let (program, headings) = (self.program, &self.cursor.headings);
        // A hook or a pipeline cannot use itself.
        let is_other = |decl: &&Decl| {
            !headings.iter().any(|heading| {
                heading
                    .windows(2)
                    .any(|pair| matches!(pair[0], "hook" | "pipeline" | "override") && pair[1] == decl.name)
            })
        };
        self.offer(
            Kind::Pass,
            program.passes.iter().filter(|pass| pass.levels.contains(&level)).map(|pass| &pass.decl),
        );
        self.offer(
            Kind::Hook,
            program
                .hooks
                .iter()
                .filter(|hook| hook.level == Some(level))
                .map(|hook| &hook.decl)
                .filter(is_other),
        );
        let pipelines =
            program.pipelines.iter().filter(|pipeline| !pipeline.is_target && pipeline.level == Some(level));
        self.offer(Kind::Pipeline, pipelines.map(|pipeline| &pipeline.decl).filter(is_other));
        let adaptors =
            program.adaptors.iter().filter(|adaptor| adaptor.parent.or(adaptor.level) == Some(level));
        self.offer(Kind::Level, adaptors.map(|adaptor| &adaptor.decl));
        self.levels(|candidate| program.levels[candidate].parents.contains(&level));
        self.words(Kind::Keyword, &["if", "repeat", "parallel", "barrier", "enter", "reject", "sealed"]);
        if headings.iter().any(|heading| heading.first() == Some(&"override")) {
            self.words(Kind::Keyword, &["super"]);
        }
    }

    fn arguments(&mut self, name: &str, statement: &[&str]) {
        let program = self.program;
        let mut owners = (program.passes.iter().map(|pass| (&pass.decl, &pass.params)))
            .chain(program.adaptors.iter().map(|adaptor| (&adaptor.decl, &adaptor.params)))
            .chain(program.levels.iter().map(|level| (&level.decl, &level.params)));
        let params: &[Param] = owners.find(|(decl, _)| decl.name == name).map_or(&[], |(_, params)| params);
        if let [.., written, "="] = *statement {
            for param in params.iter().filter(|param| param.decl.name == written) {
                self.values(&param.ty);
                self.offer(
                    Kind::Option,
                    program.options.iter().filter(|option| option.ty == param.ty).map(|option| &option.decl),
                );
            }
        } else if let [.., "(" | ","] = statement {
            let is_free = |decl: &&Decl| !statement.windows(2).any(|pair| pair == [&decl.name, "="]);
            self.offer(Kind::Property, params.iter().map(|param| &param.decl).filter(is_free));
        }
    }
}

fn hook_of(kind: &CauseKind) -> Option<usize> {
    if let CauseKind::Hook(hook) = kind { Some(*hook) } else { None }
}
