//! Running a command for many agents: in parallel, in bounded memory, and past any that is broken.
//!
//! Each agent's answer is printed, in the order of their names, as soon as those before it are.

use std::collections::VecDeque;
use std::io::{self, BufWriter, Stdout, Write};
use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;

use indicatif::ProgressBar;
use mem::plain::{some_of, visible};
use mem::{AgentName, Error, ErrorKind, Memory, Result};
use rayon::{ThreadPool, ThreadPoolBuilder};
use serde_json::{Map, Value};

use super::progress;
use super::reply::{Reply, json_line, one_line};
use super::session::{Session, usage};

/// How far the workers may get ahead of a slow agent, and so how many answers wait in memory.
const WINDOW: usize = 1024;
/// Workers for a job that mostly waits for remotes. An sshd turns away more than ten at a time.
const WAITING_WORKERS: usize = 8;

pub type Fields = Map<String, Value>;

#[derive(clap::Args, Default)]
pub struct Selection {
    /// Do every agent; one that fails does not stop the rest
    #[arg(long)]
    all: bool,
    /// Do every agent of this tenant
    #[arg(long, value_name = "NAME")]
    tenant: Option<String>,
    /// How many agents to do at a time [default: two for each core; for sync, 8; for semantic, 1]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

/// What a job spends its time on.
#[derive(Clone, Copy)]
pub enum Work {
    Computing,
    /// Each worker would load a model of its own.
    #[cfg(feature = "semantic")]
    Embedding,
    Waiting,
}

impl Selection {
    pub fn is_wanted(&self) -> bool {
        self.all || self.tenant.is_some()
    }

    /// Runs `job` for each agent. In JSON, `tally` adds each one's fields to those of the whole.
    pub fn run(
        &self,
        session: &Session,
        work: Work,
        job: impl Fn(&Memory) -> Result<Reply> + Sync,
        tally: fn(&mut Fields, &Value),
    ) -> Result<Reply> {
        if session.globals.dir.is_some() {
            return Err(usage("--all cannot be used with --dir", "leave one of them out"));
        }
        let mut whole = Reply::default();
        let (mut agents, mut failed) = (Vec::new(), Vec::new());
        for tenant in
            self.tenant.clone().map_or_else(|| session.root.tenants(), |one| Ok(vec![one]))?
        {
            match session.root.agents_in(&tenant) {
                Ok(found) => {
                    agents.extend(found.value);
                    whole
                        .warnings
                        .extend(found.warnings.into_iter().filter(|_| self.tenant.is_some()));
                }
                Err(error) if self.tenant.is_some() => return Err(error),
                // A folder that no tenant could have as its name is somebody else's.
                Err(error) if error.kind() == ErrorKind::Name => {}
                Err(error) => failed.push(session.root.redact(&format!("{tenant} ({error})"))),
            }
        }
        let workers = self.jobs.map(usize::from).unwrap_or_else(|| match work {
            // While one waits for the disk to make a change durable, the other has the core.
            Work::Computing => 2 * std::thread::available_parallelism().map_or(1, usize::from),
            #[cfg(feature = "semantic")]
            Work::Embedding => 1,
            Work::Waiting => WAITING_WORKERS,
        });
        let pool = thread_pool(workers.min(agents.len()))?;
        // With no agent at all, the totals are still there.
        tally(&mut whole.fields, &Value::Null);
        let mut printer = Printer {
            out: BufWriter::new(io::stdout()),
            bar: progress::bar("agents", agents.len() as u64),
            is_json: session.is_json(),
            tally,
            whole,
            failed,
            print_error: None,
        };
        printer.put(if session.is_json() { "{\"agents\":[" } else { "" }, "");
        let answer = |agent: &AgentName| Answer::of(session, agent, &job);
        in_order(&pool, &agents, answer, |number, answer| printer.add(number, answer));
        Ok(printer.finish())
    }
}

fn thread_pool(workers: usize) -> Result<ThreadPool> {
    // To rayon, zero threads means one for each core. The stacks are as large as the main thread's.
    let pool = ThreadPoolBuilder::new().num_threads(workers.max(1)).stack_size(8 << 20).build();
    pool.map_err(|cause| {
        Error::new(
            ErrorKind::Io,
            format!("cannot start {workers} threads: {cause}"),
            "lower --jobs",
        )
    })
}

/// Works on the items in parallel, and passes each result to `take` in the items' order.
fn in_order<T: Sync, R: Send>(
    pool: &ThreadPool,
    items: &[T],
    work: impl Fn(&T) -> R + Sync,
    mut take: impl FnMut(usize, R),
) {
    let work = &work;
    pool.in_place_scope_fifo(|scope| {
        let mut jobs = items.iter().enumerate().map(|(number, item)| {
            let (sender, result) = mpsc::sync_channel(1);
            scope.spawn_fifo(move |_| _ = sender.send(work(item)));
            (number, result)
        });
        let mut started: VecDeque<_> = jobs.by_ref().take(WINDOW).collect();
        while let Some((number, result)) = started.pop_front() {
            started.extend(jobs.next());
            // A job that panics sends nothing, and the scope passes its panic on.
            result.into_iter().for_each(|result| take(number, result));
        }
    });
}

/// One agent's reply, formatted and ready to print.
struct Answer {
    name: String,
    out: String,
    err: String,
    /// With `--json`, its entry in `agents`.
    entry: Value,
    /// With `--json`, its warnings for the whole's list.
    warnings: Vec<mem::Warning>,
    has_failed: bool,
    has_error: bool,
}

impl Answer {
    fn of(session: &Session, agent: &AgentName, job: impl Fn(&Memory) -> Result<Reply>) -> Self {
        let memory = session.open_agent(agent);
        // An agent opens only if its names hold no suspect value.
        let name = match &memory {
            Ok(_) => agent.to_string(),
            Err(_) => session.root.redact(&agent.to_string()),
        };
        let crashed = |_| Err(Error::new(ErrorKind::Damaged, "mem crashed", "please report this"));
        let reply = catch_unwind(AssertUnwindSafe(|| job(&memory?))).unwrap_or_else(crashed);
        let mut reply = reply.unwrap_or_else(Reply::failure);
        let mut warnings = reply.warnings.clone();
        warnings.iter_mut().for_each(|warning| warning.message = format!("{name}: {warning}"));
        let mut answer = Self {
            name: name.clone(),
            out: String::new(),
            err: String::new(),
            entry: Value::Null,
            warnings: Vec::new(),
            has_failed: reply.has_failed,
            has_error: reply.error.is_some(),
        };
        if session.is_json() {
            reply.fields.shift_insert(0, "agent".to_owned(), name.into());
            (answer.entry, answer.warnings) = (reply.into_json(), warnings);
            answer.out = json_line(&answer.entry).trim_end().to_owned();
            return answer;
        }
        let text: String = reply.text.lines().flat_map(|line| [&name, ": ", line, "\n"]).collect();
        let error = reply.error.map(|error| format!("error: {name}: {error}; {}", error.hint()));
        let lines = warnings.iter().map(|warning| format!("warning: {warning}")).chain(error);
        Self { out: visible(&text).into_owned(), err: lines.map(one_line).collect(), ..answer }
    }
}

struct Printer {
    out: BufWriter<Stdout>,
    bar: ProgressBar,
    is_json: bool,
    tally: fn(&mut Fields, &Value),
    whole: Reply,
    failed: Vec<String>,
    /// Why the answer could not be printed. The work goes on all the same.
    print_error: Option<io::Error>,
}

impl Printer {
    fn add(&mut self, number: usize, answer: Answer) {
        if self.is_json {
            self.put(if number == 0 { "" } else { "," }, "");
            (self.tally)(&mut self.whole.fields, &answer.entry);
        }
        self.put(&answer.out, &answer.err);
        self.whole.warnings.extend(answer.warnings);
        self.whole.has_failed |= answer.has_failed;
        self.failed.extend(answer.has_error.then_some(answer.name));
        self.bar.inc(1);
    }

