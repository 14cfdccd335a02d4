//! Generated code and the runtime, on the toy IR.

mod analyses;
mod bindings;
mod call_graph;
mod loops;
mod nesting;
mod parallel;
mod skipping;
