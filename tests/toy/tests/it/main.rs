//! Generated code and the runtime, on the toy IR.

mod bindings;
mod nesting;
