//! See `README.md` before changing anything here.

mod commands;
mod language;
mod stages;
mod ways_in;

/// What the build script generates.
mod script {
    include!(concat!(env!("OUT_DIR"), "/chips.rs"));
}
