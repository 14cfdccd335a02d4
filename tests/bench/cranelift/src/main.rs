//! Compiles a `.clif` file with a plain loop over `Context::compile`. The arguments are INPUT and OUTPUT.
//!
//! The object is laid out as `pipe-clif`'s is, so that the two can be compared byte for byte.

use std::collections::HashMap;
use std::error::Error;

use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::{ExternalName, UserExternalName};
use cranelift_codegen::{Context, FinalizedRelocTarget};
use cranelift_module::{Linkage, Module, ModuleReloc, default_libcall_names};
use cranelift_object::{ObjectBuilder, ObjectModule};
use cranelift_reader::{IsaSpec, ParseOptions, parse_test};

fn symbol(name: &UserExternalName) -> String {
    format!("u{}_{}", name.namespace, name.index)
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [input, output] = &arguments[..] else { return Err("the arguments are INPUT OUTPUT".into()) };
    let text = std::fs::read_to_string(input)?;
    let file = parse_test(&text, ParseOptions::default())?;
    let IsaSpec::Some(isas) = &file.isa_spec else { return Err("the input has no `target` line".into()) };
    let isa = &isas[0];

    let mut object =
        ObjectModule::new(ObjectBuilder::new(isa.clone(), "module.clif", default_libcall_names())?);
    let (mut ids, mut known) = (Vec::new(), HashMap::new());
    for (function, _) in &file.functions {
        let name = function.name.get_user().ok_or("functions must be named like `u0:7`")?;
        let id = object.declare_function(&symbol(name), Linkage::Export, &function.signature)?;
        known.insert(name.clone(), id);
        ids.push(id);
    }

    let mut context = Context::new();
    for ((function, _), id) in file.functions.into_iter().zip(ids) {
        context.clear();
        context.func = function;
        context.compile(&**isa, &mut ControlPlane::default()).map_err(|error| error.inner)?;
        let (function, code) = (&context.func, &context.compiled_code().ok_or("there is no code")?.buffer);
        let mut relocs = Vec::new();
        for reloc in code.relocs() {
            let mut resolved = ModuleReloc::from_mach_reloc(reloc, function, id);
            if let FinalizedRelocTarget::ExternalName(target @ ExternalName::User(name)) = &reloc.target {
                let name = &function.params.user_named_funcs()[*name];
                if !known.contains_key(name) {
                    let callee = function.dfg.ext_funcs.values().find(|callee| callee.name == *target);
                    let signature =
                        &function.dfg.signatures[callee.ok_or("data is not supported")?.signature];
                    known.insert(
                        name.clone(),
                        object.declare_function(&symbol(name), Linkage::Import, signature)?,
                    );
                }
                resolved.name = known[name].into();
            }
            relocs.push(resolved);
        }
        object.define_function_bytes(id, code.alignment.into(), code.data(), &relocs)?;
    }
    Ok(std::fs::write(output, object.finish().emit()?)?)
}
