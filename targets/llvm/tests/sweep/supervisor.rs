//! Hands edits to a worker, starts another when that dies or hangs, and keeps the log.

use crate::Result;
use crate::edits::{Edit, Edits};
use crate::pieces::Pieces;
use crate::plan::Plan;
use crate::random::Random;
use crate::trial::{self, DECLINED, FAILS, ON, REFUSED, SURVEY, WORKS};
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

/// The first word of a worker's command line.
pub const WORKER: &str = "worker";

#[derive(Default)]
pub struct Summary {
    /// How many edits had each verdict.
    pub verdicts: BTreeMap<String, usize>,
    pub failures: Vec<String>,
}

impl Summary {
    fn count(&mut self, verdict: &str) {
        *self.verdicts.entry(verdict.to_owned()).or_default() += 1;
    }
}

/// Takes one edit, or a set that fails although its parts do not, and its answer.
type Record<'a> = dyn FnMut(&[&Edit], &str) -> Result<()> + 'a;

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

    let (mut summary, mut waiting) = (Summary::default(), VecDeque::new());
    for edit in open.into_iter().take(plan.sample) {
        match logged.get(edit.text.as_str()) {
            Some(&settled @ (WORKS | DECLINED)) => summary.count(settled),
            _ => waiting.push_back(edit),
        }
    }
    while !waiting.is_empty() {
        let set = take_set(&mut waiting, plan.together, &edits);
        worker.settle(&edits, &set, &mut |set, answer| {
            if let [edit] = set {
                writeln!(log, "{}\t{answer}", edit.text)?;
            }
            summary.count(verdict(answer));
            if verdict(answer) == FAILS {
                println!("{}\t{answer}", joined(set));
                summary.failures.push(joined(set));
            }
            Ok(())
        })?;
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

/// The first edit, and others that may be accepted with it and are of other passes, which could hide its effect.
fn take_set<'a>(waiting: &mut VecDeque<&'a Edit>, size: usize, edits: &Edits) -> Vec<&'a Edit> {
    let (mut set, mut next) = (Vec::from_iter(waiting.pop_front()), 0);
    while set.len() < size && set[0].pass.is_some() && next < waiting.len().min(4 * size) {
        let edit = waiting[next];
        let is_apart = edit.pass.is_some() && set.iter().all(|other| other.pass != edit.pass);
        if is_apart && edits.may_be_accepted(&[&set[..], &[edit]].concat()) {
            set.extend(waiting.remove(next));
        } else {
            next += 1;
        }
    }
    set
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

    /// Records an answer for each edit of a set.
    fn settle(&mut self, edits: &Edits, set: &[&Edit], record: &mut Record<'_>) -> Result<()> {
        let answer = self.ask(&joined(set), "")?;
        if set.len() == 1 || verdict(&answer) == WORKS {
            return set.iter().try_for_each(|&edit| record(&[edit], &answer));
        }
        if verdict(&answer) != FAILS {
            let (first, second) = set.split_at(set.len() / 2);
            return [first, second].into_iter().try_for_each(|half| self.settle(edits, half, record));
        }
        let (culprits, answer) = self.shrink(edits, set.to_vec(), answer)?;
        // One edit can rightly leave no work for the pass that another moves.
        if culprits.len() == 1 || !answer.contains(trial::LOST) {
            record(&culprits, &answer)?;
        }
        let (culprits, others): (Vec<&Edit>, Vec<&Edit>) =
            set.iter().partition(|edit| culprits.iter().any(|culprit| culprit.text == edit.text));
        let alone = culprits.chunks(1).filter(|_| culprits.len() > 1);
        alone
            .chain([&others[..]])
            .filter(|set| !set.is_empty())
            .try_for_each(|set| self.settle(edits, set, record))
    }

    /// Drops the edits without which a set fails too, on the piece that it failed on.
    fn shrink<'e>(
        &mut self,
        edits: &Edits,
        mut set: Vec<&'e Edit>,
        mut answer: String,
    ) -> Result<(Vec<&'e Edit>, String)> {
        let piece = answer.split('\t').nth(1).unwrap_or_default().to_owned();
        let mut step = set.len().div_ceil(2);
        loop {
            let mut start = 0;
            while start < set.len() && set.len() > step {
                let rest = [&set[..start], &set[set.len().min(start + step)..]].concat();
                match edits.may_be_accepted(&rest).then(|| self.ask(&joined(&rest), &piece)).transpose()? {
                    Some(again) if verdict(&again) == FAILS => (set, answer) = (rest, again),
                    _ => start += step,
                }
            }
            if step == 1 {
                return Ok((set, answer));
            }
            step = step.div_ceil(2);
        }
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
    // Naming the frames of a crash would take longer than many trials.
    command.env("LLVM_DISABLE_SYMBOLIZATION", "1");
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
