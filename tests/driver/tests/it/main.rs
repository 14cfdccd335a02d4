//! The drivers' flags, through the `toyc` command and through the typed API.

mod api;
mod choosing;
mod dumps;
mod errors;
mod extensions;
mod instances;
mod loading;
mod manual;
#[cfg(target_os = "linux")]
mod output;
#[cfg(unix)]
mod reproducer;
mod session;
mod support;
mod watching;
