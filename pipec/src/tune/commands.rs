//! One try: the measure, and then the test if the candidate could be kept.

use std::time::Duration;

use super::journal::Sample;
use crate::report::Failure;
use crate::shell::{Candidate, Ran};

#[derive(Clone, Copy)]
pub struct Commands<'a> {
    /// The candidates' target.
    pub name: &'a str,
    /// What messages call the measure.
    pub role: &'a str,
    pub measure: &'a str,
    pub test: Option<&'a str>,
    pub timeout: Option<Duration>,
}

/// Why a candidate does not count.
pub struct Fault {
    pub what: String,
    pub ran: Ran,
}

impl Commands<'_> {
    /// Tries the candidate with this `text`. It is tested if it measures `test_up_to` or less.
    pub fn run(&self, text: &str, test_up_to: f64) -> Result<(Sample, Option<Fault>), Failure> {
        let candidate = Candidate::new(text, self.name)?;
        let ran = candidate.run(self.measure, self.timeout)?;
        let mut sample =
            Sample { value: None, is_tested: self.test.is_none(), seconds: ran.took.as_secs_f64() };
        if !ran.end.is_success() {
            return Ok((sample, Some(Fault { what: format!("the {} fails ({})", self.role, ran.end), ran })));
        }
        let last = ran.stdout.split_whitespace().next_back();
        let Some(value) = last.and_then(|word| word.parse().ok()).filter(|value: &f64| value.is_finite())
        else {
            let what = format!("the {}'s standard output does not end in a number", self.role);
            return Ok((sample, Some(Fault { what, ran })));
        };
        if let Some(test) = self.test.filter(|_| value <= test_up_to) {
            let ran = candidate.run(test, self.timeout)?;
            (sample.is_tested, sample.seconds) = (true, sample.seconds + ran.took.as_secs_f64());
            if !ran.end.is_success() {
                return Ok((sample, Some(Fault { what: format!("the test fails ({})", ran.end), ran })));
            }
        }
        Ok((Sample { value: Some(value), ..sample }, None))
    }

    /// The same for a pipeline that must work, which messages call `whom`. Gives its value too.
    pub fn insist(&self, text: &str, test_up_to: f64, whom: &str) -> Result<(Sample, f64), Failure> {
        match self.run(text, test_up_to)? {
            (_, Some(Fault { what, ran })) => {
                Err(Failure::Input(format!("on {whom}, {what}{}", ran.last_output())))
            }
            (sample, None) => Ok((sample, sample.value.unwrap_or_default())),
        }
    }

    /// Without a limit of the user's, a command has ten times as long as the start took.
    pub fn limit_time(&mut self, start: Sample) {
        let limit = Duration::from_secs((10.0 * start.seconds).ceil().max(10.0) as u64);
        self.timeout.get_or_insert(limit);
    }
}
