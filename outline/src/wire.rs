//! An outline as one string, which generated code embeds: `rustc` spends no time on a string literal, and seconds
//! on a table of thousands of structs.
//!
//! A number is its digits and a space; a string is its length and its bytes; a list is its length and its items;
//! an enum is its variant's number and its fields. The format is private to one version of this crate.

use crate::*;
use std::collections::BTreeMap;
use std::fmt::Write;

impl Outline {
    /// The string that [`decode`](Self::decode) reads.
    pub fn encode(&self) -> String {
        let mut out = String::new();
        self.put(&mut out);
        out
    }

    /// The outline that [`encode`](Self::encode) wrote.
    pub fn decode(mut text: &str) -> Option<Self> {
        Self::take(&mut text).filter(|_| text.is_empty())
    }
}

trait Wire: Sized {
    fn put(&self, out: &mut String);
    fn take(text: &mut &str) -> Option<Self>;
}

impl Wire for u64 {
    fn put(&self, out: &mut String) {
        write!(out, "{self} ").expect("a string takes any text");
    }
    /// An outline is mostly small numbers, and each run reads one. `str::parse` would be half of that time.
    fn take(text: &mut &str) -> Option<Self> {
        let mut number: Self = 0;
        for (index, byte) in text.bytes().enumerate() {
            if byte == b' ' {
                *text = text.get(index + 1..)?;
                return Some(number);
            }
            number = number.wrapping_mul(10).wrapping_add(Self::from(byte & 0xf));
        }
        None
    }
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl Wire for $number {
            fn put(&self, out: &mut String) {
                (*self as u64).put(out);
            }
            fn take(text: &mut &str) -> Option<Self> {
                u64::take(text).map(|number| number as Self)
            }
        }
    )*};
}
numbers!(usize, u32, i64);

macro_rules! id_types {
    ($($id:ty),*) => {$(
        impl Wire for $id {
            fn put(&self, out: &mut String) {
                self.index().put(out);
            }
            fn take(text: &mut &str) -> Option<Self> {
                usize::take(text).map(Self::new)
            }
        }
    )*};
}
id_types!(
    LevelId,
    PropertyId,
    OptionId,
    PassId,
    AdaptorId,
    PredicateId,
    EnumId,
    ExprId,
    StepId,
    SiteId,
    NameId
);

impl Wire for bool {
    fn put(&self, out: &mut String) {
        usize::from(*self).put(out);
    }
    fn take(text: &mut &str) -> Option<Self> {
        Some(usize::take(text)? != 0)
    }
}

impl Wire for String {
    fn put(&self, out: &mut String) {
        self.len().put(out);
        out.push_str(self);
    }
    fn take(text: &mut &str) -> Option<Self> {
        let length = usize::take(text)?;
        let (string, rest) = text.split_at_checked(length)?;
        *text = rest;
        Some(string.to_owned())
    }
}

impl<T: Wire> Wire for Vec<T> {
    fn put(&self, out: &mut String) {
        self.len().put(out);
        self.iter().for_each(|item| item.put(out));
    }
    fn take(text: &mut &str) -> Option<Self> {
        let length = usize::take(text)?;
        let mut items = Self::with_capacity(length.min(text.len()));
        for _ in 0..length {
            items.push(T::take(text)?);
        }
        Some(items)
    }
}

impl<I: Idx, T: Wire> Wire for IndexVec<I, T> {
    fn put(&self, out: &mut String) {
        self.raw.put(out);
    }
    fn take(text: &mut &str) -> Option<Self> {
        Vec::take(text).map(Self::from_vec)
    }
}

impl<K: Wire + Ord, T: Wire> Wire for BTreeMap<K, T> {
    fn put(&self, out: &mut String) {
        self.len().put(out);
        for (key, item) in self {
            key.put(out);
            item.put(out);
        }
    }
    fn take(text: &mut &str) -> Option<Self> {
        (0..usize::take(text)?).map(|_| K::take(text).zip(T::take(text))).collect()
    }
}

