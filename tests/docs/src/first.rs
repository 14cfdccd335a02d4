//! The tutorial's first program.

include!(concat!(env!("OUT_DIR"), "/first.rs"));
