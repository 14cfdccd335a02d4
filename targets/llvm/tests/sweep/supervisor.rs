//! Hands edits to a worker, starts another when that dies or hangs, and keeps the log.

use crate::Result;
use crate::edits::{Edit, Edits};
use crate::pieces::Pieces;
use crate::plan::Plan;
use crate::random::Random;
use crate::trial::{self, DECLINED, FAILS, ON, REFUSED, SURVEY, WORKS};
use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

/// The first word of a worker's command line.
pub const WORKER: &str = "worker";

#[derive(Default)]
pub struct Summary {
    /// How many trials had each verdict.
    pub verdicts: BTreeMap<String, usize>,
    pub failures: Vec<String>,
}

pub fn sweep(plan: &Plan) -> Result<Summary> {
    let mut worker = Worker::new(plan)?;
    let edits = Edits::of(&plan.subject, trial::stock(plan)?.schedule())?;
    let logged = fs::read_to_string(plan.log()).unwrap_or_default();
    let logged: HashMap<&str, &str> = logged
        .lines()
        .filter_map(|line| line.split_once('\t'))
        .map(|(edits, rest)| (edits, verdict(rest)))
        .collect();
    let mut log = File::options().create(true).append(true).open(plan.log())?;

    let is_asked = |edit: &&Edit| {
        (plan.kinds.is_empty() || plan.kinds.iter().any(|kind| kind == edit.kind))
            && edit.text.contains(&plan.only)
    };
    let (mut open, refused): (Vec<&Edit>, Vec<&Edit>) =
        edits.all.iter().filter(is_asked).partition(|edit| edits.may_be_accepted(&[edit]));
    Random::new(&plan.seed).shuffle(&mut open);
    let size = open.len() + refused.len();
    println!("{}: {size} edits, of which {} have an unmet requirement", plan.title(), refused.len());

    let mut summary = Summary::default();
    for group in groups(plan, &edits, &open) {
        let text = joined(&group);
        let answer = match logged.get(text.as_str()) {
            Some(&settled @ (WORKS | DECLINED)) => settled.to_owned(),
            _ => {
                let answer = worker.ask(&text, "")?;
                writeln!(log, "{text}\t{answer}")?;
                answer
            }
        };
        if verdict(&answer) == FAILS {
            let failure = worker.shrink(&edits, group, answer.clone())?;
            println!("{failure}");
            summary.failures.push(failure);
        }
        *summary.verdicts.entry(verdict(&answer).to_owned()).or_default() += 1;
    }
    let lost = refused.iter().filter(|edit| logged.get(edit.text.as_str()) == Some(&WORKS)).count();
    println!(
        "{}: {:?}; {lost} that worked in an earlier run are now {REFUSED}",
        plan.title(),
        summary.verdicts
    );
    Ok(summary)
}

fn verdict(answer: &str) -> &str {
    answer.split('\t').next().unwrap_or_default()
}

fn joined(edits: &[&Edit]) -> String {
    edits.iter().map(|edit| edit.text.as_str()).collect::<Vec<_>>().join(" ")
}

/// Each edit alone, or random sets that may be accepted together, in which each edit stands about once.
fn groups<'a>(plan: &Plan, edits: &Edits, open: &[&'a Edit]) -> Vec<Vec<&'a Edit>> {
    if plan.together == 1 {
        return open.iter().take(plan.sample).map(|&edit| vec![edit]).collect();
    }
    let mut open: Vec<&Edit> =
        open.iter().copied().filter(|edit| !["override", "limit"].contains(&edit.kind)).collect();
    let count = if plan.sample == usize::MAX { open.len().div_ceil(plan.together) } else { plan.sample };
    let (mut random, mut next) = (Random::new(&plan.seed), 0);
    let mut group = || {
        let mut group = Vec::new();
        for _ in 0..open.len().min(plan.together) {
            if next == open.len() {
                random.shuffle(&mut open);
                next = 0;
            }
            group.push(open[next]);
            next += 1;
            if !edits.may_be_accepted(&group) {
                group.pop();
            }
        }
        group
    };
    (0..count).map(|_| group()).collect()
}

pub struct Worker<'a> {
    plan: &'a Plan,
    process: Option<(Child, Receiver<String>)>,
}

