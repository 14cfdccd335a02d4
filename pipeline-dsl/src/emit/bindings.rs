//! Rust bindings: an alias for each level, and a table of functions for each pass and adaptor.
//!
//! A table is the one place that needs a binding's trait bounds, and it asks through a generated trait. That is
//! what makes a wrong binding one `rustc` error, headed by the `.pipeline` line.

use pipeline_outline::{AdaptorId, LevelId, PassId, Type};
use proc_macro2::{Group, Ident, Literal, Span as RustSpan, TokenStream, TokenTree};
use quote::{quote, quote_spanned};

use super::docs::literal_braces;
use super::names::{camel, snake};
use super::{Emitter, Table};
use crate::program::{Binding, Decl, Param};
use crate::rust::is_rust_keyword;

/// What a library's binding may name without meaning the library's own item.
const EVERYWHERE: &[&str] = &[
    "std", "core", "alloc", "bool", "char", "str", "u8", "u16", "u32", "u64", "u128", "usize", "i8", "i16",
    "i32", "i64", "i128", "isize", "f32", "f64", "true", "false", "Box", "String", "Vec",
];

/// The parts of a declaration that its table depends on.
struct Bound<'a> {
    decl: &'a Decl,
    binding: &'a Binding,
    params: &'a [Param],
    level: LevelId,
    /// For an adaptor, the level of its body.
    inner: Option<LevelId>,
}

