//! Generated code and the runtime, on the toy IR.

mod analyses;
mod bindings;
mod call_graph;
mod generics;
mod loops;
mod nesting;
mod parallel;
mod skipping;
