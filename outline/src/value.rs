//! The values of options and parameters, and their types.

use std::fmt;

use crate::ids::EnumId;

/// The built-in option `opt`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum OptLevel {
    /// No optimization.
    O0,
    /// Quick optimizations.
    O1,
    /// Most optimizations.
    #[default]
    O2,
    /// Optimizations that trade compile time or size for speed.
    O3,
    /// Compares as `O2`, and makes `size` 1.
    Os,
    /// Compares as `O2`, and makes `size` 2.
    Oz,
}

impl OptLevel {
    /// Every level.
    pub const ALL: &'static [Self] = &[Self::O0, Self::O1, Self::O2, Self::O3, Self::Os, Self::Oz];

    /// The level's spelling in the language.
    pub fn name(self) -> &'static str {
        match self {
            Self::O0 => "O0",
            Self::O1 => "O1",
            Self::O2 => "O2",
            Self::O3 => "O3",
            Self::Os => "Os",
            Self::Oz => "Oz",
        }
    }

    /// The level with this spelling.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|level| level.name() == name)
    }

    /// What comparisons see: 0 to 3.
    pub fn speed(self) -> i64 {
        match self {
            Self::O0 => 0,
            Self::O1 => 1,
            Self::O2 | Self::Os | Self::Oz => 2,
            Self::O3 => 3,
        }
    }

    /// The built-in option `size`: 0 to 2.
    pub fn size(self) -> i64 {
        match self {
            Self::Os => 1,
            Self::Oz => 2,
            _ => 0,
        }
    }
}

impl fmt::Display for OptLevel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// The value of an option or a parameter.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Value {
    /// A `bool`.
    Bool(bool),
    /// An `int`.
    Int(i64),
    /// A `string`, or one alternative of `a | b | c`.
    Text(String),
    /// A value of `opt`.
    Opt(OptLevel),
}

/// Shows the value as `--set` takes it: text has no quotes.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => value.fmt(f),
            Self::Int(value) => value.fmt(f),
            Self::Text(value) => value.fmt(f),
            Self::Opt(value) => value.fmt(f),
        }
    }
}

/// The value of a decimal or `0x` integer, which may hold `_`.
pub fn parse_int(spelling: &str) -> Result<i64, std::num::ParseIntError> {
    let digits = spelling.replace('_', "");
    let (sign, digits) = digits.split_at(usize::from(digits.starts_with('-')));
    match digits.strip_prefix("0x").filter(|hex| !hex.starts_with('-')) {
        Some(hex) => i64::from_str_radix(&format!("{sign}{hex}"), 16),
        None => format!("{sign}{digits}").parse(),
    }
}

/// The type of an option or a parameter.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// `bool`.
    Bool,
    /// `int`.
    Int,
    /// `string`.
    String,
    /// `a | b | c`.
    Choice(Vec<String>),
    /// The choice that an `enum` item names.
    Enum {
        /// The item.
        id: EnumId,
        /// Its name.
        name: String,
        /// Its alternatives.
        choices: Vec<String>,
    },
    /// The type of `opt`.
    Opt,
}

impl Type {
    /// The alternatives of `a | b | c` or of an `enum`.
    pub fn choices(&self) -> Option<&[String]> {
        match self {
            Self::Choice(choices) | Self::Enum { choices, .. } => Some(choices),
            _ => None,
        }
    }

    /// Whether a type of another program is written the same.
    pub fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Enum { name: a, .. }, Self::Enum { name: b, .. }) => {
                a == b && self.choices() == other.choices()
            }
            _ => self == other,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool => f.write_str("bool"),
            Self::Int => f.write_str("int"),
            Self::String => f.write_str("string"),
            Self::Choice(names) | Self::Enum { choices: names, .. } => f.write_str(&names.join(" | ")),
            Self::Opt => f.write_str("O0 | O1 | O2 | O3 | Os | Oz"),
        }
    }
}
