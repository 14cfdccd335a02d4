//! Makes calls that may trap, in a child process, so that one trap fails one call.

#![allow(unsafe_code)]

use crate::error::Result;

/// Room for one argument or result.
#[derive(Clone, Copy, Default)]
#[repr(C, align(16))]
pub(super) struct Slot(pub(super) [u8; 16]);

/// Calls `call` on each `width` slots in turn, and returns for each whether it came back.
#[cfg(not(unix))]
pub(super) fn each(
    slots: &mut [Slot],
    width: usize,
    call: impl Fn(usize, &mut [Slot]),
) -> Result<Vec<Result<()>>> {
    slots.chunks_mut(width).enumerate().for_each(|(index, slots)| call(index, slots));
    Ok(vec![Ok(()); slots.len() / width])
}

#[cfg(unix)]
pub(super) use unix::each;

#[cfg(unix)]
mod unix {
    use std::io;
    use std::os::unix::process::ExitStatusExt;
    use std::process::ExitStatus;
    use std::ptr;

    use super::{Result, Slot};
    use crate::error::Error;

    /// Calls `call` on each `width` slots in turn, and returns for each whether it came back. `call` must not
    /// take a lock of this process, which another thread may have held when it forked.
    pub(in crate::run) fn each(
        slots: &mut [Slot],
        width: usize,
        call: impl Fn(usize, &mut [Slot]),
    ) -> Result<Vec<Result<()>>> {
        let os_error =
            |error| Error::new(format_args!("cannot start a process for the code to run in: {error}"));
        let count = slots.len() / width;
        let mut shared = Shared::new(slots.len() + 1).map_err(os_error)?;
        shared.slots()[1..].copy_from_slice(slots);

        let mut outcomes = Vec::with_capacity(count);
        while outcomes.len() < count {
            let first = outcomes.len();
            let status = in_child(|| {
                let (progress, slots) = shared.slots().split_at_mut(1);
                for (index, slots) in slots.chunks_mut(width).enumerate().skip(first) {
                    call(index, slots);
                    // SAFETY: a write through a reference. It is volatile because the next call may not return.
                    unsafe { ptr::write_volatile(&mut progress[0], Slot((index as u128 + 1).to_ne_bytes())) }
                }
            });
            let status = status.map_err(os_error)?;
            let finished = usize::try_from(u128::from_ne_bytes(shared.slots()[0].0)).unwrap_or(first);
            outcomes.resize(finished.clamp(first, count), Ok(()));
            if outcomes.len() < count {
                outcomes.push(Err(Error::new(match status.signal() {
                    Some(libc::SIGILL | libc::SIGFPE | libc::SIGTRAP) => format!("trapped, {status}"),
                    Some(_) => format!("crashed, {status}"),
                    None => format!("did not return, {status}"),
                })));
            }
        }
        slots.copy_from_slice(&shared.slots()[1..]);
        Ok(outcomes)
    }

    fn in_child(work: impl FnOnce()) -> io::Result<ExitStatus> {
        // SAFETY: the child only makes system calls and runs `work`, which takes no lock, and then leaves
        // through `_exit`, so that none of the parent's destructors or buffers is touched twice.
        let child = unsafe {
            let child = libc::fork();
            if child == 0 {
                // A trap is an answer, not a reason for a core file or for Rust's stack overflow message.
                libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
                for signal in [libc::SIGSEGV, libc::SIGBUS, libc::SIGINT, libc::SIGTERM] {
                    libc::signal(signal, libc::SIG_DFL);
                }
                // An endless loop must not outlive a parent that was killed.
                #[cfg(target_os = "linux")]
                libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
                work();
                // What the code printed through C's stdio.
                libc::fflush(ptr::null_mut());
                libc::_exit(0);
            }
            child
        };
        let mut status = 0;
        // SAFETY: `status` is valid for the write.
        while child == -1 || unsafe { libc::waitpid(child, &mut status, 0) } == -1 {
            let error = io::Error::last_os_error();
            if child == -1 || error.kind() != io::ErrorKind::Interrupted {
                return Err(error);
            }
        }
        Ok(ExitStatus::from_raw(status))
    }

    /// Zeroed slots that a child process shares with its parent.
    struct Shared {
        start: *mut Slot,
        count: usize,
    }

    impl Shared {
        fn new(count: usize) -> io::Result<Self> {
            let (access, kind) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_SHARED | libc::MAP_ANON);
            // SAFETY: a new anonymous mapping aliases nothing.
            let start =
                unsafe { libc::mmap(ptr::null_mut(), count * size_of::<Slot>(), access, kind, -1, 0) };
            if start == libc::MAP_FAILED {
                return Err(io::Error::last_os_error());
            }
            Ok(Self { start: start.cast(), count })
        }

        fn slots(&mut self) -> &mut [Slot] {
            // SAFETY: the mapping is page-aligned and this long, and the parent only waits while a child lives.
            unsafe { std::slice::from_raw_parts_mut(self.start, self.count) }
        }
    }

    impl Drop for Shared {
        fn drop(&mut self) {
            // SAFETY: this is the mapping that `new` made, and nothing borrows it any more.
            unsafe { libc::munmap(self.start.cast(), self.count * size_of::<Slot>()) };
        }
    }
}
