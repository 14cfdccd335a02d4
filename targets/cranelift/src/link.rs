//! Hands finished machine code to an object file or the JIT.

use std::collections::HashMap;

use cranelift_codegen::ir::{self, ExternalName, GlobalValueData, LibCall};
use cranelift_codegen::isa::CallConv;
use cranelift_codegen::{Context, FinalizedMachReloc, FinalizedRelocTarget};
use cranelift_module::{FuncId, Linkage, ModuleReloc, ModuleRelocTarget};
use cranelift_object::{ObjectBuilder, ObjectModule};

use crate::error::{Error, Result, guarded};
use crate::module::{CCalls, Module, referenced_symbol};
use crate::target::Target;

impl Module {
    /// The bytes of an object file that exports every function. The module must have been compiled for `target`.
    pub fn object(&self, target: &Target) -> Result<Vec<u8>> {
        let is_foreign =
            |calls: &CCalls| !calls.signatures.is_empty() && calls.convention != target.c_calls();
        if let Some(function) = self.functions.iter().find(|function| is_foreign(&function.c_calls)) {
            return Err(Error::new(format_args!(
                "{} has another target's calling convention; call `Module::adapt` before the pipeline runs",
                function.ir.name
            )));
        }
        guarded(|| {
            // Not the file's name, so that equal code gives equal objects wherever the IR was kept.
            let name = "module.clif";
            let libcalls = cranelift_module::default_libcall_names();
            let mut object = ObjectModule::new(
                ObjectBuilder::new(target.isa(false).clone(), name, libcalls).map_err(Error::new)?,
            );
            define_all(self, &mut object)?;
            object.finish().emit().map_err(Error::new)
        })
    }
}

/// Defines the functions of `module` in `output`, and imports whatever else their code refers to.
pub(crate) fn define_all(module: &Module, output: &mut dyn cranelift_module::Module) -> Result<Vec<FuncId>> {
    let mut linker = Linker { output, symbols: HashMap::new(), pshufb: None };
    let mut ids = Vec::with_capacity(module.functions.len());
    for function in &module.functions {
        let symbol = function.symbol();
        let id = linker.output.declare_function(&symbol, Linkage::Export, &function.ir.signature);
        let id = id.map_err(Error::new)?;
        linker.symbols.insert(symbol, id.into());
        ids.push(id);
    }
    for (function, &id) in module.functions.iter().zip(&ids) {
        let code = &function.compiled()?.buffer;
        guarded(|| {
            let relocs = code.relocs().iter().map(|reloc| linker.relocation(&function.ir, id, reloc));
            let relocs = relocs.collect::<Result<Vec<_>>>()?;
            linker
                .output
                .define_function_bytes(id, code.alignment.into(), code.data(), &relocs)
                .map_err(Error::new)
        })
        .map_err(|error| Error::new(format_args!("cannot link {}: {error}", function.ir.name)))?;
    }
    Ok(ids)
}

struct Linker<'a> {
    output: &'a mut dyn cranelift_module::Module,
    symbols: HashMap<String, ModuleRelocTarget>,
    pshufb: Option<FuncId>,
}

impl Linker<'_> {
    /// Names are resolved here rather than rewritten in the IR, which can then be printed as it was written.
    fn relocation(
        &mut self,
        user: &ir::Function,
        id: FuncId,
        reloc: &FinalizedMachReloc,
    ) -> Result<ModuleReloc> {
        if let FinalizedRelocTarget::ExternalName(name) = &reloc.target
            && let Some(symbol) = referenced_symbol(user, name)
        {
            let name = match self.symbols.get(&symbol) {
                Some(known) => known.clone(),
                None => {
                    let imported = self.import(user, name, &symbol)?;
                    self.symbols.entry(symbol).or_insert(imported).clone()
                }
            };
            return Ok(ModuleReloc { offset: reloc.offset, kind: reloc.kind, name, addend: reloc.addend });
        }
        let mut reloc = ModuleReloc::from_mach_reloc(reloc, user, id);
        if let ModuleRelocTarget::LibCall(LibCall::X86Pshufb) = reloc.name {
            reloc.name = self.pshufb()?.into();
        }
        Ok(reloc)
    }

    /// No library has this call of Cranelift's, so each module that needs it gets its own.
    fn pshufb(&mut self) -> Result<FuncId> {
        if let Some(id) = self.pshufb {
            return Ok(id);
        }
        let mut ir =
            cranelift_reader::parse_functions(include_str!("pshufb.clif")).map_err(Error::new)?.remove(0);
        let isa = self.output.isa();
        ir.signature.call_conv = CallConv::for_libcall(isa.flags(), isa.default_call_conv());
        let id = self.output.declare_anonymous_function(&ir.signature).map_err(Error::new)?;
        self.output.define_function(id, &mut Context::for_function(ir)).map_err(Error::new)?;
        Ok(*self.pshufb.insert(id))
    }

    fn import(
        &mut self,
        user: &ir::Function,
        name: &ExternalName,
        symbol: &str,
    ) -> Result<ModuleRelocTarget> {
        if let Some(callee) = user.dfg.ext_funcs.values().find(|callee| callee.name == *name) {
            let signature = &user.dfg.signatures[callee.signature];
            return Ok(self
                .output
                .declare_function(symbol, Linkage::Import, signature)
                .map_err(Error::new)?
                .into());
        }
        let thread_local = user
            .global_values
            .values()
            .any(|value| matches!(value, GlobalValueData::Symbol { name: n, tls: true, .. } if n == name));
        Ok(self.output.declare_data(symbol, Linkage::Import, true, thread_local).map_err(Error::new)?.into())
    }
}
