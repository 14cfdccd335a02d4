//! A `main` that uses `?` prints the `Debug` form, which must be the message.

use crate::support::Folder;
use pipeline_runtime::{Ir, PassManager, Runner, Settings, from_fn, level};
use std::fmt;
use toy_driver::Toyc;

#[test]
fn a_main_that_uses_the_question_mark_prints_the_message() {
    let stderr = |words: &str| Folder::new().phasec(words).fails(1, &[]).stderr;
    assert_eq!(stderr("--set fault=fail"), "Error: pass `fault` failed on lucky: 13 is unlucky\n");
    assert_eq!(stderr("--set grwo=true"), "Error: no phase has an option `grwo`; did you mean `grow`?\n");
    let error = Toyc::definition().schedule(Settings::new().with("opt", "O9")).unwrap_err();
    assert_eq!(format!("{error:?}"), error.to_string());
}

#[derive(Debug)]
struct Overflow(u8);

impl fmt::Display for Overflow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} is too large", self.0)
    }
}

#[derive(Debug)]
struct OnlyDebug;

/// The `Debug` form of a run that fails with this error.
macro_rules! failure {
    ($ty:ty, $error:expr) => {{
        struct Tiny;
        impl Ir for Tiny {
            type Env = ();
            type Error = $ty;
        }
        level!(Tiny in Tiny);
        let mut passes = PassManager::<Tiny>::new();
        passes.add("fold", from_fn::<Tiny, _, _>(|_, _| Err::<(), _>($error)));
        format!("{:?}", Runner::new().run::<Tiny>(&mut passes, &mut Tiny, &()).unwrap_err())
    }};
}

#[test]
fn the_irs_own_error_is_displayed_if_it_can_be() {
    assert_eq!(failure!(Overflow, Overflow(9)), "pass `fold` failed on Tiny: 9 is too large");
    assert_eq!(failure!(OnlyDebug, OnlyDebug), "pass `fold` failed on Tiny: OnlyDebug");
}
