//! Generated code and the runtime, on the toy IR.

mod analyses;
mod bindings;
mod call_graph;
mod counts;
mod enums;
mod generics;
mod loops;
mod namesakes;
mod nesting;
mod parallel;
mod skipping;
mod when;
