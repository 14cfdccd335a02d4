//! Runs compiled functions, and checks a file's `; run:` lines.

mod isolate;
mod jit;

use std::fmt;

use cranelift_codegen::data_value::{DataValue, DisplayDataValues};
use cranelift_codegen::ir::UserFuncName;
use cranelift_reader::RunCommand;

use crate::error::{Error, Result};
use crate::module::{Function, Module, RunLine};
use crate::target::Target;
use jit::Call;

/// What [`Module::run`] found. It displays as its messages, then `N passed, N failed`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// The `; run:` lines that held.
    pub passed: usize,
    /// The `; run:` lines that did not, and the lines of either kind whose call trapped.
    pub failed: usize,
    /// A line for each failure and for each `; print:`, in the file's order.
    pub messages: Vec<String>,
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.messages.iter().try_for_each(|message| writeln!(f, "{message}"))?;
        write!(f, "{} passed, {} failed", self.passed, self.failed)
    }
}

impl Module {
    /// Executes the `; run:` and `; print:` lines. The module must have been compiled for `target`, which
    /// must be the host, without `is_pic`.
    ///
    /// On Unix the code runs in a child process, so a trap or a wild store fails one line and no more.
    pub fn run(&self, target: &Target) -> Result<Report> {
        let lines = || {
            let functions = self.functions.iter().enumerate();
            functions.flat_map(|(index, function)| function.run_lines.iter().map(move |line| (index, line)))
        };
        let calls = lines().map(|(function, line)| {
            let (RunCommand::Print(call) | RunCommand::Run(call, ..)) = &line.command;
            Call { function, arguments: &call.args }
        });
        let outcomes = jit::execute(self, target, &calls.collect::<Vec<_>>())?;

        let mut report = Report::default();
        for ((function, line), outcome) in lines().zip(outcomes) {
            let problem = match (&line.command, outcome) {
                (_, Err(crash)) => crash.to_string(),
                (RunCommand::Print(call), Ok(results)) => {
                    report.messages.push(format!("{call} -> {}", DisplayDataValues(&results)));
                    continue;
                }
                (command, Ok(results)) if command.run(|_, _| Ok(results.clone())).is_ok() => {
                    report.passed += 1;
                    continue;
                }
                (_, Ok(results)) => format!("got {}", DisplayDataValues(&results)),
            };
            report.failed += 1;
            let note = misnamed(&self.functions[function], line).unwrap_or_default();
            report.messages.push(format!("{}:{}: {}: {problem}{note}", self.name, line.line, line.text));
        }
        Ok(report)
    }

    /// Calls the function whose [symbol](Function::symbol) is `symbol` once for each list of arguments, under
    /// the same conditions as [`run`](Self::run). A call that traps gives an inner error.
    pub fn call(
        &self,
        target: &Target,
        symbol: &str,
        arguments: &[Vec<DataValue>],
    ) -> Result<Vec<Result<Vec<DataValue>>>> {
        let missing = || Error::new(format_args!("{} has no function `{symbol}`", self.name));
        let function = *self.by_symbol.get(symbol).ok_or_else(missing)?;
        let calls: Vec<Call<'_>> = arguments.iter().map(|arguments| Call { function, arguments }).collect();
        jit::execute(self, target, &calls)
    }
}

/// Cranelift's test files rely on a line calling the function above it, whatever name it gives.
fn misnamed(function: &Function, line: &RunLine) -> Option<String> {
    let (RunCommand::Print(call) | RunCommand::Run(call, ..)) = &line.command;
    (line.text.contains('%') && function.ir.name != UserFuncName::testcase(&call.func))
        .then(|| format!(" (a line calls the function above it, here {})", function.ir.name))
}
