use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use chrono::TimeDelta;
use fastrand::Rng;

use super::{Index, build, dialogue, request, time};
use crate::search::score::Signal;
use crate::search::turns::builder::Turn;
use crate::search::turns::pages::ReadAt;
use crate::search::turns::rank::{TurnHit, TurnRequest, rank_turns, rank_turns_with_meaning};
use crate::search::turns::segment::Segment;
use crate::search::turns::{IndexPart, RunPlace, SegmentError};

const QUERIES: [&str; 6] = [
    "pump",
    "when did Ann replace the gasket",
    "invocie for order A-1042 on 2 December",
    "what did Bob say",
    "health 東京 w17",
    "the",
];

fn texts(random: &mut Rng, count: usize) -> Vec<String> {
    let words: Vec<&str> =
        "pump gasket replaced invoice order A-1042 healthier health the Ann 東京 yesterday ?"
            .split(' ')
            .collect();
    let word = |random: &mut Rng| match words.get(random.usize(..words.len() * 3)) {
        Some(word) => (*word).to_owned(),
        None => format!("w{}", random.usize(..400)),
    };
    let mut text = || (0..random.usize(..8)).map(|_| word(random)).collect::<Vec<_>>().join(" ");
    (0..count).map(|_| text()).collect()
}

fn turns<'a>(random: &mut Rng, texts: &'a [String]) -> Vec<Turn<'a>> {
    let mut turns = dialogue(&texts.iter().map(String::as_str).collect::<Vec<_>>());
    for (number, turn) in turns.iter_mut().enumerate() {
        turn.role = ["Ann", "Bob", "user"][random.usize(..3)];
        turn.at += TimeDelta::hours(number as i64 % 60 + random.i64(-3..=0));
    }
    turns
}

type Answer = Vec<(u64, bool, f32, Vec<Signal>)>;

fn answer(hits: Vec<TurnHit>) -> Answer {
    hits.into_iter().map(|hit| (hit.locator, hit.is_direct, hit.score, hit.signals)).collect()
}

#[test]
fn the_answer_does_not_depend_on_runs_segments_or_dead_turns() {
    for seed in 0..20 {
        let random = &mut Rng::with_seed(seed);
        let texts = texts(random, 180);
        let turns = turns(random, &texts);
        let conversations: Vec<_> = turns.chunks(60).collect();
        let whole = Index::new(&conversations);
        let dead = dialogue(&["Ann's invocie for the pump gasket", "healthy order A-1042"]);

        let mut runs = vec![(None, &dead[..]), (None, &[]), (None, &turns[..30])];
        for (conversation, mut rest) in (0..).zip(conversations) {
            while !rest.is_empty() {
                let run = rest.split_off(..random.usize(1..=rest.len().min(9))).unwrap();
                runs.push((Some(RunPlace { conversation, order: (0, run[0].locator) }), run));
            }
        }
        random.shuffle(&mut runs);
        let chunks: Vec<_> = runs.chunks(random.usize(1..20)).collect();
        let index = |chunk: &&[(Option<RunPlace>, &[Turn<'_>])]| {
            let (runs, turns): (Vec<_>, Vec<_>) = chunk.iter().copied().unzip();
            Index { segment: Segment::open(build(&turns)).unwrap(), runs }
        };
        let indexes: Vec<Index> = chunks.iter().map(index).collect();
        let parts: Vec<IndexPart<'_>> = indexes.iter().flat_map(Index::parts).collect();

        let cosine = |locator: u64| Some((locator % 7) as f32 / 15.0);
        for query in QUERIES {
            let request = TurnRequest {
                now: "2026-12-25T12:00:00+09:00".parse().unwrap(),
                conversation: random.bool().then_some(1),
                since: random.bool().then(|| time("2026-12-01T20:00:00Z")),
                ..request(query)
            };
            let expected = answer(whole.hits(&request));
            assert!(seed > 0 || !expected.is_empty(), "{query}");
            assert_eq!(answer(rank_turns(&parts, &request).unwrap()), expected, "{seed} {query}");

            let split = rank_turns_with_meaning(&parts, &request, |place| {
                cosine(chunks[place.part][place.run].1[place.turn].locator)
            });
            let whole = rank_turns_with_meaning(&whole.parts(), &request, |place| {
                cosine((place.run * 60 + place.turn) as u64)
            });
            assert_eq!(answer(split.unwrap()), answer(whole.unwrap()), "{seed} {query}");
        }
    }
}

fn search(source: impl ReadAt + 'static, query: &str) -> Result<Answer, SegmentError> {
    let segment = Segment::open(source)?;
    let runs = [Some(RunPlace { conversation: 0, order: (0, 0) })];
    rank_turns(&[IndexPart { segment: &segment, runs: &runs }], &request(query)).map(answer)
}

fn random_segment(seed: u64, count: usize) -> Vec<u8> {
    let random = &mut Rng::with_seed(seed);
    let texts = texts(random, count);
    build(&[&turns(random, &texts)])
}

#[test]
fn damage_gives_an_error_or_the_right_answer() {
    let (bytes, other) = (random_segment(1, 400), random_segment(2, 400));
    let expected = search(bytes.clone(), QUERIES[2]).unwrap();
    let mut errors = 0;
    for at in (0..bytes.len()).step_by(13) {
        assert!(search(bytes[..at].to_vec(), QUERIES[2]).is_err(), "cut at {at}");
        let mut flipped = bytes.clone();
        flipped[at] ^= 1 << (at % 8);
        let mixed = [&bytes[..at.max(8)], other.get(at.max(8)..).unwrap_or_default()].concat();
        for damaged in [flipped, mixed] {
            match search(damaged, QUERIES[2]) {
                Ok(answer) => assert_eq!(answer, expected, "damage at {at}"),
                Err(_) => errors += 1,
            }
        }
    }
    assert!(errors > 0);
}

#[test]
fn an_empty_index_finds_nothing() {
    assert_eq!(search(build(&[]), "pump").unwrap(), []);
    assert!(rank_turns(&[], &request("pump")).unwrap().is_empty());
}

struct Metered(Vec<u8>, Arc<AtomicUsize>);

impl ReadAt for Metered {
    fn size(&self) -> io::Result<u64> {
        self.0.size()
    }

    fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        self.1.fetch_add(buffer.len(), Ordering::Relaxed);
        self.0.read_exact_at(buffer, offset)
    }
}

#[test]
fn a_query_reads_a_small_part_of_a_segment() {
    let (bytes, read) = (random_segment(1, 30_000), Arc::<AtomicUsize>::default());
    let size = bytes.len();
    assert_eq!(search(Metered(bytes, Arc::clone(&read)), "gasket").unwrap().len(), 10);
    assert!(read.load(Ordering::Relaxed) < size / 5);
}
