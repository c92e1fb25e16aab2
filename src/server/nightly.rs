//! Consolidating every agent once a day, one after another, so that requests keep their cores.

use std::sync::mpsc::{self, RecvTimeoutError, Sender, TryRecvError};
use std::time::{Duration, Instant};

use chrono::{DateTime, Local, NaiveTime, TimeDelta};
use serde_json::json;

use super::log::Log;
use crate::error::{Error, Result};
use crate::memory::Memory;
use crate::store::Root;

/// Starts the thread. It ends, between two agents, when the value returned is dropped.
pub(super) fn start(root: Root, time: NaiveTime, log: Log) -> Sender<()> {
    let (alive, ended) = mpsc::channel();
    std::thread::spawn(move || {
        let wait = || until(time, root.clock().now().with_timezone(&Local));
        while ended.recv_timeout(wait()) == Err(RecvTimeoutError::Timeout) {
            let goes_on = || ended.try_recv() == Err(TryRecvError::Empty);
            if let Err(error) = consolidate_all(&root, &log, goes_on) {
                log.event("consolidate", json!({"error": error.kind()}));
            }
        }
    });
    alive
}

fn until(time: NaiveTime, now: DateTime<Local>) -> Duration {
    let ahead = time - now.time();
    let ahead = if ahead > TimeDelta::zero() { ahead } else { ahead + TimeDelta::days(1) };
    ahead.to_std().unwrap_or_default()
}

fn consolidate_all(root: &Root, log: &Log, goes_on: impl Fn() -> bool) -> Result<()> {
    let (root, began) = (root.reopen()?, Instant::now());
    let (mut agents, mut failed) = (0, 0);
    for name in root.agents()?.iter().take_while(|_| goes_on()) {
        let consolidate = || -> Result<Option<Error>> {
            let memory = Memory::open(&root, name)?.with_actor("nightly");
            // An agent that was removed since the listing must not come back.
            match memory.agent.folder()? {
                Some(_) => Ok(memory.consolidate_if_due(false)?.value.error()),
                None => Ok(None),
            }
        };
        agents += 1;
        if let Some(error) = consolidate().unwrap_or_else(Some) {
            failed += 1;
            let agent = root.redact(&name.to_string());
            log.event("consolidate", json!({"agent": agent, "error": error.kind()}));
        }
    }
    let ms = began.elapsed().as_millis();
    log.event("consolidated", json!({"agents": agents, "failed": failed, "ms": ms}));
    Ok(())
}

#[cfg(test)]
mod tests {
    use chrono::TimeZone;

    use super::*;

    #[test]
    fn the_next_run_is_today_or_else_tomorrow() {
        let now = Local.with_ymd_and_hms(2026, 1, 15, 3, 17, 0).unwrap();
        let hours =
            |hour| until(NaiveTime::from_hms_opt(hour, 17, 0).unwrap(), now).as_secs() / 3600;
        assert_eq!([hours(4), hours(3), hours(2)], [1, 24, 23]);
    }
}
