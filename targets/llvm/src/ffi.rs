//! The functions of the C++ layer (see `cpp/`) and of LLVM's C API that this crate calls.
//!
//! They are declared `safe` because their pointer arguments are handles, which only LLVM can make. The rest of the
//! crate keeps three rules. Only `machine.rs` frees anything. A session's passes are not used after it is closed. A
//! handle to IR is not used after a pass that could delete that IR has run.
#![allow(unsafe_code, reason = "this is the border to LLVM")]

use crate::error::{Error, Result};
use std::ffi::{c_int, c_uint, c_void};
use std::marker::PhantomData;
use std::num::NonZero;
use std::ptr::NonNull;

macro_rules! handles {
    ($($name:ident),*) => {$(
        #[repr(transparent)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct $name(NonNull<c_void>);
    )*};
}
handles!(
    Machine,
    TargetMachine,
    Source,
    Session,
    Pass,
    PassId,
    Runnable,
    Body,
    Module,
    Function,
    Block,
    Instruction,
    Loop,
    Region,
    MachineFunction,
    MachineInstr
);

macro_rules! addresses {
    ($($name:ident),*) => {$(
        impl $name {
            pub fn address(self) -> *mut c_void {
                self.0.as_ptr()
            }
        }
    )*};
}
addresses!(TargetMachine, PassId, Module, Function, Block, Instruction, MachineFunction);

// SAFETY: a target machine has no tie to a thread, and its one owner lends it to one session at a time.
unsafe impl Send for Machine {}
// SAFETY: this is only an address. It is followed by calls that take its session, which stays on one thread.
unsafe impl Send for Runnable {}
// SAFETY: as for `Send`.
unsafe impl Sync for Runnable {}

/// A list that C++ reads during one call.
#[repr(C)]
pub struct Slice<'a, T>(*const T, usize, PhantomData<&'a [T]>);
pub type Text<'a> = Slice<'a, u8>;

impl<'a, T> From<&'a [T]> for Slice<'a, T> {
    fn from(items: &'a [T]) -> Self {
        Self(items.as_ptr(), items.len(), PhantomData)
    }
}

impl<'a> From<&'a str> for Text<'a> {
    fn from(text: &'a str) -> Self {
        text.as_bytes().into()
    }
}

/// A list in C++'s memory. It must be taken at once, because the next call may overwrite it.
#[repr(C)]
#[derive(Clone, Copy)]
#[must_use]
pub struct Reply<T>(*const T, usize);

impl<T: Copy> Reply<T> {
    pub fn take(self) -> Vec<T> {
        if self.1 == 0 {
            return Vec::new();
        }
        // SAFETY: C++ gave the address and length of this many items, and has not been called since.
        unsafe { std::slice::from_raw_parts(self.0, self.1) }.to_vec()
    }
}

impl Reply<u8> {
    /// Words, each of which is ended by a zero byte.
    #[cfg(feature = "clang")]
    pub fn words(self) -> Vec<std::ffi::OsString> {
        let word =
            |ended: &[u8]| std::os::unix::ffi::OsStringExt::from_vec(ended[..ended.len() - 1].to_vec());
        self.take().split_inclusive(|&byte| byte == 0).map(word).collect()
    }

    pub fn text(self) -> String {
        String::from_utf8(self.take())
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
    }
}

/// A function of ours that C++ calls.
pub type Notify = extern "C" fn();

/// Compiles a module that Clang has made, and tells whether that succeeded.
#[cfg(feature = "clang")]
pub type Delegate = extern "C" fn(Module) -> bool;

/// Whether a call succeeded.
#[repr(transparent)]
#[must_use]
pub struct Status(bool);

impl Status {
    pub fn check(self) -> Result<()> {
        if self.0 { Ok(()) } else { Err(take_error()) }
    }
}

/// What a pass did: 1 for a change, 0 for none and -1 for a failure.
#[repr(transparent)]
#[must_use]
pub struct Outcome(c_int);

