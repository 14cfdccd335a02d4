//! Rust bindings: an alias for each type, a route for each walk, and a table of functions for each pass, adaptor
//! and predicate.
//!
//! These are the only places that need a binding's trait bounds. That is what makes a wrong binding one `rustc` error,
//! however often it is used.

use pipeline_outline::{AdaptorId, LevelId, PassId, PredicateId, Type};
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote, quote_spanned};

use super::docs::literal_braces;
use super::errors::Wording;
use super::names::{camel, snake};
use super::paths::{respan, split_bounds, turbofish};
use super::{Choice, Emitter, Table, allow};
use crate::program::{Binding, Decl, Param};
use crate::source::Span;

/// The parts of a declaration that its table depends on.
struct Bound<'a> {
    decl: &'a Decl,
    binding: &'a Binding,
    params: &'a [Param],
    level: LevelId,
    role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Role {
    Pass,
    /// With the level of its body.
    Adaptor(LevelId),
    Predicate,
}

impl Role {
    /// The runtime's trait for such a type, and its struct for the table.
    fn names(self) -> (&'static str, Ident) {
        match self {
            Self::Pass => ("Pass", format_ident!("Table")),
            Self::Adaptor(_) => ("Adaptor", format_ident!("AdaptorTable")),
            Self::Predicate => ("Predicate", format_ident!("PredicateTable")),
        }
    }
}