impl Emitter<'_> {
    /// The type of a level, inside the `const _` block.
    pub(super) fn level(&mut self, id: LevelId) -> TokenStream {
        if let Some(alias) = self.bindings.levels.get(&id) {
            return alias.clone();
        }
        let level = &self.compilation.program.levels[id];
        let alias = self.names.unique(&format!("{}Level", camel(&level.decl.name)));
        let (ir, ty, doc) = (&self.ir, self.path(&level.binding), self.cite(&level.decl));
        (self.private)(quote!(#doc type #alias #ir = #ty;));
        self.bindings.levels.entry(id).or_insert(quote!(#alias #ir)).clone()
    }

    /// The tuple of a declaration's parameters.
    pub(super) fn args(&self, params: &[Param]) -> TokenStream {
        let rt = &self.rt;
        let types = params.iter().map(|param| match param.ty {
            Type::Bool => quote!(bool),
            Type::Int => quote!(i64),
            _ => quote!(#rt::String),
        });
        quote!((#(#types,)*))
    }

    pub(super) fn pass(&mut self, index: PassId, level: LevelId) -> Table {
        let pass = &self.compilation.program.passes[index];
        self.table(&Bound {
            decl: &pass.decl,
            binding: &pass.binding,
            params: &pass.params,
            level,
            inner: None,
        })
    }

    pub(super) fn adaptor(&mut self, index: AdaptorId, level: LevelId) -> Table {
        let adaptor = &self.compilation.program.adaptors[index];
        let inner = adaptor.level.or(Some(level));
        self.table(&Bound {
            decl: &adaptor.decl,
            binding: &adaptor.binding,
            params: &adaptor.params,
            level,
            inner,
        })
    }

    fn table(&mut self, bound: &Bound<'_>) -> Table {
        let path = self.path(bound.binding);
        let key = (
            path.to_string(),
            format!("{} {}", bound.binding.is_fn, self.args(bound.params)),
            bound.level,
            bound.inner,
        );
        if let Some(table) = self.bindings.tables.get(&key) {
            return table.clone();
        }
        let level = self.level(bound.level);
        let inner = bound.inner.map(|inner| self.level(inner));
        let (ty, value) = if bound.binding.is_fn {
            self.function(bound, &path, &level, inner.as_ref())
        } else {
            self.instance(bound, &path, &level, inner.as_ref())
        };
        let table_type = self.table_type(&level, inner.as_ref(), &ty);
        let name = self.names.unique(&format!("{}_table", snake(&bound.decl.name)));
        let (doc, ir) = (self.cite(bound.decl), &self.ir);
        (self.private)(quote!(#doc #[inline(always)] fn #name #ir() -> #table_type { #value }));
        let table = quote!(#name());
        self.bindings.tables.entry(key).or_insert(Table { ty, table }).clone()
    }

    /// The IR's lifetime as the first of several generic parameters, if any binding names it.
    fn ir_param(&self) -> TokenStream {
        if self.ir.is_empty() { quote!() } else { quote!('ir,) }
    }

    fn table_type(&self, level: &TokenStream, inner: Option<&TokenStream>, ty: &TokenStream) -> TokenStream {
        let rt = &self.rt;
        match inner {
            Some(inner) => quote!(#rt::AdaptorTable<#level, #inner, #ty>),
            None => quote!(#rt::Table<#level, #ty>),
        }
    }

    /// The instance type and the call that makes the table, for a binding that names a type.
    fn instance(
        &mut self,
        bound: &Bound<'_>,
        path: &TokenStream,
        level: &TokenStream,
        inner: Option<&TokenStream>,
    ) -> (TokenStream, TokenStream) {
        let span = (self.options.span)(bound.binding.span);
        let mut alias = self.names.unique(&format!("{}Binding", camel(&bound.decl.name)));
        let check = self.type_check(bound, level, inner);
        let (rt, ir, args) = (&self.rt, &self.ir, self.args(bound.params));
        (self.private)(quote!(type #alias #ir = #path;));
        let ty = quote!(#alias #ir);
        alias.set_span(span);
        let declared = bound.decl.span;
        let line = Literal::usize_unsuffixed(self.compilation.sources[declared.file].line(declared.start));
        let life = self.ir_param();
        let make = respan(quote!(#rt::Make::<#alias #ir, #level, #args>::make), span);
        (ty, quote!(<#alias #ir as #check<#life #line>>::table(#make)))
    }

    /// The trait that gives a type's table. Types share it, and the line is its parameter: a trait for each would
    /// be a quarter of the time that `rustc` takes to check a pipeline.
    fn type_check(&mut self, bound: &Bound<'_>, level: &TokenStream, inner: Option<&TokenStream>) -> Ident {
        let key = (bound.decl.span.file, bound.level, bound.inner);
        if let Some(check) = self.bindings.type_checks.get(&key) {
            return check.clone();
        }
        let (rt, file) = (&self.rt, literal_braces(&self.compilation.sources[key.0].name));
        let (kind, how, needed, constructor) = match inner {
            Some(inner) => (
                "Adaptor",
                "implement `Adaptor` for it",
                quote!(Adaptor<#level, #inner>),
                quote!(AdaptorTable),
            ),
            None => ("Pass", "implement `Pass` for it at that level", quote!(Pass<#level>), quote!(Table)),
        };
        let what = self.what(bound);
        let message =
            format!("{file}:{{LINE}}: {} is declared here, but `{{Self}}` is not one", literal_braces(&what));
        let diagnostic = diagnostic(&message, &what, how);
        let level_name = &self.compilation.program.levels[bound.level].decl.name;
        let check = self.names.unique(&format!("Is{}{kind}", camel(level_name)));
        let table_type = self.table_type(level, inner, &quote!(Self));
        let signature = quote!(fn table(make: #rt::MakeFn<#level, Self>) -> #table_type);
        let life = self.ir_param();
        (self.private)(quote! {
            #diagnostic
            trait #check<#life const LINE: usize>: ::core::marker::Sized { #signature; }
            #[diagnostic::do_not_recommend]
            impl<#life T: #rt::#needed, const LINE: usize> #check<#life LINE> for T {
                #[inline(always)]
                #signature { #rt::#constructor::of_type(make) }
            }
        });
        self.bindings.type_checks.entry(key).or_insert(check).clone()
    }

    /// The same for a function, whose instance is its arguments.
    fn function(
        &mut self,
        bound: &Bound<'_>,
        path: &TokenStream,
        level: &TokenStream,
        inner: Option<&TokenStream>,
    ) -> (TokenStream, TokenStream) {
        let how = match (inner, bound.params) {
            (Some(_), _) => {
                "it must take the unit, `&mut Context`, the body as `&mut dyn Pass` and the arguments, and return a `PassResult`"
            }
            (None, []) => "it must take that level's unit, and may take `&mut Context` next",
            (None, _) => {
                "it must take that level's unit, `&mut Context`, and the parameters as `bool`, `i64` and `&str`"
            }
        };
        let (check, diagnostic) = self.check(bound, how);
        let (rt, args) = (&self.rt, self.args(bound.params));
        let life = self.ir_param();
        // These must not hide a function of the same name.
        let suffix = if ["args", "unit", "cx", "body"]
            .iter()
            .any(|name| bound.binding.path.trim_start_matches("r#") == *name)
        {
            "_"
        } else {
            ""
        };
        let [a, unit, cx, body] = ["args", "unit", "cx", "body"]
            .map(|name| Ident::new(&format!("{name}{suffix}"), RustSpan::call_site()));
        let (shape, body_param, body) = match inner {
            Some(inner) => (
                quote!(AdaptorFunction<#level, #inner, #args, Shape>),
                quote!(#body: &mut dyn #rt::Pass<#inner>),
                quote!(#body),
            ),
            None => (quote!(PassFn<#level, #args, Shape>), quote!(), quote!()),
        };
        let signature = quote! {
            fn apply(&mut self, #a: &#args, #unit: #rt::Unit<'_, #level>, #cx: &mut #rt::Context<'_, #level>, #body_param) -> #rt::PassResult<#level>
        };
        (self.private)(quote! {
            #diagnostic
            trait #check<#life Shape> { #signature; }
            #[diagnostic::do_not_recommend]
            impl<#life F: #rt::#shape, Shape> #check<#life Shape> for F {
                #[inline(always)]
                #signature { <F as #rt::#shape>::call(self, #a, #unit, #cx, #body) }
            }
        });
        let function = turbofish(path.clone());
        let function = quote_spanned!((self.options.span)(bound.binding.span)=> &mut #function);
        let table = if inner.is_some() { quote!(AdaptorTable) } else { quote!(Table) };
        (
            args,
            quote!(#rt::#table::of_function(|#a, #unit, #cx, #body| #check::apply(#function, #a, #unit, #cx, #body))),
        )
    }

    /// The name of a function's own trait, and the attribute that words its error.
    fn check(&mut self, bound: &Bound<'_>, how: &str) -> (Ident, TokenStream) {
        let (name, level) = (&bound.decl.name, &self.compilation.program.levels[bound.level].decl.name);
        let (what, location) = (self.what(bound), self.compilation.sources.location(bound.decl.span));
        let message =
            format!("{location}: `{name}` is declared as {what}, but `{}` is not one", bound.binding.path);
        let check = self.names.unique(&format!("{}On{}", camel(name), camel(level)));
        (check, diagnostic(&literal_braces(&message), &what, how))
    }

    /// What a binding must be, for messages.
    fn what(&self, bound: &Bound<'_>) -> String {
        let name = |level: LevelId| &self.compilation.program.levels[level].decl.name;
        match bound.inner {
            Some(inner) => format!("an adaptor from `{}` to `{}`", name(bound.level), name(inner)),
            None => format!("a `{}` pass", name(bound.level)),
        }
    }

    fn cite(&self, decl: &Decl) -> Option<TokenStream> {
        self.comment(|| {
            format!("`{}`, declared at {}.", decl.name, self.compilation.sources.location(decl.span))
        })
    }

    /// A binding as the caller's scope must spell it.
    pub(super) fn path(&self, binding: &Binding) -> TokenStream {
        let span = (self.options.span)(binding.span);
        let label = self.compilation.sources[binding.span.file].library.as_ref();
        let library = label.and_then(|label| (self.options.library)(label));
        let tokens = binding.path.parse().map(|tokens| rewrite(tokens, library.as_ref(), span));
        tokens.ok().filter(self.options.is_type).unwrap_or_else(|| {
            let location = self.compilation.sources.location(binding.span);
            let message = format!("{location}: `{}` is not a Rust path; write one after `=`", binding.path);
            quote_spanned!(span=> ::core::compile_error!(#message))
        })
    }
}

/// Words the error for a binding that is not `what` it is declared as. `message` may have placeholders.
fn diagnostic(message: &str, what: &str, how: &str) -> TokenStream {
    let (label, note) =
        (literal_braces(&format!("not {what}")), format!("{how}, or correct the declaration"));
    quote!(#[diagnostic::on_unimplemented(message = #message, label = #label, note = #note)])
}

/// Makes keywords raw, and starts a library's paths at that library's root.
fn rewrite(tokens: TokenStream, library: Option<&TokenStream>, span: RustSpan) -> TokenStream {
    let mut out = TokenStream::new();
    let mut continues = false;
    let mut tokens = tokens.into_iter().peekable();
    while let Some(token) = tokens.next() {
        let is_lifetime = matches!(&token, TokenTree::Punct(punct) if punct.as_char() == '\'');
        let is_colon = matches!(&token, TokenTree::Punct(punct) if punct.as_char() == ':');
        match token {
            TokenTree::Group(group) => out.extend([TokenTree::from(Group::new(
                group.delimiter(),
                rewrite(group.stream(), library, span),
            ))]),
            TokenTree::Ident(ident) => {
                let word = ident.to_string();
                let has_operand = !matches!(tokens.peek(), None | Some(TokenTree::Punct(_)));
                let is_syntax = matches!(word.as_str(), "as" | "dyn" | "mut") && !continues && has_operand;
                let is_literal = matches!(word.as_str(), "true" | "false") && !out.is_empty() && !continues;
                let ident = if is_rust_keyword(&word) && !is_syntax && !is_literal {
                    Ident::new_raw(&word, span)
                } else {
                    ident
                };
                out.extend(
                    match library.filter(|_| !continues && !is_syntax && !EVERYWHERE.contains(&word.as_str()))
                    {
                        Some(library) if word == "crate" || word == "self" => library.clone(),
                        Some(library) => quote!(#library::#ident),
                        None => quote!(#ident),
                    },
                );
            }
            other => out.extend(std::iter::once(other).chain(is_lifetime.then(|| tokens.next()).flatten())),
        }
        continues = is_colon;
    }
    respan(out, span)
}

/// Makes `rustc` point at a place for these tokens.
fn respan(tokens: TokenStream, span: RustSpan) -> TokenStream {
    let moved = |mut token: TokenTree| {
        token.set_span(span);
        token
    };
    tokens.into_iter().map(moved).collect()
}

/// `f<T>` as an expression: `f::<T>`.
fn turbofish(path: TokenStream) -> TokenStream {
    let mut out = TokenStream::new();
    let (mut depth, mut after_name) = (0, false);
    for token in path {
        match &token {
            TokenTree::Punct(punct) if punct.as_char() == '<' => {
                out.extend((depth == 0 && after_name).then(|| quote!(::)));
                depth += 1;
            }
            TokenTree::Punct(punct) if punct.as_char() == '>' => depth -= 1,
            _ => {}
        }
        after_name = matches!(token, TokenTree::Ident(_));
        out.extend([token]);
    }
    out
}
