//! What a name can be declared as.

use pipeline_outline::Idx;

use crate::source::Span;

/// What a name is declared as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sort {
    Level,
    Property,
    /// An `option` or a `let`.
    Option,
    /// The built-in `size`, which is computed from `opt` and is no option of the program.
    Size,
    Enum,
    Predicate,
    /// The name after `import … as`. Its number is the file's.
    Import,
    Pass,
    Adaptor,
    Hook,
    Pipeline,
    Target,
    Extension,
    Label,
}

pub(super) const NAMESPACES: usize = 8;

impl Sort {
    pub fn namespace(self) -> usize {
        match self {
            Self::Import => 0,
            Self::Enum => 1,
            Self::Predicate => 2,
            Self::Level => 3,
            Self::Property => 4,
            Self::Option | Self::Size => 5,
            Self::Label => 6,
            Self::Pass | Self::Adaptor | Self::Hook | Self::Pipeline | Self::Target | Self::Extension => 7,
        }
    }

    /// The sort in another namespace that can stand in the same place, so that one of them has to hide the other.
    pub fn rival(self) -> Option<Self> {
        match self {
            Self::Level => Some(Self::Adaptor),
            Self::Adaptor => Some(Self::Level),
            Self::Pass => Some(Self::Label),
            Self::Label => Some(Self::Pass),
            _ => None,
        }
    }

    pub fn is(self, wanted: Self) -> bool {
        self == wanted || (self, wanted) == (Self::Size, Self::Option)
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Level => "level",
            Self::Property => "property",
            Self::Option | Self::Size => "option",
            Self::Enum => "enum",
            Self::Predicate => "predicate",
            Self::Import => "import",
            Self::Pass => "pass",
            Self::Adaptor => "adaptor",
            Self::Hook => "hook",
            Self::Pipeline => "pipeline",
            Self::Target => "target",
            Self::Extension => "extension",
            Self::Label => "label",
        }
    }

    pub fn with_article(self) -> String {
        let article = if self.noun().starts_with(['a', 'e', 'i', 'o']) { "an" } else { "a" };
        format!("{article} {}", self.noun())
    }

    pub fn usage(self, name: &str) -> String {
        match self {
            Self::Level | Self::Adaptor => format!("{} takes a block: `{name} {{ … }}`", self.with_article()),
            Self::Property => "a property stands only after `requires`, `provides` or `destroys`".into(),
            Self::Option | Self::Size => {
                format!("an option is tested with `if {name} {{ … }}`, or given as an argument")
            }
            Self::Enum => format!("an enum is the type of an option or a parameter: `NAME: {name}`"),
            Self::Predicate => format!("a predicate is asked about each unit with `when {name} {{ … }}`"),
            Self::Import => format!("name one of that file's items: `{name}::NAME`"),
            Self::Pass => {
                format!("a pass runs as `{name};`, and a target changes it with `replacePass {name} {{ … }}`")
            }
            Self::Hook => {
                format!("a hook is used as `{name};`, and a target fills it with `override {name} {{ … }}`")
            }
            Self::Pipeline | Self::Target => {
                let edit = format!("`replacePass {name} {{ … }}`");
                format!(
                    "{} is used as `{name};`, extended by a target, or changed with {edit}",
                    self.with_article()
                )
            }
            Self::Extension => {
                format!("an extension is applied with `target NAME extends PARENT with {name};`")
            }
            Self::Label => "a label stands only as an anchor".into(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Symbol {
    pub sort: Sort,
    /// Its number among those of its sort.
    pub number: usize,
    /// `None` for a built-in.
    pub span: Option<Span>,
}

impl Symbol {
    pub fn id<Id: Idx>(self) -> Id {
        Id::from_usize(self.number)
    }
}

/// Why a name was not found. It has been reported, unless it follows from another error.
pub(super) enum Miss {
    /// It is likely a misspelling of this.
    Near(Symbol),
    /// It may be declared in text that could not be read, or is of the wrong sort.
    Obscure,
    Unknown,
}
