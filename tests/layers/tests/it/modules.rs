//! The modules of a crate, and whose items each of them names.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use proc_macro2::{TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{Item, UseTree, Visibility};

/// The segments of a path. That of a module starts below the crate's root.
pub type Name = Vec<String>;

#[derive(Default)]
struct Module {
    /// The module whose file holds it: itself, unless it is inline.
    file: Name,
    items: BTreeSet<String>,
    /// What each `use` brings in, by the name that it gives.
    aliases: BTreeMap<String, Name>,
    globs: Vec<Name>,
    /// The paths in its code and imports. A re-export is among them only where the code uses it.
    paths: BTreeSet<Name>,
}

pub struct Crate(BTreeMap<Name, Module>);

impl Crate {
    pub fn parse(root: &Path, read: &dyn Fn(&Path) -> Option<String>) -> Self {
        let (mut modules, folder) = (BTreeMap::new(), root.parent().unwrap().to_owned());
        let file = syn::parse_file(&read(root).unwrap()).unwrap();
        Reader { modules: &mut modules, read, name: vec![], folder }.module(vec![], &file.items);
        Self(modules)
    }

    /// Each file's module, a module that defines something that it names, and the path as it is written.
    pub fn imports(&self) -> impl Iterator<Item = (&Name, &Name, &Name)> {
        self.0.iter().flat_map(move |(name, module)| {
            module
                .paths
                .iter()
                .filter_map(move |path| Some((&module.file, self.home(name, path, false, 0)?, path)))
        })
    }

    /// The file that defines what `path` means in the module `at`, if this crate does. `entered` tells that the path
    /// has led into that module, so that an unknown name is no variable or other crate, but was made by a macro.
    fn home(&self, at: &[String], path: &[String], entered: bool, depth: usize) -> Option<&Name> {
        // Globs may import each other.
        let module = self.0.get(at).filter(|_| depth < 16)?;
        let Some((first, rest)) = path.split_first() else { return Some(&module.file) };
        let enter = |at: &[String]| self.home(at, rest, true, depth + 1);
        let follow =
            |start: &[String], rest: &[String]| self.home(at, &[start, rest].concat(), false, depth + 1);
        let child = [at, &path[..1]].concat();
        match first.as_str() {
            "crate" => enter(&[]),
            "super" => enter(at.split_last()?.1),
            "self" => enter(at),
            _ if !rest.is_empty() && self.0.contains_key(&child) => enter(&child),
            _ if module.items.contains(first) => Some(&module.file),
            _ if let Some(alias) = module.aliases.get(first) => follow(alias, rest),
            _ if !entered => None,
            _ if self.0.contains_key(&child) => enter(&child),
            _ => {
                let mut homes = module.globs.iter().filter_map(|glob| follow(glob, path));
                homes.find(|home| self.0[*home].items.contains(first)).or(Some(&module.file))
            }
        }
    }
}

struct Reader<'a> {
    modules: &'a mut BTreeMap<Name, Module>,
    read: &'a dyn Fn(&Path) -> Option<String>,
    name: Name,
    /// Where the files of its modules are.
    folder: PathBuf,
}

