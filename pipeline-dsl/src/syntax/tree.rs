//! The lossless tree: the `gap` and `text` of its leaves, in order, are the file.

use pest::Parser;
use pest::error::{ErrorVariant, InputLocation};
use pest::iterators::Pair;

use super::grammar::{Grammar, Rule};
use crate::source::{FileId, Span};

/// What a rule of the grammar matched. Only the whole file starts or ends with a comment.
#[derive(Debug)]
pub struct Node<'a> {
    /// The rule.
    pub rule: Rule,
    /// Where it is.
    pub span: Span,
    /// What is there. It is empty for a missing `;` or `}`, and for the end of the file.
    pub text: &'a str,
    /// The white space before it.
    pub gap: &'a str,
    /// Its parts and the comments between them. A token or a comment has none.
    pub children: Box<[Node<'a>]>,
}

impl<'a> Node<'a> {
    pub(super) fn read(file: FileId, text: &'a str) -> Self {
        let (mut builder, mut root) = (Builder { file, text, end: 0 }, Vec::new());
        let pairs = Grammar::parse(Rule::file, text).expect("the grammar matches any text");
        pairs.for_each(|pair| builder.add(pair, &mut root));
        root.remove(0)
    }

    /// Whether it is a comment, or a stray character that is skipped like one.
    pub fn is_comment(&self) -> bool {
        self.rule == Rule::trivia
    }

    /// Whether it is a token that is a name, a keyword, a number or a string.
    pub fn is_word(&self) -> bool {
        let is_word = |c: char| c.is_alphanumeric() || c == '_' || c == '"';
        self.rule == Rule::int || self.children.is_empty() && self.text.starts_with(is_word)
    }

    /// Whether it is `{ … }`, of any kind.
    pub fn is_braced(&self) -> bool {
        self.rule != Rule::file && self.children.first().is_some_and(|first| first.rule == Rule::open_brace)
    }

    /// Whether it is the first thing on a line other than the file's first.
    pub fn starts_line(&self) -> bool {
        self.gap.contains('\n')
    }

    /// Its children, without comments.
    pub fn parts(&self) -> impl DoubleEndedIterator<Item = &Self> {
        self.children.iter().filter(|child| !child.is_comment())
    }

    /// Its children of one rule.
    pub fn all(&self, rule: Rule) -> impl Iterator<Item = &Self> {
        self.children.iter().filter(move |child| child.rule == rule)
    }

    /// Its first child of a rule.
    pub fn child(&self, rule: Rule) -> Option<&Self> {
        self.all(rule).next()
    }

    /// Itself and all that is in it, in the order in which they start.
    pub fn descendants(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![std::slice::from_ref(self).iter()];
        std::iter::from_fn(move || {
            while pending.pop_if(|siblings| siblings.len() == 0).is_some() {}
            let node = pending.last_mut()?.next()?;
            pending.push(node.children.iter());
            Some(node)
        })
    }

    /// The tokens and comments that are written in it.
    pub fn written(&self) -> impl Iterator<Item = &Self> {
        self.descendants().filter(|node| node.children.is_empty() && !node.text.is_empty())
    }

    /// The tokens that are written in it.
    pub fn tokens(&self) -> impl Iterator<Item = &Self> {
        self.written().filter(|node| !node.is_comment())
    }

    /// What stands at an offset: itself, then each smaller part that something typed there would be in or go on
    /// with. So a statement without its `;` or `}` reaches up to the next.
    pub fn path_to(&self, offset: usize) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), move |node| {
            let part =
                node.parts().rfind(|part| (part.span.start as usize) < offset && !part.text.is_empty())?;
            let last = std::iter::successors(Some(part), |part| part.children.last()).last()?;
            (offset < part.span.end as usize || !matches!(last.text, ";" | "}")).then_some(part)
        })
    }
}

impl Rule {
    /// If `text` does not start with this rule: the offset at which it goes wrong, and what could stand there.
    pub fn mismatch(self, text: &str) -> Option<(usize, Vec<Rule>)> {
        let error = Grammar::parse(self, text).err()?;
        let (InputLocation::Pos(offset) | InputLocation::Span((offset, _))) = error.location;
        match error.variant {
            ErrorVariant::ParsingError { positives, .. } => Some((offset, positives)),
            ErrorVariant::CustomError { .. } => Some((offset, Vec::new())),
        }
    }
}

struct Builder<'a> {
    file: FileId,
    text: &'a str,
    /// The end of the last leaf.
    end: usize,
}

impl<'a> Builder<'a> {
    fn add(&mut self, pair: Pair<'a, Rule>, siblings: &mut Vec<Node<'a>>) {
        let (rule, end, matched) = (pair.as_rule(), pair.as_span().end(), pair.as_str().trim_ascii_start());
        let mut children = Vec::new();
        if rule != Rule::trivia {
            pair.into_inner().for_each(|inner| self.add(inner, &mut children));
        }
        // pest has skipped comments in looking for what is optional or missing. They belong after the node.
        let code =
            |nodes: &[Node<'_>]| nodes.iter().rposition(|node| !node.is_comment()).map_or(0, |at| at + 1);
        let comments = children.split_off(code(&children));
        if let (Some(first), Some(last)) = (children.first(), children.last()) {
            let (span, gap) = (first.span.to(last.span), first.gap);
            siblings.push(Node {
                rule,
                span,
                text: &self.text[span.range()],
                gap,
                children: children.into(),
            });
            siblings.extend(comments);
        } else if matches!(rule, Rule::missing_semicolon | Rule::missing_brace) {
            let at = code(siblings);
            let span = Span { start: siblings[at - 1].span.end, ..siblings[at - 1].span };
            siblings.insert(at, Node { rule, span, text: "", gap: "", children: Box::default() });
        } else {
            let (start, text) = (end - matched.len(), matched.trim_ascii_end());
            let (span, gap) = (Span::new(self.file, start..start + text.len()), &self.text[self.end..start]);
            self.end = start + text.len();
            siblings.push(Node { rule, span, text, gap, children: Box::default() });
        }
    }
}
