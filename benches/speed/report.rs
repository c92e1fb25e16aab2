//! The table of timings.

use std::time::Duration;

use crate::common::{judged, print_header, print_row};
use crate::timing::Timing;

/// What a row is compared with, and the limits that it should keep to.
#[derive(Clone, Copy)]
pub struct Target {
    pub peer: &'static str,
    pub ratio: Option<f64>,
    pub megabytes: Option<f64>,
}

pub fn header() {
    print_header(&["Command", "Time", "Peer", "Peer's time", "Ratio", "Target", "Peak", "Limit"]);
}

pub fn row(name: &str, target: Target, timing: &Timing) {
    let (ratio, peak) = (timing.own.div_duration_f64(timing.peer), timing.peak_megabytes);
    let digits = if ratio < 0.1 { 3 } else { 2 };
    let milliseconds = |time: Duration| format!("{:.1} ms", time.as_secs_f64() * 1e3);
    print_row(&[
        name.to_owned(),
        milliseconds(timing.own),
        target.peer.to_owned(),
        milliseconds(timing.peer),
        judged(format!("{ratio:.digits$}×"), target.ratio.is_none_or(|most| ratio <= most)),
        target.ratio.map(|most| format!("{}×", (most * 100.0).round() / 100.0)).unwrap_or_default(),
        peak.map(|peak| {
            judged(format!("{peak:.0} MB"), target.megabytes.is_none_or(|limit| peak < limit))
        })
        .unwrap_or_default(),
        target.megabytes.map(|limit| format!("{limit} MB")).unwrap_or_default(),
    ]);
}