impl<T: Wire> Wire for Box<T> {
    fn put(&self, out: &mut String) {
        T::put(self, out);
    }
    fn take(text: &mut &str) -> Option<Self> {
        T::take(text).map(Box::new)
    }
}

impl<T: Wire> Wire for Option<T> {
    fn put(&self, out: &mut String) {
        self.is_some().put(out);
        self.iter().for_each(|item| item.put(out));
    }
    fn take(text: &mut &str) -> Option<Self> {
        if bool::take(text)? { T::take(text).map(Some) } else { Some(None) }
    }
}

macro_rules! structs {
    ($($name:ident { $($field:ident),* })*) => {$(
        impl Wire for $name {
            fn put(&self, out: &mut String) {
                $(self.$field.put(out);)*
            }
            fn take(text: &mut &str) -> Option<Self> {
                Some(Self { $($field: Wire::take(text)?),* })
            }
        }
    )*};
}

structs! {
    Outline { name, docs, root, levels, properties, options, exprs, passes, adaptors, predicates, sites, steps, body, requires, provides, links }
    Links { levels, passes, adaptors, predicates }
    LevelDecl { name, parents, params }
    OptionDecl { name, aliases, declared, docs, ty, default, fixed_at, spliced }
    PassDecl { name, qualifier, levels, params, required }
    AdaptorDecl { name, qualifier, level, parent, params, runs, required }
    PredicateDecl { name, qualifier, levels, params }
    Param { name, ty }
    Arg { value, written }
    Sites { names, all }
    Name { spellings, kind }
    Site { names, within, replaces }
    Step { kind, level, when, body, site, sealed, location }
    PassUse { pass, args, label, required, requires, forbids, provides, destroys }
    Effect { property, when }
}

macro_rules! enums {
    ($($name:ident { $($tag:literal $variant:ident $(($($item:ident),*))? $({ $($field:ident),* })?),* })*) => {$(
        impl Wire for $name {
            fn put(&self, out: &mut String) {
                match self {$(
                    Self::$variant $(($($item),*))? $({ $($field),* })? => {
                        u32::put(&$tag, out);
                        $($($item.put(out);)*)? $($($field.put(out);)*)?
                    }
                )*}
            }
            fn take(text: &mut &str) -> Option<Self> {
                match u32::take(text)? {
                    $($tag => {
                        $($(let $item = Wire::take(text)?;)*)? $($(let $field = Wire::take(text)?;)*)?
                        Some(Self::$variant $(($($item),*))? $({ $($field),* })?)
                    })*
                    _ => None,
                }
            }
        }
    )*};
}

enums! {
    OptLevel { 0 O0, 1 O1, 2 O2, 3 O3, 4 Os, 5 Oz }
    Value { 0 Bool(a), 1 Int(a), 2 Text(a), 3 Opt(a) }
    Type { 0 Bool, 1 Int, 2 String, 3 Choice(a), 4 Opt, 5 Enum { id, name, choices } }
    Runs { 0 Once, 1 AtMostOnce, 2 AtLeastOnce, 3 Any }
    NameKind { 0 Pass, 1 Label, 2 Phase }
    Test { 0 Ask(a, b), 1 Not(a), 2 And(a), 3 Or(a) }
    Comparison { 0 Equal, 1 NotEqual, 2 Less, 3 LessOrEqual, 4 Greater, 5 GreaterOrEqual }
    Expr { 0 Const(a), 1 Option(a, b), 2 Size(a), 3 Not(a), 4 And(a, b), 5 Or(a, b), 6 Compare(a, b, c), 7 If(a, b, c), 8 Let(a, b) }
    StepKind {
        0 Pass(a), 1 Walk { level, args, parallel }, 2 Adaptor { adaptor, args }, 3 Repeat(a), 4 Barrier(a),
        5 Enter { level, args, above }, 6 Reject(a), 7 When(a), 8 Then, 9 Else
    }
}
