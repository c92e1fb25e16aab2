//! Size over time against the caps, as the coordinates of an SVG that is 100 units each way.

use std::fmt::Write;

use super::data::SizeAtTime;
use super::render;
use crate::config::Cap;

/// Changes closer together than this are drawn as one step, with their peak.
const STEP: f64 = 0.2;

pub(super) struct Chart {
    /// The path of the line, from left to right.
    pub line: String,
    /// How far down the caps are, if they are near enough to be drawn.
    pub soft: Option<String>,
    pub hard: Option<String>,
    pub cap: Cap,
    pub from: String,
    pub now: u64,
    pub peak: u64,
}

impl Chart {
    /// Draws sizes, oldest first, unless there never was any.
    pub fn new(sizes: &[SizeAtTime], cap: Cap) -> Option<Self> {
        let (first, last) = (sizes.first()?, sizes.last()?);
        let peak = sizes.iter().map(|size| size.bytes).max().filter(|peak| *peak > 0)?;
        // A cap that is far above the line would press it flat.
        let top = [cap.hard, cap.soft]
            .into_iter()
            .find(|cap| *cap <= 2 * peak)
            .map_or(peak, |cap| cap.max(peak));
        let y = |bytes: u64| 100.0 - 88.0 * bytes as f64 / top as f64;
        let level = |cap: u64| (cap <= top).then(|| format!("{:.1}%", y(cap)));
        let span = (last.at - first.at).num_seconds() as f64;
        let x = |at: usize| match span > 0.0 {
            true => 100.0 * (sizes[at].at - first.at).num_seconds() as f64 / span,
            false => 100.0 * at as f64 / sizes.len() as f64,
        };
        let (mut line, mut at) = (format!("M0 {:.1}", y(first.bytes)), 1);
        while at < sizes.len() {
            let close = (at..sizes.len()).take_while(|other| x(*other) - x(at) < STEP).count();
            let step = &sizes[at..at + close];
            let highest = step.iter().map(|size| size.bytes).max()?;
            let _ = write!(line, "H{:.1}V{:.1}V{:.1}", x(at), y(highest), y(step.last()?.bytes));
            at += close;
        }
        Some(Self {
            line: line + "H100",
            soft: level(cap.soft),
            hard: level(cap.hard),
            cap,
            from: render::day_of(&first.at),
            now: last.bytes,
            peak,
        })
    }
}

#[cfg(test)]
mod tests {
    use chrono::DateTime;

    use super::*;

    #[test]
    fn a_short_peak_is_drawn() {
        let size = |(at, bytes)| SizeAtTime { at: DateTime::from_timestamp(at, 0).unwrap(), bytes };
        let sizes = [(0, 0), (5000, 100), (5001, 50), (10_000, 50)].map(size);
        let chart = Chart::new(&sizes, Cap { soft: 50, hard: 100 }).unwrap();
        assert_eq!(chart.line, "M0 100.0H50.0V12.0V56.0H100.0V56.0V56.0H100");
        assert_eq!((chart.soft.as_deref(), chart.hard.as_deref()), (Some("56.0%"), Some("12.0%")));
        let far_below = Chart::new(&sizes, Cap { soft: 5000, hard: 10_000 }).unwrap();
        assert_eq!((far_below.line, far_below.soft, far_below.hard), (chart.line, None, None));
    }
}
