mod ranking;
mod storage;

use chrono::{DateTime, FixedOffset, TimeDelta, Utc};

use super::builder::{SegmentBuilder, Turn};
use super::rank::{TurnHit, TurnRequest, rank_turns};
use super::segment::Segment;
use super::{IndexPart, RunPlace};

fn time(text: &str) -> DateTime<Utc> {
    text.parse().unwrap()
}

fn request(query: &str) -> TurnRequest<'_> {
    let now: DateTime<FixedOffset> = "2026-12-25T12:00:00Z".parse().unwrap();
    TurnRequest { explain: true, ..TurnRequest::new(query, now) }
}

/// Returns turns a minute apart, whose locators count up from zero.
fn dialogue<'a>(texts: &[&'a str]) -> Vec<Turn<'a>> {
    let turn = |(number, text): (usize, &&'a str)| Turn {
        role: ["user", "assistant"][number % 2],
        text,
        at: time("2026-12-01T09:00:00Z") + TimeDelta::minutes(number as i64),
        locator: number as u64,
    };
    texts.iter().enumerate().map(turn).collect()
}

fn build(runs: &[&[Turn<'_>]]) -> Vec<u8> {
    let mut builder = SegmentBuilder::default();
    for run in runs {
        builder.start_run();
        run.iter().for_each(|turn| builder.push(turn));
    }
    builder.finish()
}

/// One segment, in which each run is a conversation of the same number.
struct Index {
    segment: Segment,
    runs: Vec<Option<RunPlace>>,
}

impl Index {
    fn new(conversations: &[&[Turn<'_>]]) -> Self {
        let place = |conversation| Some(RunPlace { conversation, order: (0, 0) });
        Self {
            segment: Segment::open(build(conversations)).unwrap(),
            runs: (0..conversations.len() as u64).map(place).collect(),
        }
    }

    fn of(texts: &[&str]) -> Self {
        Self::new(&[&dialogue(texts)])
    }

    fn parts(&self) -> [IndexPart<'_>; 1] {
        [IndexPart { segment: &self.segment, runs: &self.runs }]
    }

    fn hits(&self, request: &TurnRequest<'_>) -> Vec<TurnHit> {
        rank_turns(&self.parts(), request).unwrap()
    }

    /// Returns the locators of the hits.
    fn search(&self, request: &TurnRequest<'_>) -> Vec<u64> {
        self.hits(request).iter().map(|hit| hit.locator).collect()
    }

    fn find(&self, query: &str) -> Vec<u64> {
        self.search(&request(query))
    }
}
