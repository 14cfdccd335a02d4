//! One output for runs that go on at the same time, or inside each other.

use super::unwind::lock;
use std::collections::HashMap;
use std::io::{self, Write};
use std::sync::Mutex;
use std::thread::{self, ThreadId};

/// A trace writes half a line before a pass runs. If another thread writes before the other half, the line is ended
/// there, and is later written again whole.
pub(super) struct Sink<'a>(Mutex<Lines<'a>>);

struct Lines<'a> {
    output: Box<dyn Write + Send + 'a>,
    /// What each thread has written of its line.
    begun: HashMap<ThreadId, Vec<u8>>,
    last: Option<ThreadId>,
}

impl<'a> Sink<'a> {
    pub(super) fn new(output: impl Write + Send + 'a) -> Self {
        Self(Mutex::new(Lines { output: Box::new(output), begun: HashMap::new(), last: None }))
    }
}

impl Write for &Sink<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let (Lines { output, begun, last }, thread) = (&mut *lock(&self.0), thread::current().id());
        let mut line = begun.remove(&thread).unwrap_or_default();
        if let Some(other) = last.replace(thread).filter(|&other| other != thread) {
            if begun.contains_key(&other) {
                output.write_all(b"\n")?;
            }
            output.write_all(&line)?;
        }
        output.write_all(bytes)?;
        match bytes.iter().rposition(|&byte| byte == b'\n') {
            Some(end) => line = bytes[end + 1..].to_vec(),
            None => line.extend(bytes),
        }
        if !line.is_empty() {
            begun.insert(thread, line);
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        lock(&self.0).output.flush()
    }
}