    fn put(&mut self, out: &str, err: &str) {
        // Half a line of JSON would share its line with the bar.
        let is_watched = !self.bar.is_hidden();
        if is_watched && self.is_json && io::IsTerminal::is_terminal(&io::stdout()) {
            self.bar.set_draw_target(indicatif::ProgressDrawTarget::hidden());
        }
        let mut print = || {
            let _ = io::stderr().write_all(err.as_bytes());
            self.out.write_all(out.as_bytes())?;
            if is_watched { self.out.flush() } else { Ok(()) }
        };
        let has_text = !(out.is_empty() && err.is_empty());
        let printed = if is_watched && has_text { self.bar.suspend(print) } else { print() };
        self.print_error = self.print_error.take().or(printed.err());
    }

    fn finish(mut self) -> Reply {
        self.put(if self.is_json { "]" } else { "" }, "");
        let print_error = self.print_error.or(self.out.flush().err());
        let mut whole = Reply { is_begun: self.is_json, ..self.whole };
        whole.error = if !self.failed.is_empty() {
            let message = format!("failed for {}", some_of(&self.failed, 20));
            Some(Error::new(ErrorKind::Damaged, message, "fix those; the other agents are done"))
        } else {
            print_error.filter(|cause| cause.kind() != io::ErrorKind::BrokenPipe).map(|cause| {
                let message = format!("cannot print the answer: {cause}");
                Error::new(ErrorKind::Io, message, "any change is saved")
            })
        };
        whole
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    #[test]
    fn results_come_in_order_and_few_wait_for_a_slow_one() {
        let (items, begun) = (Vec::from_iter(0..4 * WINDOW), AtomicUsize::new(0));
        let work = |item: &usize| {
            begun.fetch_add(1, Ordering::SeqCst);
            while *item == 0 && begun.load(Ordering::SeqCst) <= WINDOW {
                std::thread::yield_now();
            }
            *item
        };
        let (mut taken, mut furthest) = (Vec::new(), 0);
        in_order(&thread_pool(3).unwrap(), &items, work, |number, item| {
            furthest = furthest.max(begun.load(Ordering::SeqCst) - number);
            taken.push(item);
        });
        assert_eq!(taken, items);
        assert!((WINDOW..=WINDOW + 3).contains(&furthest), "{furthest}");
    }
}
