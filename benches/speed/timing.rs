//! Times two commands in turn, so that a busy machine slows both alike.

use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

use crate::common::store::run;

pub const TIME: &str = "/usr/bin/time";

const LEAST_ROUNDS: usize = 3;
const MOST_ROUNDS: usize = 41;
/// After this long, a comparison stops short of the most rounds.
const PATIENCE: Duration = Duration::from_secs(2);

/// A command to be run many times.
pub struct Trial<'a> {
    prepare: Box<dyn FnMut() -> Result<Command> + 'a>,
    expected: &'static str,
}

/// The medians of a comparison.
pub struct Timing {
    pub own: Duration,
    pub peer: Duration,
    /// `None` for a server, which `time` does not see to its end.
    pub peak_megabytes: Option<f64>,
}

impl<'a> Trial<'a> {
    /// `prepare` is not timed. The command must print `expected`, in any case, and no warning.
    pub fn new(expected: &'static str, prepare: impl FnMut() -> Result<Command> + 'a) -> Self {
        Self { prepare: Box::new(prepare), expected }
    }

    pub fn against(mut self, mut peer: Trial<'_>) -> Result<Timing> {
        let (own, peer) = in_turn(|| self.time(), || peer.time())?;
        Ok(Timing { own, peer, peak_megabytes: Some(self.peak_megabytes()?) })
    }

    /// Compares without the peak, for a command with an input, which `time` would not get.
    pub fn beside(mut self, mut peer: Trial<'_>) -> Result<Timing> {
        let (own, peer) = in_turn(|| self.time(), || peer.time())?;
        Ok(Timing { own, peer, peak_megabytes: None })
    }

    pub fn time(&mut self) -> Result<Duration> {
        let mut command = (self.prepare)()?;
        let started = Instant::now();
        let output = run(&mut command)?;
        let elapsed = started.elapsed();
        if !output.stderr.is_empty() {
            let warning = String::from_utf8_lossy(&output.stderr);
            bail!("{command:?} warned: {}", warning.trim());
        }
        if !String::from_utf8_lossy(&output.stdout).to_lowercase().contains(self.expected) {
            bail!("{command:?} did not print `{}`", self.expected);
        }
        Ok(elapsed)
    }

    /// A child of this process would inherit its high-water mark, so `time` starts the command.
    fn peak_megabytes(&mut self) -> Result<f64> {
        let (flags, unit): (&[&str], f64) = if cfg!(target_os = "macos") {
            (&["-l"], 1.0)
        } else {
            (&["-f", "%M maximum resident set size"], 1024.0)
        };
        let command = (self.prepare)()?;
        let mut timed = Command::new(TIME);
        timed.args(flags).arg(command.get_program()).args(command.get_args());
        for (name, value) in command.get_envs() {
            match value {
                Some(value) => timed.env(name, value),
                None => timed.env_remove(name),
            };
        }
        let report = String::from_utf8(run(&mut timed)?.stderr)?;
        let size = report.lines().find_map(|line| line.strip_suffix("maximum resident set size"));
        let size = size.with_context(|| format!("{TIME} gave no peak memory: {report}"))?;
        Ok(size.trim().parse::<f64>()? * unit / 1e6)
    }
}

/// Returns the medians of two things that time themselves.
pub fn in_turn(
    mut own: impl FnMut() -> Result<Duration>,
    mut peer: impl FnMut() -> Result<Duration>,
) -> Result<(Duration, Duration)> {
    // The first round fills the caches.
    own()?;
    peer()?;
    let (started, mut times, mut other) = (Instant::now(), Vec::new(), Vec::new());
    while times.len() < LEAST_ROUNDS || times.len() < MOST_ROUNDS && started.elapsed() < PATIENCE {
        times.push(own()?);
        other.push(peer()?);
    }
    Ok((median(times), median(other)))
}

pub fn median(mut times: Vec<Duration>) -> Duration {
    times.sort_unstable();
    times[times.len() / 2]
}