impl Outcome {
    pub fn changed(self) -> Result<bool> {
        if self.0 < 0 { Err(take_error()) } else { Ok(self.0 > 0) }
    }
}

pub fn take_error() -> Error {
    Error::new(pl_take_error().text())
}

/// Fails if the last call reported an error, for calls whose results do not tell.
pub fn check_error() -> Result<()> {
    let message = pl_take_error().text();
    if message.is_empty() { Ok(()) } else { Err(Error::new(message)) }
}

/// What a pass runs on.
#[repr(u8)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    #[allow(dead_code, reason = "only C++ makes it")]
    Immutable,
    Module,
    Cgscc,
    Function,
    Loop,
    Region,
    MachineFunction,
}

/// One of the target's machine instructions.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Opcode(NonZero<c_uint>);

/// An output of LLVM's.
#[repr(u8)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Product {
    Code,
    Dwo,
    Remarks,
}

/// The form in which `pipe-opt` writes its module.
#[repr(u8)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Written {
    Nothing,
    Assembly,
    Bitcode,
}

/// What a name is to the legacy pass manager.
#[repr(u8)]
#[derive(Clone, Copy, PartialEq, Eq)]
#[allow(dead_code, reason = "only C++ makes them")]
pub enum LegacyKind {
    Unknown,
    OnIr,
    OnMachineCode,
}

/// The value of `-filetype`.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FileType {
    Assembly,
    Object,
    Null,
}

/// The values of the flags that back ends write to.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Tuning {
    min_jump_table_entries: c_uint,
    max_jump_table_size: c_uint,
    amdgpu_function_calls: bool,
    hexagon_no_const64: bool,
}

#[repr(C)]
pub struct Setting<'a> {
    pub name: Text<'a>,
    pub value: Text<'a>,
}

/// A parameter of a step of the optimizer.
#[repr(C)]
pub struct Argument<'a> {
    pub name: Text<'a>,
    pub value: Text<'a>,
    pub is_switch: bool,
    pub is_written: bool,
}

/// Runs a step of the optimizer, and tells whether it changed the unit. A block calls `visit` for each unit until that
/// says `false`. It must not panic.
pub fn run_step(
    session: Session,
    step: Runnable,
    name: &str,
    visit: Option<&mut dyn FnMut() -> bool>,
) -> Result<bool> {
    /// C++ knows the first field as a `Body`.
    #[repr(C)]
    struct Closure<'a>(extern "C" fn(&mut Closure<'_>) -> bool, &'a mut dyn FnMut() -> bool);

    extern "C" fn call(closure: &mut Closure<'_>) -> bool {
        closure.1()
    }

    let mut closure = visit.map(|visit| Closure(call, visit));
    let body = closure.as_mut().map(|closure| Body(NonNull::from(closure).cast()));
    pl_run_step(session, step, body, name.into()).changed()
}

#[repr(u8)]
#[derive(Clone, Copy, PartialEq, Eq)]
#[allow(dead_code, reason = "only C++ makes them")]
pub enum Severity {
    Error,
    Warning,
    Remark,
    Note,
    /// Text that LLVM meant for standard error.
    Printed,
}

/// A text is empty, and a number 0, where LLVM does not say.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Report {
    pub severity: Severity,
    pub message: Reply<u8>,
    pub pass: Reply<u8>,
    pub function: Reply<u8>,
    pub file: Reply<u8>,
    pub line: c_uint,
    pub column: c_uint,
    pub srcloc: usize,
}

/// What joins a pass to the session, or to an analysis. `cpp/run.cpp` explains each.
#[repr(u8)]
#[derive(Clone, Copy)]
pub enum Joint {
    Adopt,
    Bind,
    BindPerFunction,
    Install,
}

/// The passes are given by their places in the session's list.
#[repr(C)]
pub struct Wire {
    pub joint: Joint,
    pub user: u32,
    pub analysis: u32,
}

#[repr(C)]
pub struct Description {
    pub id: PassId,
    pub kind: Kind,
    pub is_analysis: bool,
    pub is_printer: bool,
    pub name: Reply<u8>,
    pub class: Reply<u8>,
}

