//! Questions that only an installed `opt` can answer.

use std::io::ErrorKind;
use std::path::PathBuf;
use std::process::{Command, Stdio};

/// LLVM's `opt` program, which spells out what the table of passes cannot.
#[derive(Debug, Default)]
pub struct Opt {
    /// The program; by default `opt-22`, or else `opt`.
    pub program: Option<PathBuf>,
    /// The target, whose own passes join LLVM's.
    pub triple: Option<String>,
}

impl Opt {
    /// `passes` as LLVM prints it, with every pass and walk written out; or the reason why it does not.
    pub(super) fn spell_out(&self, passes: &str) -> Result<String, String> {
        let programs =
            self.program.clone().map_or_else(|| vec!["opt-22".into(), "opt".into()], |program| vec![program]);
        for program in &programs {
            let output = Command::new(program)
                .arg(format!("-passes={passes}"))
                .args(["-print-pipeline-passes", "-disable-verify", "-disable-output"])
                .args(self.triple.iter().map(|triple| format!("-mtriple={triple}")))
                .stdin(Stdio::null())
                .output();
            return match output {
                Err(error) if error.kind() == ErrorKind::NotFound => continue,
                Err(error) => Err(format!("cannot run `{}`: {error}", program.display())),
                Ok(output) if output.status.success() => {
                    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
                }
                Ok(output) => {
                    Err(match String::from_utf8_lossy(&output.stderr).lines().find(|line| !line.is_empty()) {
                        Some(reason) => reason.to_owned(),
                        None => format!("`{}` ended with {}", program.display(), output.status),
                    })
                }
            };
        }
        Err(format!(
            "`{}` was not found; install LLVM 22, or name its `opt` with `--opt`",
            programs[0].display()
        ))
    }
}
