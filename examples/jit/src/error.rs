//! How the JIT fails.

/// Any failure, as its message.
pub type Error = Box<dyn std::error::Error + Send + Sync>;
