//! A simulated year of an agent that only ever appends, with nightly consolidation and no model.
//!
//! `cargo run --release --example year > docs/images/year.svg` plots what a task loads against
//! what the same lines would cost in a directory that nobody manages.

use std::collections::HashSet;

use anyhow::{Result, bail};
use chrono::{DateTime, TimeDelta, Utc};
use mem::{Clock, Draft, Memory, Query, Root};

const DAYS: i64 = 365;

/// The tokens that a task loads on one day.
struct Day {
    managed: usize,
    unmanaged: usize,
}

fn entries(day: i64, now: DateTime<Utc>) -> [(&'static str, String); 4] {
    let wishes = [
        "paper invoices",
        "calls after lunch",
        "a monthly summary",
        "two weeks' notice",
        "quotes in euros",
    ];
    let wish = wishes[day as usize % wishes.len()];
    [
        (
            "journal",
            format!(
                "{}: went through the inbox and answered {} messages.",
                now.date_naive(),
                3 + day % 17
            ),
        ),
        ("runs", format!("Run {day}: imported {} rows from the supplier's feed.", 900 + day * 7)),
        ("clients", format!("Client C-{} wants {wish}.", 1000 + day)),
        (
            "notes",
            format!("Shelf {day} in the warehouse holds the spare parts for model M{}.", day * 3),
        ),
    ]
}

/// Returns each day's cost, having checked that every fact is still live or in the archive.
fn simulate() -> Result<Vec<Day>> {
    let (folder, start) = (tempfile::tempdir()?, "2026-01-01T09:00:00Z".parse::<DateTime<Utc>>()?);
    let open =
        |now| Memory::open(&Root::open(folder.path(), Clock::fixed(now))?, &"agent".parse()?);
    let count = |text: &str| tiktoken_rs::o200k_base_singleton().count_ordinary(text);
    let (mut days, mut written, mut unmanaged) = (Vec::new(), HashSet::new(), 0);
    for day in 0..DAYS {
        let now = start + TimeDelta::days(day);
        let memory = open(now)?;
        let drafts = entries(day, now).map(|(topic, text)| {
            unmanaged += count(&format!("- {text}\n"));
            written.insert(text.clone());
            let mut draft = Draft::new(text);
            draft.topic = Some(topic.to_owned());
            draft
        });
        memory.write_batch(&drafts)?;
        memory.consolidate()?;
        days.push(Day { managed: count(&memory.recall(&Query::new(""))?.value.text), unmanaged });
    }
    let mut everything = Query::new("");
    (everything.archived, everything.budget) = (true, 1 << 30);
    let kept = open(start + TimeDelta::days(DAYS))?.recall(&everything)?.value.hits;
    if kept.len() != written.len() || kept.iter().any(|hit| !written.contains(&hit.fact.text)) {
        bail!("{} facts were written and {} are kept", written.len(), kept.len());
    }
    Ok(days)
}

fn main() -> Result<()> {
    let days = simulate()?;
    let top = days.iter().map(|day| day.unmanaged).max().unwrap_or(1).next_multiple_of(5000);
    let place = |day: usize, tokens: usize| (60 + day * 540 / days.len(), 270 - tokens * 240 / top);
    println!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 640 310" font-family="sans-serif" font-size="12">"#
    );
    println!(
        r#"<rect width="640" height="310" fill="white"/><text x="60" y="18">Tokens loaded per task, by day</text>"#
    );
    for tokens in (0..=top).step_by(5000) {
        let (x, y) = place(0, tokens);
        println!(
            r##"<path d="M{x} {y}H600" stroke="#ddd"/><text x="54" y="{}" text-anchor="end">{tokens}</text>"##,
            y + 4
        );
    }
    for day in (0..days.len()).step_by(60) {
        println!(r#"<text x="{}" y="290" text-anchor="middle">{day}</text>"#, place(day, 0).0);
    }
    let unmanaged: Vec<usize> = days.iter().map(|day| day.unmanaged).collect();
    let managed: Vec<usize> = days.iter().map(|day| day.managed).collect();
    for (name, colour, series) in
        [("unmanaged directory", "#b33", unmanaged), ("mem recall", "#26a", managed)]
    {
        let points: String = series
            .iter()
            .enumerate()
            .map(|(day, tokens)| place(day, *tokens))
            .map(|(x, y)| format!("{x},{y} "))
            .collect();
        let most = series.into_iter().max().unwrap_or(0);
        println!(r#"<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2"/>"#);
        println!(
            r#"<text x="590" y="{}" text-anchor="end" fill="{colour}">{name}: at most {most}</text>"#,
            place(0, most).1 - 6
        );
    }
    println!("</svg>");
    Ok(())
}

#[test]
fn a_task_loads_no_more_at_the_end_of_the_year_than_after_a_month() {
    let days = simulate().unwrap();
    assert!(days[30..].iter().all(|day| (1200..=2000).contains(&day.managed)));
    assert!(days[days.len() - 1].unmanaged > 20_000);
}