impl Emitter<'_> {
    /// The type that a binding names. Public items can use it only if it `is_shared`.
    pub(super) fn alias(
        &mut self,
        decl: &Decl,
        binding: &Binding,
        suffix: &str,
        is_shared: bool,
    ) -> TokenStream {
        let path = self.path(binding);
        let key = (path.to_string(), is_shared);
        if let Some(alias) = self.bindings.aliases.get(&key) {
            return alias.clone();
        }
        let prefix = if is_shared { &self.prefix } else { "" };
        let name = self.names.unique(&format!("{prefix}{}{suffix}", camel(&decl.name)));
        let (generics, (before, path)) =
            (self.generics.used_by(&binding.path), self.cited(path, &decl.name, binding.span));
        let (sink, allow) =
            if is_shared { (&mut self.public, allow()) } else { (&mut self.private, quote!()) };
        sink(match self.options.is_read {
            true => quote!(#allow #before type #name #generics = #path;),
            false => quote!(#before #allow type #name #generics = #path;),
        });
        self.bindings.aliases.entry(key).or_insert(quote!(#name #generics)).clone()
    }

    pub(super) fn level(&mut self, id: LevelId) -> TokenStream {
        if let Some(alias) = self.bindings.levels.get(&id) {
            return alias.clone();
        }
        let program = &self.compilation.program;
        let is_root = program.pipelines.iter().any(|pipeline| pipeline.level == Some(id));
        let alias = self.alias(&program.levels[id].decl, &program.levels[id].binding, "Level", is_root);
        self.bindings.levels.entry(id).or_insert(alias).clone()
    }

    /// The tuple of a declaration's arguments as they are kept, and as `Configure` and walks are given them.
    pub(super) fn args(&mut self, params: &[Param]) -> (TokenStream, TokenStream) {
        let rt = self.rt.clone();
        let types = params.iter().map(|param| match &param.ty {
            Type::Bool => (quote!(bool), quote!(bool)),
            Type::Int => (quote!(i64), quote!(i64)),
            Type::Enum { id, .. } => {
                let Choice { ty, variants } = self.choice(*id);
                (quote!(#rt::Choice<#ty, #variants>), ty)
            }
            _ => (quote!(#rt::String), quote!(#rt::String)),
        });
        let (kept, owned): (Vec<_>, Vec<_>) = types.unzip();
        (quote!((#(#kept,)*)), quote!((#(#owned,)*)))
    }

    /// The type that leads from one level to another. `at` is what needs it.
    pub(super) fn route(&mut self, parent: LevelId, child: LevelId, parallel: bool, at: Span) -> Ident {
        if let Some(route) = self.bindings.routes.get(&(parent, child, parallel)) {
            return route.clone();
        }
        let levels = &self.compilation.program.levels;
        let (from, to) = (&levels[parent].decl.name, &levels[child].decl.name);
        let kind = if parallel { "Parallel" } else { "" };
        let name = self.names.unique(&format!("{kind}{}In{}", camel(to), camel(from)));
        let (from, to) = (literal_braces(from), literal_braces(to));
        let needed = if levels[child].params.is_empty() { "Walk<{P}>" } else { "Walk<{P}, {Args}>" };
        let (problem, other) = match parallel {
            true => {
                (format!("the `{to}` units of a `{from}` cannot be visited in parallel"), "remove `parallel`")
            }
            false => (format!("there is no walk from `{from}` to `{to}`"), "correct what the level is `in`"),
        };
        let wording = Wording {
            message: &format!("{problem}: `{{Self}}` does not implement `{kind}{needed}`"),
            label: "this walk is missing",
            note: &format!("implement it, or {other}"),
        };
        let (outer, inner, (kept, owned)) =
            (self.level(parent), self.level(child), self.args(&levels[child].params));
        let check = self.located(&format!("{kind}Walk"), quote!(#outer, #owned), at, wording);
        let (route, walker) = (format_ident!("{kind}Route"), format_ident!("{kind}Walker"));
        let (rt, generics, subject) =
            (&self.rt, self.generics.declared(None), respan(inner.clone(), (self.options.span)(at)));
        (self.private)(quote! {
            struct #name;
            impl #generics #rt::#route<#outer, #inner, #kept> for #name {
                #[inline(always)]
                fn walk(parent: #rt::Unit<'_, #outer>, walker: &mut #rt::#walker<'_, #outer, #inner, #owned>) -> #rt::WalkResult<#outer> {
                    <#subject as #check>::visit(parent, walker)
                }
            }
        });
        self.bindings.routes.entry((parent, child, parallel)).or_insert(name).clone()
    }

    pub(super) fn pass(&mut self, id: PassId, level: LevelId) -> Table {
        let pass = &self.compilation.program.passes[id];
        let (decl, binding, params) = (&pass.decl, &pass.binding, &pass.params);
        self.table(&Bound { decl, binding, params, level, role: Role::Pass })
    }

    /// An expression that builds the pass for `site`, in a box. Where no manager needs its table, a type gets none.
    pub(super) fn boxed_pass(&mut self, id: PassId, level: LevelId) -> TokenStream {
        let pass = &self.compilation.program.passes[id];
        if pass.binding.is_fn || !self.options.items.are_boxed() {
            let table = self.pass(id, level).table;
            return quote!(#table.boxed(site));
        }
        let (decl, binding, params) = (&pass.decl, &pass.binding, &pass.params);
        let (kept, owned) = self.args(params);
        let key = format!("{} {kept} {level:?}", self.path(binding));
        if let Some(boxing) = self.bindings.boxings.get(&key) {
            return boxing.clone();
        }
        let (bound, levels) = (Bound { decl, binding, params, level, role: Role::Pass }, [self.level(level)]);
        let (_, checked, make) = self.instance(&bound, "BoxedPass", &levels, (&kept, &owned));
        self.bindings.boxings.entry(key).or_insert(quote!(#checked::boxed(#make, site))).clone()
    }

    pub(super) fn adaptor(&mut self, id: AdaptorId, level: LevelId) -> Table {
        let adaptor = &self.compilation.program.adaptors[id];
        let (decl, binding, params) = (&adaptor.decl, &adaptor.binding, &adaptor.params);
        self.table(&Bound {
            decl,
            binding,
            params,
            level,
            role: Role::Adaptor(adaptor.level.unwrap_or(level)),
        })
    }

    pub(super) fn predicate(&mut self, id: PredicateId, level: LevelId) -> Table {
        let predicate = &self.compilation.program.predicates[id];
        let (decl, binding, params) = (&predicate.decl, &predicate.binding, &predicate.params);
        self.table(&Bound { decl, binding, params, level, role: Role::Predicate })
    }

    fn table(&mut self, bound: &Bound<'_>) -> Table {
        let (path, (kept, owned)) = (self.path(bound.binding), self.args(bound.params));
        let key = format!("{path} {} {kept} {:?} {:?}", bound.binding.is_fn, bound.level, bound.role);
        if let Some(table) = self.bindings.tables.get(&key) {
            return table.clone();
        }
        let mut levels = vec![self.level(bound.level)];
        if let Role::Adaptor(inner) = bound.role {
            levels.push(self.level(inner));
        }
        let (ty, value) = match bound.binding.is_fn {
            true => (kept, self.function(bound, path, &levels)),
            false => {
                let (ty, checked, make) =
                    self.instance(bound, bound.role.names().0, &levels, (&kept, &owned));
                (ty, quote!(#checked::table(#make)))
            }
        };
        let name = self.names.unique(&format!("{}_table", snake(&bound.decl.name)));
        let (rt, table, generics) = (&self.rt, bound.role.names().1, self.generics.declared(None));
        (self.private)(
            quote!(#[inline(always)] fn #name #generics() -> #rt::#table<#(#levels,)* #ty> { #value }),
        );
        let types = self.generics.turbofish();
        self.bindings.tables.entry(key).or_insert(Table { ty, table: quote!(#name #types()) }).clone()
    }

    /// For a binding that names a type: that type, the same as one that passed the check `kind`, and its constructor.
    fn instance(
        &mut self,
        bound: &Bound<'_>,
        kind: &str,
        levels: &[TokenStream],
        (kept, owned): (&TokenStream, &TokenStream),
    ) -> (TokenStream, TokenStream, TokenStream) {
        let (ty, what, at) =
            (self.alias(bound.decl, bound.binding, "Binding", false), self.what(bound), bound.binding.span);
        let needed = bound.role.names().0;
        let wording = Wording {
            message: &format!("{what} is declared here, but `{{Self}}` is not one"),
            label: &format!("not {what}"),
            note: &format!("implement `{needed}` for it at that level, or correct the declaration"),
        };
        let is_one = self.located(kind, quote!(#(#levels),*), at, wording);
        let wording = Wording {
            message: "a pipeline cannot build `{Self}` from the arguments `{Args}`",
            label: "no constructor for the declared parameters",
            note: "implement `Configure<{I}, {Args}>` for it; with no parameters, `Default` is enough",
        };
        let (rt, level) = (self.rt.clone(), &levels[0]);
        let buildable = self.located("Buildable", quote!(#rt::IrOf<#level>, #owned, _), at, wording);
        let subject = respan(ty.clone(), (self.options.span)(at));
        let make = quote_spanned!((self.options.span)(at)=> #buildable::maker(#rt::Make::<#ty, #level, #kept>::WAY, ::core::marker::PhantomData::<#subject>));
        (ty, quote!(<#subject as #is_one>), make)
    }

    /// The call that makes the table for a function, whose instance is its arguments.
    fn function(&mut self, bound: &Bound<'_>, path: TokenStream, levels: &[TokenStream]) -> TokenStream {
        let (rt, [args, unit, cx, body], level) = (self.rt.clone(), self.locals.clone(), &levels[0]);
        let (at, what, name) = (bound.binding.span, self.what(bound), literal_braces(&bound.decl.name));
        let (holes, given): (Vec<_>, Vec<_>) = bound
            .params
            .iter()
            .enumerate()
            .map(|(index, param)| (quote!(_), self.lend(bound, param, index)))
            .unzip();
        let (mut seen, mut error, mut params) =
            (quote!(#unit), quote!(#rt::Error<#level>), quote!(#args, #unit, #cx));
        let (takes, returns) = match bound.role {
            Role::Pass => (
                "that level's unit, perhaps `&mut Context`,",
                "a pass returns `()`, `bool`, `Preserved` or the IR that it took by value, and fails with `{E}`",
            ),
            Role::Predicate => {
                seen = quote!(#rt::Seen(#unit));
                (
                    "that level's unit behind `&`, perhaps `&mut Context`,",
                    "a predicate returns `bool`, and fails with `{E}`",
                )
            }
            Role::Adaptor(_) => {
                seen = quote!(#rt::Adapting(#unit, #body));
                (error, params) = (quote!(#rt::RunError<#error>), quote!(#params, #body));
                (
                    "the unit, `&mut Context`, the body as `&mut dyn Pass`,",
                    "an adaptor returns a `PassResult`",
                )
            }
        };
        let written = literal_braces(&bound.binding.path);
        let wording = Wording {
            message: &format!("`{name}` is declared as {what}, but `{written}` is not one"),
            label: &format!("not {what}"),
            note: &format!("it must take {takes} and then the declared parameters ({})", bound.params.len()),
        };
        let (call, line) = self.check("Call", at, wording);
        let wording = Wording {
            message: "the function that is bound here returns `{Self}`, but must return a type such as `{Wanted}` \
                      or `Result<{Wanted}, {E}>`",
            label: "wrong return type",
            note: returns,
        };
        let yields = self.located("Yields", quote!(_, #error, _, _), at, wording);
        let (before, path) = self.cited(turbofish(path), &bound.decl.name, at);
        // `rustc` checks closures last, when it has inferred the function's own types. So it is these that are blamed.
        let call = quote_spanned! {(self.options.span)(at)=>
            #before let mut function = #path;
            #rt::Ok(#call::apply(#rt::At::<#line, (#(#holes,)*)>(#rt::PhantomData), &mut function, #seen, #cx, |wants, result| #yields::convert(wants, result), |types| (#(#given,)*))?)
        };
        let table = bound.role.names().1;
        quote!(#rt::#table::<#(#levels,)* _>::of_function(|#params| { #call }))
    }

    /// One argument, as a function takes it.
    fn lend(&mut self, bound: &Bound<'_>, param: &Param, index: usize) -> TokenStream {
        let rust = match &param.ty {
            Type::Bool => "`bool`".to_owned(),
            Type::Int => "`i64`".to_owned(),
            Type::Enum { id, .. } => {
                format!("`{}`", literal_braces(&self.compilation.program.enums[*id].binding.path))
            }
            _ => "`&str`".to_owned(),
        };
        let (name, function) = (literal_braces(&param.decl.name), literal_braces(&bound.binding.path));
        let wording = Wording {
            message: &format!(
                "`{function}` takes the parameter `{name}` as `{{Taken}}`, but must take it as {rust}"
            ),
            label: "wrong parameter type",
            note: &format!("it is declared as `{}`", literal_braces(&param.ty.to_string())),
        };
        let check = self.located("Lend", quote!(_), param.decl.span, wording);
        let (args, index) = (&self.locals[0], Literal::usize_unsuffixed(index));
        quote_spanned!((self.options.span)(bound.binding.span)=> #check::lend(types.#index, &(#args.#index)))
    }

    /// What a binding must be, for messages.
    fn what(&self, bound: &Bound<'_>) -> String {
        let name = |level: LevelId| literal_braces(&self.compilation.program.levels[level].decl.name);
        match bound.role {
            Role::Pass => format!("a `{}` pass", name(bound.level)),
            Role::Adaptor(inner) => format!("an adaptor from `{}` to `{}`", name(bound.level), name(inner)),
            Role::Predicate => format!("a `{}` predicate", name(bound.level)),
        }
    }

    /// A binding as the caller's scope must spell it.
    fn path(&self, binding: &Binding) -> TokenStream {
        let global: Vec<&str> = self.generics.types.iter().map(String::as_str).collect();
        let tokens = self.options.spell(self.compilation, binding, &split_bounds(&binding.path).0, &global);
        tokens.filter(|_| self.options.is_rust(self.compilation, binding)).unwrap_or_else(|| {
            let location = self.compilation.sources.location(binding.span);
            let message = format!("{location}: `{}` is not a Rust path; write one after `=`", binding.path);
            quote_spanned!((self.options.span)(binding.span)=> ::core::compile_error!(#message))
        })
    }
}
