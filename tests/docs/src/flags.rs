//! The tutorial's program with the driver flags.

include!(concat!(env!("OUT_DIR"), "/flags.rs"));