impl Reader<'_> {
    fn current(&mut self) -> &mut Module {
        self.modules.entry(self.name.clone()).or_default()
    }

    fn module(&mut self, file: Name, items: &[Item]) {
        self.current().file = file;
        for item in items {
            let name = match item {
                Item::Const(item) => Some(&item.ident),
                Item::Enum(item) => Some(&item.ident),
                Item::Fn(item) => Some(&item.sig.ident),
                Item::Macro(item) => item.ident.as_ref(),
                Item::Static(item) => Some(&item.ident),
                Item::Struct(item) => Some(&item.ident),
                Item::Trait(item) => Some(&item.ident),
                Item::Type(item) => Some(&item.ident),
                _ => None,
            };
            self.current().items.extend(name.map(ToString::to_string));
            if let (Item::Macro(item), Some(name)) = (item, name)
                && item.attrs.iter().any(|attribute| attribute.path().is_ident("macro_export"))
            {
                let path = [&["crate".to_owned()], &self.name[..], &[name.to_string()]].concat();
                self.modules.entry(vec![]).or_default().aliases.insert(name.to_string(), path);
            }
            self.visit_item(item);
        }
    }

    fn import(&mut self, mut path: Name, tree: &UseTree, is_re_export: bool) {
        let (name, alias) = match tree {
            UseTree::Path(tree) => {
                path.push(tree.ident.to_string());
                return self.import(path, &tree.tree, is_re_export);
            }
            UseTree::Group(group) => {
                return group.items.iter().for_each(|tree| self.import(path.clone(), tree, is_re_export));
            }
            UseTree::Glob(_) => {
                self.current()
                    .paths
                    .extend((!is_re_export).then(|| [&path[..], &["self".to_owned()]].concat()));
                return self.current().globs.push(path);
            }
            UseTree::Name(tree) => (&tree.ident, None),
            UseTree::Rename(tree) => (&tree.ident, Some(tree.rename.to_string())),
        };
        path.extend((name != "self").then(|| name.to_string()));
        self.current().paths.extend((!is_re_export).then(|| path.clone()));
        self.current().aliases.insert(alias.unwrap_or_else(|| path.last().unwrap().clone()), path);
    }

    /// A macro's input need not be Rust, so its paths are read from the tokens.
    fn tokens(&mut self, tokens: TokenStream) {
        let (mut path, mut colons) = (vec![], 0);
        for token in tokens {
            match token {
                TokenTree::Punct(colon) if colon.as_char() == ':' => colons += 1,
                token => {
                    if std::mem::take(&mut colons) != 2 || !matches!(token, TokenTree::Ident(_)) {
                        self.current().paths.insert(std::mem::take(&mut path));
                    }
                    match token {
                        TokenTree::Ident(name) => path.push(name.to_string()),
                        TokenTree::Group(group) => self.tokens(group.stream()),
                        _ => {}
                    }
                }
            }
        }
        self.current().paths.insert(path);
    }
}

impl Visit<'_> for Reader<'_> {
    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        let is_test = |list: &syn::MetaList| list.path.is_ident("cfg") && list.tokens.to_string() == "test";
        let is_left_out =
            |it: &syn::Attribute| it.path().is_ident("path") || it.meta.require_list().is_ok_and(is_test);
        if item.attrs.iter().any(is_left_out) {
            return;
        }
        let (file, name) = (self.current().file.clone(), item.ident.to_string());
        let folder = self.folder.join(name.trim_start_matches("r#"));
        let name = [&self.name[..], &[name]].concat();
        let mut reader =
            Reader { modules: self.modules, read: self.read, name: name.clone(), folder: folder.clone() };
        if let Some((_, items)) = &item.content {
            return reader.module(file, items);
        }
        let text = (self.read)(&folder.with_extension("rs")).or_else(|| (self.read)(&folder.join("mod.rs")));
        let file = syn::parse_file(&text.unwrap_or_else(|| panic!("{folder:?} has no file")));
        reader.module(name, &file.unwrap_or_else(|error| panic!("{folder:?}: {error}")).items);
    }

    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.import(vec![], &item.tree, !matches!(item.vis, Visibility::Inherited));
    }

    fn visit_path(&mut self, path: &syn::Path) {
        let name = path.segments.iter().map(|segment| segment.ident.to_string());
        self.current().paths.extend(path.leading_colon.is_none().then(|| name.collect()));
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.visit_path(&call.path);
        // These hold code for another place.
        if !["macro_rules", "quote", "quote_spanned"].iter().any(|name| call.path.is_ident(name)) {
            self.tokens(call.tokens.clone());
        }
    }

    fn visit_attribute(&mut self, _: &syn::Attribute) {}

    fn visit_visibility(&mut self, _: &Visibility) {}
}
