//! Turns the declarations of `src/ffi.rs` into C++ assertions, so that a mismatch with the C++ layer or with LLVM's
//! headers fails the build. `cpp/mirror.h` says which types fit.

use std::collections::HashMap;
use syn::{FnArg, ForeignItem, GenericArgument, Item, PathArguments, ReturnType, Type};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// How C++ spells each type that the file declares.
type Declared = HashMap<String, String>;

pub fn assertions(source: &str) -> Result<String> {
    let (mut declared, mut checks) = (Declared::new(), Vec::new());
    let items = syn::parse_file(source)?.items;
    for item in &items {
        match item {
            Item::Enum(choice) => {
                let name = &choice.ident;
                let size = if has_repr(&choice.attrs, "u8") { "1" } else { "sizeof(int)" };
                checks.push((name.to_string(), format!("sizeof({name}) == {size}")));
                for (index, syn::Variant { ident, .. }) in choice.variants.iter().enumerate() {
                    checks.push((format!("{name}::{ident}"), format!("int({name}::{ident}) == {index}")));
                }
                declared.insert(name.to_string(), name.to_string());
            }
            Item::Struct(record) if record.generics.type_params().next().is_none() => {
                let name = record.ident.to_string();
                let fields = list(record.fields.iter().map(|field| &field.ty), &declared)?;
                if has_repr(&record.attrs, "transparent") {
                    declared.insert(name, fields);
                    continue;
                }
                let parts: Vec<String> = (0..record.fields.len()).map(|index| format!("F{index}")).collect();
                let parts = parts.join(", ");
                let check = format!("HAS_FIELDS({name}, void({fields}), {parts})");
                checks
                    .push((name.clone(), if has_repr(&record.attrs, "C") { check } else { "false".into() }));
                declared.insert(name.clone(), name);
            }
            _ => {}
        }
    }
    let blocks = items
        .into_iter()
        .filter_map(|item| if let Item::ForeignMod(block) = item { Some(block) } else { None });
    for item in blocks.flat_map(|block| block.items) {
        let signature = match item {
            ForeignItem::Fn(function) => function.sig,
            // `syn` leaves a `safe fn` unparsed.
            ForeignItem::Verbatim(tokens) => {
                syn::parse_str::<syn::ForeignItemFn>(&tokens.to_string().replacen("safe fn", "fn", 1))?.sig
            }
            _ => continue,
        };
        let parameters = signature.inputs.iter().filter_map(|input| match input {
            FnArg::Typed(typed) => Some(&*typed.ty),
            FnArg::Receiver(_) => None,
        });
        let result = match &signature.output {
            ReturnType::Default => "void".to_owned(),
            ReturnType::Type(_, ty) => spell(ty, &declared)?,
        };
        let (name, parameters) = (signature.ident.to_string(), list(parameters, &declared)?);
        checks.push((name.clone(), format!("Fits<{result}({parameters}), decltype({name})>")));
    }
    let line = |(name, check): &(String, String)| {
        format!("static_assert({check}, \"src/ffi.rs and C++ disagree on {name}\");\n")
    };
    let lines: String = checks.iter().map(line).collect();
    Ok(format!("#include \"cpp/mirror.h\"\nnamespace bridge::mirror {{\n{lines}}}\n"))
}

fn has_repr(attributes: &[syn::Attribute], kind: &str) -> bool {
    let mut reprs = attributes.iter().filter(|attribute| attribute.path().is_ident("repr"));
    reprs.any(|repr| repr.parse_args::<syn::Ident>().is_ok_and(|ident| ident == kind))
}

fn list<'a>(types: impl Iterator<Item = &'a Type>, declared: &Declared) -> Result<String> {
    Ok(types.map(|ty| spell(ty, declared)).collect::<Result<Vec<_>>>()?.join(", "))
}

fn spell(ty: &Type, declared: &Declared) -> Result<String> {
    let Some(last) = (if let Type::Path(path) = ty { path.path.segments.last() } else { None }) else {
        return Err("src/ffi.rs has a type that build/mirror.rs cannot spell in C++".into());
    };
    let inner = match &last.arguments {
        PathArguments::AngleBracketed(arguments) => {
            let types = arguments.args.iter().filter_map(|argument| match argument {
                GenericArgument::Type(ty) => Some(ty),
                _ => None,
            });
            list(types, declared)?
        }
        _ => String::new(),
    };
    Ok(match last.ident.to_string().as_str() {
        "Option" | "NonZero" => inner,
        "Slice" | "Reply" => format!("Slice<{inner}>"),
        "Text" => "Text".into(),
        "Notify" => "void (*)()".into(),
        "Delegate" => "Delegate".into(),
        "bool" => "bool".into(),
        "u8" => "char".into(),
        "c_int" => "int".into(),
        "c_uint" | "u32" => "unsigned".into(),
        "usize" => "size_t".into(),
        name => declared.get(name).cloned().unwrap_or_else(|| format!("Handle<{name}>")),
    })
}