#[repr(C)]
pub struct Usage {
    pub required: Reply<PassId>,
    pub required_transitively: Reply<PassId>,
    pub used_if_available: Reply<PassId>,
    pub preserved: Reply<usize>,
    pub preserves_all: bool,
}

/// How far a function's machine code has come, beyond what its properties say.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Progress {
    pub has_code: bool,
    /// Whether its IR is only the `unreachable` that stands in where a MIR file has none.
    pub has_stub_ir: bool,
    pub is_generic: bool,
    pub has_virtual_registers: bool,
    pub has_frame_indices: bool,
    pub has_prologue: bool,
}

/// One bit for each of LLVM's machine function properties.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Properties {
    pub required: u32,
    pub set: u32,
    pub cleared: u32,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct WalkAnalyses {
    pub call_graph: PassId,
    pub loops: PassId,
    pub dominators: PassId,
    pub regions: PassId,
}

// SAFETY: the build checks each signature against C++'s (`build/mirror.rs`); the module's comment has the rest.
unsafe extern "C" {
    // errors.cpp
    pub safe fn pl_catch_errors(echo: bool);
    safe fn pl_take_error() -> Reply<u8>;
    pub safe fn pl_count_reports() -> usize;
    pub safe fn pl_take_reports(earlier: usize) -> Reply<Report>;

    // process.cpp
    pub safe fn pl_report_crashes(write_notes: Notify);
    pub safe fn pl_watch_thread(is_watched: bool);
    pub safe fn pl_own_streams();
    pub safe fn pl_flush_streams();

    // flags.cpp
    pub safe fn pl_tuning() -> Tuning;
    pub safe fn pl_set_tuning(values: Tuning);
    pub safe fn pl_first_tuning() -> Tuning;
    pub safe fn pl_flag_arity(name: Text) -> c_int;
    pub safe fn pl_flag_reset(name: Text);
    pub safe fn pl_flags_parse(arguments: Slice<Text>) -> Status;
    pub safe fn pl_split_words(contents: Text) -> Reply<u8>;
    pub safe fn pl_file_type() -> FileType;

    // optimizer.cpp
    pub safe fn pl_has_callbacks() -> bool;
    safe fn pl_run_step(session: Session, step: Runnable, body: Option<Body>, name: Text) -> Outcome;
    pub safe fn pl_visit_has_ended(session: Session) -> bool;
    pub safe fn pl_visited_function(session: Session) -> Function;
    pub safe fn pl_visited_loop(session: Session) -> Loop;
    pub safe fn pl_visited_members(session: Session) -> Reply<Function>;
    pub safe fn pl_expect_change(session: Session, function: Option<Function>);
    pub safe fn pl_leave_optimizer(session: Session);
    pub safe fn pl_prepare_to_optimize(session: Session) -> Status;
    pub safe fn pl_write_ir(session: Session, form: FileType) -> Status;

    // optimizer_blocks.cpp
    pub safe fn pl_make_block(
        session: Session,
        level: Kind,
        name: Text,
        arguments: Slice<Argument>,
        only_nests: bool,
    ) -> Option<Runnable>;

    // optimizer_passes.cpp
    pub safe fn pl_make_step(
        session: Session,
        level: Kind,
        name: Text,
        arguments: Slice<Argument>,
    ) -> Option<Runnable>;
    pub safe fn pl_is_foreign(session: Session, name: Text) -> bool;
    pub safe fn pl_step_is_empty(step: Runnable) -> bool;
    pub safe fn pl_step_is_on_loops(step: Runnable) -> bool;
    pub safe fn pl_print_step(session: Session, step: Runnable, steps: Text) -> Reply<u8>;
    pub safe fn pl_print_passes(session: Session, passes: Text) -> Reply<u8>;

    // optimizer_stock.cpp
    pub safe fn pl_tune_builders(options: Slice<Argument>);
    pub safe fn pl_print_stock_passes(session: Session, options: Slice<Argument>) -> Reply<u8>;

    // plugins.cpp
    pub safe fn pl_load_plugin(path: Text, is_pass_plugin: bool) -> Status;
    pub safe fn pl_offer_to_plugins(session: Session) -> bool;

    // llc.cpp
    pub safe fn pl_declare_llc_flags();
    pub safe fn pl_print_llvm_version();
    pub safe fn pl_compilations() -> c_uint;
    pub safe fn pl_start_reports(program: Text);
    pub safe fn pl_print_options();
    pub safe fn pl_finish_reports(output: Text) -> Status;
    pub safe fn pl_time_trace() -> Reply<u8>;
    pub safe fn pl_work_on_copy(session: Session);
    pub safe fn pl_work_on_original(session: Session);
    pub safe fn pl_progress(session: Session, function: Function) -> Progress;

    // watch.cpp
    pub safe fn pl_report_on_runs(session: Session);
    pub safe fn pl_create_printer(session: Session, pass: Pass, after: bool) -> Option<Pass>;

    // machine.cpp
    pub safe fn pl_normal_triple(written: Text) -> Reply<u8>;
    pub safe fn pl_new_machine(settings: Slice<Setting>) -> Option<Machine>;
    pub safe fn pl_free_machine(machine: Machine);
    pub safe fn pl_data_layout(machine: Machine) -> Reply<u8>;
    pub safe fn pl_warn_of_idle_flags(machine: Machine);

    // leftovers.cpp
    pub safe fn pl_must_run_alone(source: Source, triple: Text<'_>) -> bool;
    pub safe fn pl_clear_leftovers(session: Session) -> Status;
    pub safe fn pl_mend_address_table(session: Session);

    // source.cpp
    pub safe fn pl_parse(
        contents: Text,
        name: Text,
        layout: Text,
        settings: Slice<Setting>,
    ) -> Option<Source>;
    pub safe fn pl_peek_triple(contents: Text) -> Reply<u8>;
    pub safe fn pl_borrow(module: Module) -> Source;
    pub safe fn pl_free_source(source: Source);
    pub safe fn pl_is_mir(source: Source) -> bool;
    pub safe fn pl_module_flags(source: Source) -> Reply<u8>;

    // opt_flags.cpp, opt_input.cpp, opt_legacy.cpp and opt_run.cpp
    pub safe fn pl_opt_declare_flags();
    pub safe fn pl_opt_list_passes() -> Reply<u8>;
    pub safe fn pl_opt_read(contents: Text, name: Text) -> Option<Source>;
    pub safe fn pl_opt_machine(source: Source) -> Option<Machine>;
    pub safe fn pl_opt_legacy_kind(name: Text) -> LegacyKind;
    pub safe fn pl_opt_tailor(session: Session, extensions: bool) -> Status;
    pub safe fn pl_opt_describe_ends(session: Session, written: Written) -> Reply<u8>;
    pub safe fn pl_opt_begin(session: Session) -> Status;
    pub safe fn pl_opt_end(session: Session, written: Written, thin_link: bool) -> Status;
    pub safe fn pl_opt_thin_link() -> Reply<u8>;

    // target.cpp
    pub safe fn pl_triple(session: Session) -> Reply<u8>;
    pub safe fn pl_architecture(session: Session) -> Reply<u8>;
    pub safe fn pl_facts(session: Session) -> Reply<u8>;

    // session.cpp
    pub safe fn pl_open(machine: Machine, source: Source) -> Session;
    pub safe fn pl_close(session: Session);
    pub safe fn pl_want_output(session: Session, product: Product, name: Text) -> Status;
    pub safe fn pl_output(session: Session, product: Product) -> Reply<u8>;
    pub safe fn pl_forget_recipe(session: Session);
    pub safe fn pl_make_again(session: Session) -> Status;
    pub safe fn pl_passes(session: Session) -> Reply<Pass>;
    pub safe fn pl_prepare(session: Session) -> Status;
    pub safe fn pl_try_subtarget(session: Session) -> Status;
    pub safe fn pl_target_machine(session: Session) -> Option<TargetMachine>;
    pub safe fn pl_expect_no_printer(session: Session);
    pub safe fn pl_flush(session: Session, printer: Option<Pass>) -> Status;
    pub safe fn pl_print_mir(session: Session, functions: Slice<Function>) -> Reply<u8>;

    // passes.cpp
    pub safe fn pl_register_passes(everything: bool);
    pub safe fn pl_is_registered(name: Text) -> bool;
    pub safe fn pl_list_registered() -> Reply<u8>;
    pub safe fn pl_collect(session: Session, primary: bool) -> Reply<Pass>;
    pub safe fn pl_collect_without_callbacks(session: Session) -> Reply<Pass>;
    pub safe fn pl_create_by_id(session: Session, id: PassId) -> Option<Pass>;
    pub safe fn pl_create(session: Session, name: Text, switch: bool) -> Option<Pass>;
    pub safe fn pl_describe(pass: Pass) -> Description;
    pub safe fn pl_title(pass: Pass) -> Reply<u8>;
    pub safe fn pl_usage(pass: Pass) -> Usage;
    pub safe fn pl_properties(machine_pass: Pass) -> Properties;
    pub safe fn pl_missing_properties(session: Session, function: Function, wanted: u32) -> u32;

    // run.cpp
    pub safe fn pl_wire(session: Session, wires: Slice<Wire>) -> Status;
    pub safe fn pl_set_available(session: Session, pass: Pass, available: bool);
    pub safe fn pl_release(pass: Pass);
    pub safe fn pl_initialize(session: Session, pass: Pass) -> Outcome;
    pub safe fn pl_finalize(session: Session, pass: Pass) -> Outcome;
    pub safe fn pl_run_on_module(session: Session, pass: Pass) -> Outcome;
    pub safe fn pl_run_on_function(pass: Pass, function: Function) -> Outcome;
    pub safe fn pl_run_on_loop(session: Session, pass: Pass, function: Function, unit: Loop) -> Outcome;
    pub safe fn pl_run_on_region(session: Session, pass: Pass, function: Function, unit: Region) -> Outcome;
    pub safe fn pl_run_on_component(pass: Pass, graph: Pass, members: Slice<Function>) -> Outcome;
    pub safe fn pl_enter_call_graph(pass: Pass, graph: Pass) -> Outcome;
    pub safe fn pl_leave_call_graph(pass: Pass, graph: Pass) -> Outcome;
    pub safe fn pl_announce_loop(session: Session, pass: Pass, function: Function, unit: Loop) -> Outcome;
    pub safe fn pl_leave_loops(pass: Pass, function: Function) -> Outcome;
    pub safe fn pl_announce_region(session: Session, pass: Pass, function: Function, unit: Region)
    -> Outcome;
    pub safe fn pl_leave_regions(pass: Pass, function: Function) -> Outcome;

    // units.cpp
    pub safe fn pl_walk_analyses() -> WalkAnalyses;
    pub safe fn pl_module(session: Session) -> Module;
    pub safe fn pl_callees(graph: Pass, caller: Option<Function>) -> Reply<Function>;
    pub safe fn pl_inner_loops(loops: Pass, parent: Option<Loop>) -> Reply<Loop>;
    pub safe fn pl_loop_exists(loops: Pass, unit: Loop, header: Block) -> bool;
    pub safe fn pl_loop_header(unit: Loop) -> Block;
    pub safe fn pl_loop_blocks(unit: Loop) -> Reply<Block>;
    pub safe fn pl_inner_regions(regions: Pass, parent: Option<Region>) -> Reply<Region>;
    pub safe fn pl_forget_region_nodes(regions: Pass);
    pub safe fn pl_region_entry(unit: Region) -> Block;
    pub safe fn pl_region_blocks(unit: Region) -> Reply<Block>;
    pub safe fn pl_module_name(module: Module) -> Reply<u8>;
    pub safe fn pl_function_name(function: Function) -> Reply<u8>;
    pub safe fn pl_block_label(block: Block) -> Reply<u8>;
    pub safe fn pl_print_module(module: Module) -> Reply<u8>;
    pub safe fn pl_print_module_exactly(module: Module) -> Reply<u8>;
    pub safe fn pl_print_function_alone(function: Function) -> Reply<u8>;
    pub safe fn pl_print_function(function: Function) -> Reply<u8>;
    pub safe fn pl_print_block(block: Block) -> Reply<u8>;
    pub safe fn pl_print_instruction(instruction: Instruction) -> Reply<u8>;
    pub safe fn pl_verify_module(module: Module) -> Reply<u8>;
    pub safe fn pl_verify_function(function: Function) -> Reply<u8>;
    pub safe fn pl_gets_machine_code(function: Function) -> bool;

    // edit.cpp
    pub safe fn pl_opcode_name(instruction: Instruction) -> Reply<u8>;
    pub safe fn pl_called_function(instruction: Instruction) -> Option<Function>;
    pub safe fn pl_call_on_entry(function: Function, callee: Text, strings: Slice<Text>);
    pub safe fn pl_machine_function(session: Session, function: Function) -> Option<MachineFunction>;
    pub safe fn pl_print_machine_function(code: MachineFunction) -> Reply<u8>;
    pub safe fn pl_print_machine_function_alone(code: MachineFunction) -> Reply<u8>;
    pub safe fn pl_verify_machine_function(code: MachineFunction) -> Reply<u8>;
    pub safe fn pl_machine_instructions(code: MachineFunction) -> Reply<MachineInstr>;
    pub safe fn pl_machine_opcode_name(instruction: MachineInstr) -> Reply<u8>;
    pub safe fn pl_machine_is_call(instruction: MachineInstr) -> bool;
    pub safe fn pl_machine_is_return(instruction: MachineInstr) -> bool;
    pub safe fn pl_machine_find_opcode(code: MachineFunction, name: Text) -> Option<Opcode>;
    pub safe fn pl_machine_insert_before(instruction: MachineInstr, opcode: Opcode);

    // llvm-c/Core.h
    pub safe fn LLVMGetFirstFunction(module: Module) -> Option<Function>;
    pub safe fn LLVMGetNextFunction(function: Function) -> Option<Function>;
    pub safe fn LLVMIsDeclaration(function: Function) -> c_int;
    pub safe fn LLVMGetFirstBasicBlock(function: Function) -> Option<Block>;
    pub safe fn LLVMGetNextBasicBlock(block: Block) -> Option<Block>;
    pub safe fn LLVMGetFirstInstruction(block: Block) -> Option<Instruction>;
    pub safe fn LLVMGetNextInstruction(instruction: Instruction) -> Option<Instruction>;
}

impl Module {
    /// # Safety
    ///
    /// It must be an `LLVMModuleRef`.
    pub unsafe fn from_address(address: *mut c_void) -> Self {
        Self(NonNull::new(address).expect("the module is null"))
    }

    /// The functions that have a body.
    pub fn definitions(self) -> impl Iterator<Item = Function> {
        std::iter::successors(LLVMGetFirstFunction(self), |&function| LLVMGetNextFunction(function))
            .filter(|function| function.is_defined())
    }
}

impl Function {
    pub fn is_defined(self) -> bool {
        LLVMIsDeclaration(self) == 0
    }
}

// clang.cpp, and clang/ as cpp/clang.h declares it.
#[cfg(feature = "clang")]
unsafe extern "C" {
    pub safe fn pl_follow_clang();
    pub safe fn pl_clang_expand(words: Slice<Text>) -> Reply<u8>;
    pub safe fn pl_clang_arity(word: Text) -> c_int;
    pub safe fn pl_clang_main(words: Slice<Text>, compile: Delegate) -> c_int;
    pub safe fn pl_clang_facts() -> Reply<u8>;
    pub safe fn pl_clang_has_errors() -> bool;
    pub safe fn pl_clang_write_ir(thin_link: bool) -> Reply<u8>;
    pub safe fn pl_clang_rerun() -> Reply<u8>;
}
