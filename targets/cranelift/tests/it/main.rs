//! Tests of the library and of `pipe-clif`.

mod cli;
mod debugging;
mod docs;
mod f16;
mod input;
mod optimize;
mod random;
mod shared;
mod stock;
mod support;
mod targets;
