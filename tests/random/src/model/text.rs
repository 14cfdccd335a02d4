//! A program as `.pipeline` text.

use super::{Action, Condition, Edit, Level, Pick, Program, Step};

impl Level {
    fn name(self) -> &'static str {
        ["module", "cgscc", "function", "loop", "machine-function"][self as usize]
    }
}

impl Condition {
    fn text(&self) -> String {
        match self {
            Self::X => "x".to_owned(),
            Self::Y => "y".to_owned(),
            Self::OptAtLeast(level) => format!("opt >= O{level}"),
            Self::NBelow(bound) => format!("n < {bound}"),
            Self::Not(a) => format!("!({})", a.text()),
            Self::And(a, b) => format!("({} && {})", a.text(), b.text()),
            Self::Or(a, b) => format!("({} || {})", a.text(), b.text()),
        }
    }
}

impl Program {
    pub fn name(&self, target: usize) -> String {
        format!("p{}t{target}", self.seed)
    }

    pub fn text(&self) -> String {
        let mut text = String::new();
        for (hook, (level, body)) in self.hooks.iter().enumerate() {
            text += &format!("hook {}: {} {}\n", self.hook(hook), level.name(), self.block(body));
        }
        text += &format!("pipeline {}: module {}\n", self.name(0), self.block(&self.body));
        for (index, target) in self.targets.iter().enumerate() {
            text += &format!("target {} extends {} {{\n", self.name(index + 1), self.name(index));
            text.extend(target.edits.iter().map(|edit| format!("    {}\n", self.edit(edit))));
            text.extend(
                target
                    .overrides
                    .iter()
                    .map(|(hook, body)| format!("    override {} {}\n", self.hook(*hook), self.block(body))),
            );
            text.extend(target.default_x.map(|x| format!("    default x = {x};\n")));
            text += "}\n";
        }
        text
    }

    fn hook(&self, hook: usize) -> String {
        format!("p{}h{hook}", self.seed)
    }

    fn block(&self, steps: &[Step]) -> String {
        let step = |step: &Step| match step {
            Step::Pass('d') => "d(k = n); ".to_owned(),
            Step::Pass(name) => format!("{name}; "),
            Step::Hook(hook) => format!("{}; ", self.hook(*hook)),
            Step::Super => "super; ".to_owned(),
            Step::Walk { level, parallel, body } => {
                format!("{}{} {} ", if *parallel { "parallel " } else { "" }, level.name(), self.block(body))
            }
            Step::If(condition, then, otherwise) => {
                format!("if {} {} else {} ", condition.text(), self.block(then), self.block(otherwise))
            }
            Step::Repeat(rounds, body) => format!("repeat {rounds} {} ", self.block(body)),
            Step::Twice(body) => format!("twice {} ", self.block(body)),
            Step::Barrier(level, body) => format!("barrier {} {} ", level.name(), self.block(body)),
            Step::EnterCgscc(body) => format!("enter cgscc {} ", self.block(body)),
            Step::Instance(_) => unreachable!("programs are written before they are expanded"),
        };
        format!("{{ {}}}", steps.iter().map(step).collect::<String>())
    }

    fn edit(&self, Edit { when, anchor, action }: &Edit) -> String {
        let pick = match anchor.pick {
            Pick::Bare => String::new(),
            Pick::Nth(index) => format!("[{index}]"),
            Pick::All => "[*]".to_owned(),
        };
        let anchor = format!(
            "{}{pick}{}",
            anchor.pass,
            anchor.hook.map(|hook| format!(" in {}", self.hook(hook))).unwrap_or_default()
        );
        let edit = match action {
            Action::Before(steps) => format!("insertBefore {anchor} {}", self.block(steps)),
            Action::After(steps) => format!("insertAfter {anchor} {}", self.block(steps)),
            Action::Disable => format!("disablePass {anchor};"),
            Action::Replace(steps) => format!("replacePass {anchor} {}", self.block(steps)),
        };
        when.as_ref().map_or(edit.clone(), |when| format!("if {} {{ {edit} }}", when.text()))
    }
}
