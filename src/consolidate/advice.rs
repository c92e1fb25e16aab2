//! What is untidy, though not broken, in a memory that grew under another tool.

use foldhash::{HashMap, HashSet};
use serde::Serialize;

use super::tidy::{self, series};
use crate::agent::Agent;
use crate::commands::Problem;
use crate::document::{Body, Document, Gist, Reference, Role};
use crate::error::{Outcome, Result};
use crate::snapshot::{self, Snapshot};
use crate::store::{INDEX, layout};
use crate::text::visible::{counted, excerpt, some_of};
use crate::text::{dates, lines, names, tokens};

/// What Claude Code loads of the index at the start of a session.
const HOST_LINES: usize = 200;
const HOST_BYTES: usize = 25_000;
/// A shorter text, such as "None.", may well stand in two topics by right.
const SHORTEST_REPEAT: usize = 40;

/// What a memory costs its host, and what could be tidier in it.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Advice {
    /// What a host loads of `MEMORY.md`, if there is one.
    pub index: Option<IndexLoad>,
    /// Topics that the index lacks, dead links in topics, duplicates and logs, each with its remedy.
    pub advice: Vec<Problem>,
}

/// The part of the index that a host loads into every session: 200 lines, and 25 KB.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct IndexLoad {
    /// How many lines the file has, front matter and comments aside.
    pub lines: usize,
    /// The estimated tokens of those that are loaded.
    pub tokens: usize,
    /// How many lines are cut off.
    pub cut_lines: usize,
    /// The number of the first of those.
    pub cut_from: Option<usize>,
}

struct File {
    path: String,
    document: Document,
}

pub(crate) fn advise(agent: &Agent) -> Result<Outcome<Advice>> {
    snapshot::read(agent, |snapshot| {
        let mut files = Vec::new();
        for path in snapshot.live()?.files.iter().map(|file| &file.info.path) {
            let text = snapshot.shown_file(path)?;
            files.extend(text.map(|text| File {
                path: path.clone(),
                document: Document::parse_as(text, Role::of(path)),
            }));
        }
        let index =
            files.iter().find(|file| file.path == INDEX).map(|file| load_of(&file.document));
        let mut advice = links(snapshot, &files);
        advice.extend(twins(&files));
        advice.extend(duplicates(&files));
        advice.extend(files.iter().flat_map(strays));
        advice.extend(logs(agent, &files));
        Ok(Advice { index, advice })
    })
}

impl File {
    fn problem(&self, kind: &'static str, line: Option<usize>, message: String) -> Problem {
        Problem { kind, path: self.path.clone(), line, message, accept: None }
    }

    fn line_of(&self, block: usize) -> usize {
        self.document.blocks()[block].line
    }
}

fn load_of(index: &Document) -> IndexLoad {
    let is_hidden = |at: &usize| match index.blocks()[*at].body {
        Body::FrontMatter => true,
        Body::Layout => index.lines_of(*at).trim_start().starts_with("<!--"),
        _ => false,
    };
    let numbers =
        |at: usize| (index.blocks()[at].line..).take(lines::split(index.lines_of(at)).count());
    let hidden: HashSet<usize> = index.find(|_| true).filter(is_hidden).flat_map(numbers).collect();
    let (mut load, mut loaded) = (IndexLoad::default(), String::new());
    for (line, number) in lines::split(index.source().trim_end())
        .zip(1..)
        .filter(|(_, number)| !hidden.contains(number))
    {
        load.lines += 1;
        if load.cut_from.is_none()
            && load.lines <= HOST_LINES
            && loaded.len() + line.len() <= HOST_BYTES
        {
            loaded.push_str(line);
        } else {
            load.cut_from.get_or_insert(number);
            load.cut_lines += 1;
        }
    }
    IndexLoad { tokens: tokens::estimate(&loaded), ..load }
}

/// Returns the links that lead nowhere, and the topics to which none in the index leads.
fn links(snapshot: &Snapshot<'_>, files: &[File]) -> Vec<Problem> {
    let loose = |name: &str| names::fold(layout::stem(name).unwrap_or(name)).replace('_', "-");
    // A wikilink may give a file's path, its bare name, its title or the name in its front matter.
    let mut by_name: HashMap<String, &str> = HashMap::default();
    let archived =
        snapshot.archive_listing().files.iter().filter_map(|file| layout::topic_of(&file.path));
    by_name.extend(archived.map(|topic| (loose(topic), topic)));
    for File { path, document } in files {
        let title =
            document.title().and_then(|at| Some(document.blocks()[at].heading()?.text.clone()));
        let named = document.front_matter().and_then(|front| front.text("name"));
        let names = title.iter().chain(&named).map(String::as_str).chain(path.rsplit('/').next());
        by_name.extend(names.map(|name| (loose(name), path.as_str())));
    }
    by_name.extend(files.iter().map(|file| (loose(&file.path), file.path.as_str())));

    let by_path: HashMap<String, &str> =
        files.iter().map(|file| (names::fold(&file.path), file.path.as_str())).collect();
    let (mut problems, mut indexed) = (Vec::new(), HashSet::<&str>::default());
    for file in files {
        for Reference { target, is_wikilink, block } in file.document.references() {
            let Some(path) =
                (if is_wikilink { Some(target.clone()) } else { beside(&file.path, &target) })
            else {
                continue;
            };
            let found = if is_wikilink {
                by_name.get(&loose(&path))
            } else {
                by_path.get(&names::fold(&path))
            };
            indexed.extend(found.filter(|_| file.path == INDEX));
            // `check` reports the index's own link lines.
            let is_link_line =
                matches!(file.document.blocks()[block].body, Body::Link(_) | Body::Stub);
            if found.is_none() && !is_link_line && !snapshot.view.exists(&path) {
                let message = format!(
                    "the link to `{}` leads nowhere; fix it, or write that topic",
                    excerpt(&snapshot.scanner.redact_path(&target), 80)
                );
                problems.push(file.problem("dead-link", Some(file.line_of(block)), message));
            }
        }
    }
    let index = files.iter().find(|file| file.path == INDEX && !file.document.has_entries());
    if index.is_some_and(|index| index.document.find(|body| *body == Body::Fold).next().is_none()) {
        let message = "it is not in the index, so a host does not know of it; `mem check --fix` adds its line";
        let unindexed = files
            .iter()
            .filter(|file| file.path != INDEX && !indexed.contains(&file.path.as_str()));
        problems.extend(unindexed.map(|file| file.problem("unindexed", None, message.to_owned())));
    }
    problems
}

