//! The IR that the pipelines run on: Cranelift has functions, but no module to hold them.

use std::collections::HashMap;
use std::fmt;

use cranelift_codegen::CompiledCode;
use cranelift_codegen::ir::{self, ExternalName, UserExternalName, UserFuncName};
use cranelift_codegen::isa::CallConv;
use cranelift_reader::{IsaSpec, RunCommand};

use crate::error::{Error, Result};
use crate::triple::Arch;

/// The functions of one `.clif` file, with its settings and its `; run:` lines.
///
/// It displays as text that [`Module::parse`] reads back.
pub struct Module {
    pub(crate) name: String,
    /// The `test`, `set` and `target` lines, as written.
    pub(crate) header: Vec<String>,
    pub(crate) isa_spec: IsaSpec,
    pub(crate) functions: Vec<Function>,
    pub(crate) by_symbol: HashMap<String, usize>,
}

/// One function of a [`Module`].
pub struct Function {
    /// The body, which passes change.
    pub ir: ir::Function,
    pub(crate) code: Option<CompiledCode>,
    pub(crate) run_lines: Vec<RunLine>,
    pub(crate) line: usize,
    pub(crate) c_calls: CCalls,
}

/// The signatures of a function that name no calling convention, in a file where that means C's.
pub(crate) struct CCalls {
    /// `None` is the function's own.
    pub(crate) signatures: Vec<Option<ir::SigRef>>,
    /// What they have been given.
    pub(crate) convention: CallConv,
}

/// A `; run:` or `; print:` comment.
pub(crate) struct RunLine {
    pub(crate) line: usize,
    pub(crate) text: String,
    pub(crate) command: RunCommand,
}

impl Module {
    /// The functions, in the file's order.
    pub fn functions(&self) -> &[Function] {
        &self.functions
    }

    /// The functions, for a module pass to change.
    pub fn functions_mut(&mut self) -> &mut [Function] {
        &mut self.functions
    }

    /// The index of the function that `callee` means in `caller`, if this module defines it.
    pub fn resolve(&self, caller: &ir::Function, callee: ir::FuncRef) -> Option<usize> {
        let symbol = referenced_symbol(caller, &caller.dfg.ext_funcs[callee].name)?;
        self.by_symbol.get(&symbol).copied()
    }

    /// The value that `name` has at the `target` line for `arch`, or else at the first. Cranelift's own flags
    /// cannot tell a written value from a default.
    pub(crate) fn setting(&self, name: &str, arch: Arch) -> Option<&str> {
        let arch_of =
            |line: &str| Arch::of(&line.strip_prefix("target")?.split_whitespace().next()?.parse().ok()?);
        let own = self.header.iter().position(|line| arch_of(line) == Some(arch));
        let end = own.or_else(|| self.header.iter().position(|line| arch_of(line).is_some()));
        let above = &self.header[..end.unwrap_or(self.header.len())];
        let words = above.iter().filter_map(|line| line.strip_prefix("set")).flat_map(str::split_whitespace);
        let mut settings = words.map(|word| word.split_once('=').unwrap_or((word, "true")));
        settings.rfind(|(key, _)| *key == name).map(|(_, value)| value)
    }

    /// The indices of the functions that function `caller` calls directly, once for each call.
    pub(crate) fn callees(&self, caller: usize) -> impl Iterator<Item = usize> {
        let ir = &self.functions[caller].ir;
        instructions(ir).filter_map(move |inst| match ir.dfg.insts[inst] {
            ir::InstructionData::Call { func_ref, .. } | ir::InstructionData::TryCall { func_ref, .. } => {
                self.resolve(ir, func_ref)
            }
            _ => None,
        })
    }
}

impl Function {
    /// The machine code, once the pipeline has generated it.
    pub fn code(&self) -> Option<&CompiledCode> {
        self.code.as_ref()
    }

    /// The name in an object file: `main` for `%main`, and `u0_7` for `u0:7`.
    pub fn symbol(&self) -> String {
        match &self.ir.name {
            UserFuncName::Testcase(name) => String::from_utf8_lossy(name.raw()).into_owned(),
            UserFuncName::User(name) => numbered_symbol(name),
        }
    }

    pub(crate) fn use_c_calls(&mut self, convention: CallConv) {
        let before = std::mem::replace(&mut self.c_calls.convention, convention);
        for &which in &self.c_calls.signatures {
            let signature = match which {
                None => Some(&mut self.ir.signature),
                Some(callee) => self.ir.dfg.signatures.get_mut(callee),
            };
            // The body is public, so its user may have chosen another.
            if let Some(signature) = signature.filter(|signature| signature.call_conv == before) {
                signature.call_conv = convention;
            }
        }
    }

    pub(crate) fn compiled(&self) -> Result<&CompiledCode> {
        self.code().ok_or_else(|| {
            Error::new(format_args!("{} has no machine code, because `codegen` did not run", self.ir.name))
        })
    }
}

impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.header.iter().try_for_each(|line| writeln!(f, "{line}"))?;
        self.functions.iter().try_for_each(|function| write!(f, "\n{function}"))
    }
}

impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.ir)?;
        self.run_lines.iter().try_for_each(|line| writeln!(f, "; {}", line.text))
    }
}

/// The symbol that `name` means in `user`, unless it is one of Cranelift's own.
pub(crate) fn referenced_symbol(user: &ir::Function, name: &ExternalName) -> Option<String> {
    match name {
        ExternalName::TestCase(name) => Some(String::from_utf8_lossy(name.raw()).into_owned()),
        ExternalName::User(name) => user.params.user_named_funcs().get(*name).map(numbered_symbol),
        ExternalName::LibCall(_) | ExternalName::KnownSymbol(_) => None,
    }
}

fn numbered_symbol(name: &UserExternalName) -> String {
    format!("u{}_{}", name.namespace, name.index)
}

/// The instructions of `function`, in layout order.
pub(crate) fn instructions(function: &ir::Function) -> impl Iterator<Item = ir::Inst> {
    function.layout.blocks().flat_map(|block| function.layout.block_insts(block))
}

/// Every value number of `function`, with those that the text left unused. `DataFlowGraph::values` spends more on
/// leaving them out than a quick test of each value takes.
pub(crate) fn value_numbers(function: &ir::Function) -> impl Iterator<Item = ir::Value> + use<> {
    (0..function.dfg.num_values() as u32).map(ir::Value::from_u32)
}