impl<'a> Worker<'a> {
    /// Makes the pieces, and finds which passes change each.
    pub fn new(plan: &'a Plan) -> Result<Self> {
        let (pieces, mut worker) = (Pieces::prepare(plan)?, Self { plan, process: None });
        let file = trial::survey_file(plan, &pieces);
        if !file.exists() {
            let mut survey = String::new();
            for piece in &pieces.names {
                match worker.ask(SURVEY, piece)?.split_once('\t') {
                    Some((WORKS, found)) => survey += &format!("{piece} {found}\n"),
                    _ => println!("{}: the stock pipeline fails on {piece}, which is left out", plan.title()),
                }
            }
            if survey.is_empty() {
                return Err(
                    format!("{} compiles no piece: see {}", plan.title(), plan.folder.display()).into()
                );
            }
            fs::write(file, survey)?;
            worker.stop();
        }
        Ok(worker)
    }

    /// Gives the verdict and its details, which for a failure are the piece and the cause, with tabs between them.
    pub fn ask(&mut self, edits: &str, piece: &str) -> Result<String> {
        let errors = self.plan.log().with_extension("stderr");
        let (child, lines) = match &mut self.process {
            Some(running) => running,
            none => none.insert(start(self.plan, File::create(&errors)?)?),
        };
        writeln!(child.stdin.as_ref().ok_or("it has a pipe")?, "{edits}\t{piece}")?;
        // In hundredths of a second of CPU time, since the clock says little on a busy machine.
        let (patience, mut since, mut piece) =
            (if self.plan.whole || edits == SURVEY { 6000 } else { 200 }, None, String::new());
        let cause = loop {
            match lines.recv_timeout(Duration::from_millis(500)) {
                Ok(line) => match line.split_once('\t') {
                    Some((ON, name)) => (piece, since) = (name.to_owned(), None),
                    Some((FAILS, cause)) => break cause.to_owned(),
                    Some((WORKS | REFUSED | DECLINED, _)) => return Ok(line),
                    _ => {}
                },
                Err(RecvTimeoutError::Disconnected) => break format!("crash ({})", child.wait()?),
                Err(RecvTimeoutError::Timeout) => {
                    let now = cpu_time(child)?;
                    if now - *since.get_or_insert(now) > patience {
                        break "hang".to_owned();
                    }
                }
            }
        };
        // A failure may have left LLVM in any state.
        self.stop();
        let errors = String::from_utf8_lossy(&fs::read(errors)?).into_owned();
        let hint = errors.lines().find(|line| line.contains("Bad machine code") || line.contains("crashed"));
        Ok(format!("{FAILS}\t{piece}\t{cause} {}", hint.unwrap_or_default()))
    }

    /// Drops the edits without which a set fails too.
    fn shrink(&mut self, edits: &Edits, mut group: Vec<&Edit>, mut answer: String) -> Result<String> {
        let piece = answer.split('\t').nth(1).unwrap_or_default().to_owned();
        let mut step = group.len() / 2;
        while step > 0 {
            let mut start = 0;
            while start < group.len() && group.len() > 1 {
                let rest = [&group[..start], &group[group.len().min(start + step)..]].concat();
                match edits.may_be_accepted(&rest).then(|| self.ask(&joined(&rest), &piece)).transpose()? {
                    Some(again) if verdict(&again) == FAILS => (group, answer) = (rest, again),
                    _ => start += step,
                }
            }
            step /= 2;
        }
        Ok(format!("{}\t{answer}", joined(&group)))
    }

    fn stop(&mut self) {
        if let Some((mut child, _)) = self.process.take() {
            _ = child.kill();
            _ = child.wait();
        }
    }
}

impl Drop for Worker<'_> {
    fn drop(&mut self) {
        self.stop();
    }
}

fn start(plan: &Plan, errors: File) -> Result<(Child, Receiver<String>)> {
    let mut command = Command::new("prlimit");
    command.args(["--as=4000000000", "--core=0"]).arg(std::env::current_exe()?);
    command.args([WORKER, &plan.origin.0.to_string()]).args(&plan.origin.1);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(errors).spawn()?;
    let (output, (sender, lines)) =
        (BufReader::new(child.stdout.take().ok_or("it has a pipe")?), mpsc::channel());
    std::thread::spawn(move || {
        output.lines().map_while(|line| line.ok()).try_for_each(|line| sender.send(line))
    });
    Ok((child, lines))
}

fn cpu_time(child: &Child) -> Result<u64> {
    let status = fs::read_to_string(format!("/proc/{}/stat", child.id()))?;
    let fields = status.rsplit(") ").next().unwrap_or_default().split(' ');
    Ok(fields.skip(11).take(2).map(str::parse::<u64>).sum::<std::result::Result<_, _>>()?)
}
