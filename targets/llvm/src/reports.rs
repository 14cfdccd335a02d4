//! Takes the diagnostics that the C++ layer has gathered for this thread.

use crate::diagnostic::{Diagnostic, Location, Severity};
use crate::error::{Error, Result};
use crate::ffi;

/// Does the work, and gives what LLVM reported meanwhile with its result or in its error.
pub fn gather<T>(work: impl FnOnce() -> Result<T>) -> Result<(T, Vec<Diagnostic>)> {
    // A panic in a pass can leave a failure behind.
    let _ = ffi::check_error();
    let earlier = ffi::pl_count_reports();
    let result = work();
    let reports = ffi::pl_take_reports(earlier).take();
    match result {
        Ok(value) => Ok((value, reports.into_iter().map(diagnostic).collect())),
        Err(error) => {
            // Where LLVM prints the cause, its error only says that it gives up.
            let cause = reports.last().filter(|last| last.severity == ffi::Severity::Printed);
            let cause = cause.map(|last| format!("\n{}", last.message.text().trim_end())).unwrap_or_default();
            Err(Error::with_diagnostics(
                format!("{error}{cause}"),
                reports.into_iter().map(diagnostic).collect(),
            ))
        }
    }
}

fn diagnostic(report: ffi::Report) -> Diagnostic {
    let known = |text: ffi::Reply<u8>| Some(text.text()).filter(|text| !text.is_empty());
    let ffi::Report { severity, message, pass, function, file, line, column, srcloc } = report;
    Diagnostic {
        severity: match severity {
            ffi::Severity::Error => Severity::Error,
            ffi::Severity::Warning => Severity::Warning,
            ffi::Severity::Remark => Severity::Remark,
            ffi::Severity::Note | ffi::Severity::Printed => Severity::Note,
        },
        message: message.text().trim_end().to_owned(),
        pass: known(pass),
        function: known(function),
        location: (line > 0).then(|| Location { file: file.text(), line, column }),
        srcloc: (srcloc > 0).then_some(srcloc as u64),
    }
}
