//! A program as `.pipeline` text.

use super::program::{
    Action, Edit, Flag, Head, IMPORTED, Item, Kind, Level, Logic, Name, Number, Override, Pick, Program, Step,
};

/// What a file of random programs starts with.
pub const IMPORTS: &str = "import \"passes.pipeline\";\nimport \"other.pipeline\" as other;\n";

impl Level {
    fn name(self) -> &'static str {
        ["module", "cgscc", "function", "loop", "machine-function"][self as usize]
    }
}

impl Logic<String> {
    fn text(&self) -> String {
        match self {
            Self::Leaf(text) => text.clone(),
            Self::Not(a) => format!("!({})", a.text()),
            Self::And(a, b) => format!("({} && {})", a.text(), b.text()),
            Self::Or(a, b) => format!("({} || {})", a.text(), b.text()),
        }
    }
}

impl Flag {
    fn text(&self) -> String {
        match self {
            Self::OtherX => "other::x".to_owned(),
            Self::Greedy => "mode == greedy".to_owned(),
            Self::OptAtLeast(level) => format!("opt >= O{level}"),
            Self::NBelow(bound) => format!("n < {bound}"),
            name => format!("{name:?}").to_lowercase(),
        }
    }
}

impl Number {
    fn text(self) -> String {
        if let Self::Literal(value) = self { value.to_string() } else { format!("{self:?}").to_lowercase() }
    }
}

/// Nothing for an empty list.
fn list(start: &str, parts: impl Iterator<Item = String>, end: &str) -> String {
    let parts: Vec<_> = parts.collect();
    if parts.is_empty() { String::new() } else { format!("{start}{}{end}", parts.join(", ")) }
}

impl Program {
    pub fn name(&self, name: Name) -> String {
        match name {
            Name::Pass('A') => "other::a".to_owned(),
            Name::Pass(name) => name.to_string(),
            Name::Item(item @ ..IMPORTED) => ["stock", "other::stock"][item].to_owned(),
            Name::Item(item) => {
                let letter = match self.items[item].kind {
                    Kind::Hook => 'h',
                    Kind::Pipeline => 'p',
                    Kind::Target { .. } => 't',
                    Kind::Extension { .. } => 'x',
                };
                format!("{letter}{item}s{}", self.seed)
            }
            Name::Adaptor(adaptor) => ["twice", "only-f1", "framed"][adaptor as usize].to_owned(),
            Name::Label(label) => format!("label{label}"),
        }
    }

    pub fn text(&self) -> String {
        self.items.iter().enumerate().skip(IMPORTED).map(|(index, item)| self.item(index, item)).collect()
    }

    fn item(&self, index: usize, item: &Item) -> String {
        let name = |item| self.name(Name::Item(item));
        let head = match item.kind {
            Kind::Target { parent } => {
                let with = list(" with ", item.with.iter().copied().map(name), "");
                format!("target {} extends {}{with}", name(index), name(parent))
            }
            Kind::Extension { parent } => format!("extension {} for {}", name(index), name(parent)),
            Kind::Hook | Kind::Pipeline => {
                let keyword = if item.kind == Kind::Hook { "hook" } else { "pipeline" };
                let levels = item.levels.iter().map(|level| level.name()).collect::<Vec<_>>().join(" | ");
                let body = self.block(&item.body);
                return format!(
                    "{keyword} {}(k: int = 2, late: bool = false): {levels} {body}\n",
                    name(index)
                );
            }
        };
        let overrides = item.overrides.iter().map(|Override { hook, without, body }| {
            let without = list(" without ", without.iter().map(|&pass| self.name(Name::Pass(pass))), "");
            format!("override {}{without} {}", name(*hook), self.block(body))
        });
        let lines = item.edits.iter().map(|edit| self.edit(edit)).chain(overrides);
        let lines = lines.chain(item.set_x.map(|x| format!("set x = {x};")));
        let lines = lines.chain(item.default_x.map(|x| format!("default x = {x};")));
        format!("{head} {{\n{}}}\n", lines.map(|line| format!("    {line}\n")).collect::<String>())
    }

    fn block(&self, steps: &[Step]) -> String {
        format!("{{ {}}}", steps.iter().map(|step| self.step(step) + " ").collect::<String>())
    }

    fn step(&self, step: &Step) -> String {
        let labelled =
            |label: &Option<u32>| list(" as ", label.iter().map(|&it| self.name(Name::Label(it))), "");
        match step {
            Step::Pass { name, k, required, label } => {
                let call = match name {
                    'd' => format!("d(k = {})", k.text()),
                    'm' => "m(mode = mode)".to_owned(),
                    _ => self.name(Name::Pass(*name)),
                };
                format!("{}{call}{};", if *required { "required " } else { "" }, labelled(label))
            }
            Step::Splice { item, k, late, label } => {
                let args =
                    [k.map(|k| format!("k = {}", k.text())), late.map(|it| format!("late = {}", it.text()))];
                let args = list("(", args.into_iter().flatten(), ")");
                format!("{}{args}{};", self.name(Name::Item(*item)), labelled(label))
            }
            Step::Block { head, label, body } => {
                let head = match *head {
                    Head::Walk { level, parallel: true } => format!("parallel {}", level.name()),
                    Head::Walk { level, .. } => level.name().to_owned(),
                    Head::Repeat(rounds) => format!("repeat {}", rounds.text()),
                    Head::Adaptor(adaptor) => self.name(Name::Adaptor(adaptor)),
                };
                format!("{head}{} {}", labelled(label), self.block(body))
            }
            Step::Super => "super;".to_owned(),
            Step::If(condition, a, b) => {
                format!("if {} {} else {}", condition.map(&Flag::text).text(), self.block(a), self.block(b))
            }
            Step::When(test, a, b) => {
                let test = test.map(&|digit| format!("has(digit = {})", digit.text())).text();
                format!("when {test} {} else {}", self.block(a), self.block(b))
            }
            Step::Barrier(level, body) => format!("barrier {} {}", level.name(), self.block(body)),
            Step::EnterCgscc(body) => format!("enter cgscc {}", self.block(body)),
        }
    }

    fn edit(&self, Edit { when, anchor, action }: &Edit) -> String {
        let pick = match anchor.pick {
            Pick::Bare => String::new(),
            Pick::Nth(index) => format!("[{index}]"),
            Pick::All => "[*]".to_owned(),
        };
        let within = list(" in ", anchor.within.iter().map(|&phase| self.name(phase)), "");
        let anchor = format!("{}{pick}{within}", self.name(anchor.name));
        let edit = match action {
            Action::Before(steps) => format!("insertBefore {anchor} {}", self.block(steps)),
            Action::After(steps) => format!("insertAfter {anchor} {}", self.block(steps)),
            Action::Disable => format!("disablePass {anchor};"),
            Action::Replace(steps) => format!("replacePass {anchor} {}", self.block(steps)),
        };
        when.as_ref().map_or(edit.clone(), |when| format!("if {} {{ {edit} }}", when.map(&Flag::text).text()))
    }
}