/// Returns the path that a relative link in a file leads to, if that is inside the directory.
fn beside(file: &str, target: &str) -> Option<String> {
    let mut parts: Vec<&str> = file.split('/').collect();
    parts.pop();
    for part in target.split('/').filter(|part| *part != ".") {
        if part == ".." { _ = parts.pop()? } else { parts.push(part) }
    }
    Some(parts.join("/"))
}

/// Returns the files whose names mean a topic that an earlier file has.
fn twins(files: &[File]) -> Vec<Problem> {
    let mut first: HashMap<String, &str> = HashMap::default();
    let mut problems = Vec::new();
    for file @ File { path, .. } in files {
        let other = *first.entry(names::fold(path)).or_insert(path);
        let message = || {
            format!(
                "its name means the same topic as {other}; rename one of the two, or merge them"
            )
        };
        problems.extend((other != path).then(|| file.problem("same-name", None, message())));
    }
    problems
}

fn duplicates(files: &[File]) -> Vec<Problem> {
    let mut problems = Vec::new();
    let mut first_seen: HashMap<Option<Gist>, &File> = HashMap::default();
    for file in files {
        let sets = tidy::duplicate_sets(&file.document, |_| true);
        let mut repeats: Vec<usize> =
            sets.iter().flat_map(|set| &set[1..]).map(|(at, _)| file.line_of(*at)).collect();
        repeats.sort_unstable();
        if let Some(first) = repeats.first() {
            let message = format!(
                "{} that another here repeats; `mem consolidate` drops such duplicates",
                counted(repeats.len(), "fact")
            );
            problems.push(file.problem("duplicate", Some(*first), message));
        }
        let mut elsewhere = Vec::new();
        for (at, _) in file.document.facts().filter(|(at, fact)| {
            fact.wording.text.len() >= SHORTEST_REPEAT && !file.document.is_in_sequence(*at)
        }) {
            let other =
                *first_seen.entry(file.document.gist(at).map(Gist::anywhere)).or_insert(file);
            elsewhere.extend((other.path != file.path).then_some((file.line_of(at), &other.path)));
        }
        if let Some((line, other)) = elsewhere.first() {
            let message = format!(
                "{} that another topic has too, first {other}; `mem forget` one copy",
                counted(elsewhere.len(), "fact")
            );
            problems.push(file.problem("duplicate", Some(*line), message));
        }
    }
    problems
}

/// Returns the lists under a lead-in that were typed by hand and end in items with a date. A program
/// that knows no lead-ins appends its facts there.
fn strays(file: &File) -> Vec<Problem> {
    let document = &file.document;
    let is_dated =
        |at: &usize| document.reading(*at).is_some_and(|fact| fact.wording.stamp.date.is_some());
    let first_stray = |lead_in: usize| {
        let items: Vec<usize> = document.introduced_by(lead_in).collect();
        let first =
            items.iter().position(is_dated).filter(|first| *first > 0 && !is_dated(&lead_in))?;
        let is_bullet = |at: &usize| document.lines_of(*at).starts_with(['-', '*', '+']);
        items[first..].iter().all(|at| is_dated(at) && is_bullet(at)).then_some(items[first])
    };
    let message = "from here on, dated facts end a list that a line above introduces; if they do not belong to it, put a line `<!-- -->` above them";
    let strays = document.facts().filter_map(|(at, _)| first_stray(at));
    strays.map(|at| file.problem("lead-in", Some(file.line_of(at)), message.to_owned())).collect()
}

fn logs(agent: &Agent, files: &[File]) -> Vec<Problem> {
    let mut problems = Vec::new();
    for file in files {
        let older = series::older_entries(&file.path, &file.document, agent.clock().today());
        let message = format!(
            "it reads like a log, with {} in older entries; `mem consolidate` archives those once the topic is over its soft cap, and `mem archive` takes all now",
            counted(older.len(), "fact")
        );
        problems.extend(
            older.first().map(|at| file.problem("log-like", Some(file.line_of(*at)), message)),
        );
    }
    let is_daily =
        |file: &&File| file.path.rsplit('/').next().and_then(dates::day_in_name).is_some();
    let daily: Vec<&File> = files.iter().filter(is_daily).collect();
    if let Some(first) = daily.first().filter(|_| daily.len() >= series::SHORTEST) {
        let paths: Vec<&str> = daily.iter().map(|file| file.path.as_str()).collect();
        let message = format!(
            "files named by day are a log ({}); move what still holds to topics, and `mem archive` the rest",
            some_of(&paths, 2)
        );
        problems.push(first.problem("log-like", None, message));
    }
    problems
}
