//! Measures the guard: its first scan, its throughput, and its accuracy on outside data.
//!
//! `cargo bench --bench guard -- [--show] [PATH…]`. A path is a labelled `.jsonl` file with its
//! placeholders filled, or harmless text: a text file, a JSON file whose sentences are read, or a
//! folder whose `README*` files are read. `--show` prints each error, redacted.

use std::fs;
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;
use mem::{Guard, GuardSettings};
use serde::Deserialize;
use serde_json::Value;
use walkdir::WalkDir;

const SIZES: [usize; 2] = [1 << 18, 1 << 21];

/// Each input is its pattern repeated. All but the first five aim at one rule's slowest path.
const INPUTS: &[(&str, &str)] = &[
    ("prose", "Dana prefers afternoon meetings, and wants the weekly summary kept short.\n"),
    (
        "notes with cues",
        "- The password policy changed on 2030-02-11; order 44182 shipped from gate 4.\n",
    ),
    ("Japanese", "来週の会議は東京の本社で行われる予定です。\n"),
    ("Russian", "Ольга предпочитает встречи после обеда и просит писать короткие отчёты.\n"),
    ("a secret a line", "The door code is 4821 and the wifi password is pineapple42.\n"),
    ("one letter", "a"),
    ("cues", "password is "),
    ("cues and numbers", "pin 1 key 22 "),
    ("digit groups", "1 2 3 4 "),
    ("token prefixes", "sk-a-"),
    ("bot prefixes", "bot"),
    ("programs", "mysql -u a sudo net "),
    ("quotes", "password \""),
    ("assignments", "key=a;"),
    ("brackets", "(["),
    ("URL parameters", "http://a.b/?key=1&"),
    ("PEM headers", "-----BEGIN PRIVATE KEY-----"),
    ("seed words", "abandon ability able "),
    ("table cells", "| pin | 12 "),
    ("zero-width", "4\u{200B}"),
    ("marks", "password [redacted: password] "),
];

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    // Only `cargo bench` passes this, so under `cargo test` nothing runs.
    if !arguments.iter().any(|argument| argument == "--bench") {
        return Ok(());
    }
    let show = arguments.iter().any(|argument| argument == "--show");
    let paths: Vec<_> = arguments.iter().filter(|a| !a.starts_with("--")).collect();

    let started = Instant::now();
    let guard = Guard::new(&GuardSettings::default()).expect("default settings are valid");
    let fact = "Dana's invoice 4418 is due on 2030-03-14; the portal password is in the vault. \
                She prefers weekly reports covering revenue, churn, refunds, hiring, outages, \
                support queues, launches, pricing.";
    black_box(guard.scan(fact));
    println!("first scan, with set-up: {:.0?}", started.elapsed());
    println!("later scans:             {:.1?}", fastest(|| guard.scan(fact)));

    if paths.is_empty() {
        report_throughput(&guard);
    }
    paths.into_iter().map(Path::new).try_for_each(|path| match path.extension() {
        Some(extension) if extension == "jsonl" => report_accuracy(&guard, path, show),
        _ => report_flagged(&guard, path, show),
    })
}

/// A row with a `secret` counts as caught only if one finding covers that value whole.
fn report_accuracy(guard: &Guard, path: &Path, show: bool) -> Result<()> {
    #[derive(Deserialize)]
    struct Row {
        text: String,
        secret: Option<String>,
    }

    let (mut secrets, mut missed, mut harmless, mut refused) = (0, 0, 0, 0);
    for line in fs::read_to_string(path)?.lines() {
        let Row { text, secret } = serde_json::from_str(line)?;
        let findings = guard.scan(&text);
        let (is_right, rows, errors) = match secret {
            Some(secret) => {
                let is_caught = findings.iter().any(|f| text[f.span.clone()].contains(&secret));
                (is_caught, &mut secrets, &mut missed)
            }
            None => (findings.is_empty(), &mut harmless, &mut refused),
        };
        *rows += 1;
        *errors += usize::from(!is_right);
        if show && !is_right {
            println!("  {}", guard.redact(&text));
        }
    }
    println!(
        "{}: {} of {secrets} secrets caught ({:.1}%), {refused} of {harmless} harmless refused ({:.1}%)",
        path.display(),
        secrets - missed,
        percent(secrets - missed, secrets),
        percent(refused, harmless),
    );
    Ok(())
}

fn report_throughput(guard: &Guard) {
    // The peer does the least that any reader of prose must: it lower-cases each word.
    let peer = |text: &str| -> usize {
        text.split_whitespace().map(|word| word.to_lowercase().len()).sum()
    };
    println!("\n{:<18}{:>14}{:>14}{:>14}", "input", "MB/s, 256 KiB", "MB/s, 2 MiB", "time / peer");
    for (name, pattern) in INPUTS {
        let [small, large] = SIZES.map(|size| pattern.repeat(size / pattern.len()));
        let times = [&small, &large].map(|text| fastest(|| guard.scan(text)));
        println!(
            "{name:<18}{:>14.0}{:>14.0}{:>14.1}",
            megabytes_a_second(small.len(), times[0]),
            megabytes_a_second(large.len(), times[1]),
            times[1].div_duration_f64(fastest(|| peer(&large))),
        );
    }
}

fn report_flagged(guard: &Guard, path: &Path, show: bool) -> Result<()> {
    let mut texts = Vec::new();
    for file in files(path)? {
        let text = String::from_utf8_lossy(&fs::read(&file)?).into_owned();
        match file.extension() {
            Some(extension) if extension == "json" => {
                sentences(&serde_json::from_str(&text)?, &mut texts)
            }
            _ => texts.push(text),
        }
    }
    let (mut lines, mut flagged) = (0, 0);
    for text in &texts {
        let redacted = guard.redact(text);
        lines += text.lines().filter(|line| !line.trim().is_empty()).count();
        for (_, line) in text.lines().zip(redacted.lines()).filter(|(a, b)| a != b) {
            flagged += 1;
            if show {
                println!("  {line}");
            }
        }
    }
    let time = fastest(|| texts.iter().map(|text| guard.scan(text).len()).sum::<usize>());
    println!(
        "{}: {flagged} of {lines} lines flagged ({:.3}%), {:.0} MB/s",
        path.display(),
        percent(flagged, lines),
        megabytes_a_second(texts.iter().map(String::len).sum(), time),
    );
    Ok(())
}

fn files(path: &Path) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in WalkDir::new(path) {
        let entry = entry?;
        let is_wanted =
            entry.depth() == 0 || entry.file_name().to_string_lossy().starts_with("README");
        if is_wanted && entry.path().is_file() {
            found.push(entry.into_path());
        }
    }
    Ok(found)
}

/// Collects every string of several words: turns, captions, observations and questions.
fn sentences(value: &Value, found: &mut Vec<String>) {
    match value {
        Value::String(text) if text.split(' ').count() > 2 => found.push(text.clone()),
        Value::Array(items) => items.iter().for_each(|item| sentences(item, found)),
        Value::Object(fields) => fields.values().for_each(|field| sentences(field, found)),
        _ => {}
    }
}

fn fastest<T>(work: impl Fn() -> T) -> Duration {
    let time = |_| {
        let started = Instant::now();
        black_box(work());
        started.elapsed()
    };
    (0..3).map(time).min().unwrap_or_default()
}

fn megabytes_a_second(bytes: usize, time: Duration) -> f64 {
    bytes as f64 / 1e6 / time.as_secs_f64()
}

fn percent(part: usize, whole: usize) -> f64 {
    100.0 * part as f64 / whole.max(1) as f64
}
