//! Facts as plain text. Those that share a lead-in stand under it, in the order of their file.

use foldhash::{HashMap, HashSet};

use super::fact::Fact;
use crate::document::{SECTION_SEPARATOR, task_box};
use crate::store::AgentName;
use crate::text::relative;
use crate::text::visible::{excerpt, visible};

/// How many characters of a source are shown.
const LONGEST_SOURCE: usize = 60;

/// What stands before the words of a fact.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Detail {
    /// Its id and date.
    Full,
    Date,
    None,
}

/// An agent, and a path in its directory.
type File = (Option<AgentName>, String);

/// Facts from anywhere, each list of them in one piece where its first fact was added.
#[derive(Default)]
pub(crate) struct FactList {
    /// The facts of each list, each with a remark to go under it.
    lists: Vec<Vec<(Fact, String)>>,
    /// The number of each list, by its file and first line.
    numbers: HashMap<(File, usize), usize>,
    /// The facts and lead-ins that it has, by file and position.
    given: HashSet<(File, usize)>,
}

impl FactList {
    pub fn of<'a>(facts: impl IntoIterator<Item = &'a Fact>) -> Self {
        let mut listing = Self::default();
        facts.into_iter().for_each(|fact| _ = listing.add(fact, "", |_| true));
        listing
    }

    /// Adds a fact if the lines that this takes pass `fits`, and tells whether they did.
    pub fn add(&mut self, fact: &Fact, remark: &str, fits: impl FnOnce(&str) -> bool) -> bool {
        let has = |at: usize| self.given.contains(&(file_of(fact), at));
        if !fits(&(render(fact, &place(fact), Detail::Full, has) + remark)) {
            return false;
        }
        let positions = fact.lead_ins.iter().map(|(at, _)| *at).chain([fact.position]);
        self.given.extend(positions.map(|at| (file_of(fact), at)));
        let number = *self.numbers.entry((file_of(fact), fact.list)).or_insert(self.lists.len());
        if number == self.lists.len() {
            self.lists.push(Vec::new());
        }
        self.lists[number].push((fact.clone(), remark.to_owned()));
        true
    }

    pub fn text(mut self) -> String {
        let mut text = String::new();
        for list in &mut self.lists {
            list.sort_by_key(|(fact, _)| fact.line);
            let mut above = None;
            for (fact, remark) in list.iter() {
                text.extend(
                    [
                        &render(fact, &place(fact), Detail::Full, |at| gives(above, fact, at)),
                        remark,
                    ]
                    .map(String::as_str),
                );
                above = Some(fact);
            }
        }
        text
    }
}

impl Fact {
    /// Renders the fact as a list item that names its topic and is safe to print. If it has a
    /// lead-in, it is nested under that.
    pub fn item(&self) -> String {
        render(self, &place(self), Detail::Full, |_| false)
    }
}

/// Renders facts under headings for their topics and sections, in the order given.
pub(crate) fn outline<'a>(facts: impl IntoIterator<Item = &'a Fact>) -> String {
    outline_with(facts.into_iter().map(|fact| (fact, Detail::Full)))
}

/// Renders an [`outline`] with as much detail as is given for each fact.
pub(crate) fn outline_with<'a>(facts: impl IntoIterator<Item = (&'a Fact, Detail)>) -> String {
    let mut text = String::new();
    let mut above: Option<&Fact> = None;
    for (fact, detail) in facts {
        if above.is_none_or(|above| (&above.topic, &above.section) != (&fact.topic, &fact.section))
        {
            text.push_str(&heading(fact));
        }
        text.push_str(&render(fact, "", detail, |at| gives(above, fact, at)));
        above = Some(fact);
    }
    text
}

/// Renders the heading under which [`outline`] puts a fact.
pub(crate) fn heading(fact: &Fact) -> String {
    format!("## {}\n", visible(&topic_and_section(fact)))
}

/// Renders a fact with its lead-ins, less those whose position passes `is_given`. `place` goes
/// on the outermost line.
pub(crate) fn render(
    fact: &Fact,
    place: &str,
    detail: Detail,
    is_given: impl Fn(usize) -> bool,
) -> String {
    let line = |depth: usize, before: &str, after: &str| {
        let (margin, place) = ("  ".repeat(depth), if depth == 0 { place } else { "" });
        // Indented, no line of a text can pass for a heading, or for a fact that stands beside it.
        let item =
            visible(&format!("- {before}{place}{after}")).replace('\n', &format!("\n{margin}  "));
        format!("{margin}{}\n", item.trim_end_matches(' '))
    };
    let lead_ins = fact.lead_ins.iter().enumerate().filter(|(_, (at, _))| !is_given(*at));
    let lead_ins: String = lead_ins.map(|(depth, (_, text))| line(depth, "", text)).collect();
    let date = fact.date.map_or_else(|| "undated".to_owned(), |date| date.to_string());
    let flags = [
        fact.agent.as_ref().filter(|_| fact.is_shared).map(|agent| format!("from {agent}")),
        fact.pinned.then(|| "pinned".to_owned()),
        fact.archived.then(|| "archived".to_owned()),
        fact.outdated_by.as_ref().map(|id| match detail {
            Detail::Full => format!("probably outdated by {id}"),
            Detail::Date | Detail::None => "probably outdated".to_owned(),
        }),
        fact.properties.then(|| "properties".to_owned()),
        fact.until.map(|until| format!("until {until}")),
        // In quotes, so that a source cannot pass itself off as more flags.
        fact.source
            .as_ref()
            .map(|it| format!("source: \"{}\"", excerpt(it, LONGEST_SOURCE).replace('"', "'"))),
    ];
    let flags: String = flags.iter().flatten().map(|flag| format!("({flag}) ")).collect();
    let step = fact.step.map(|step| format!("{step}. ")).unwrap_or_default();
    let key = fact.key.as_ref().map(|key| format!("**{key}**: ")).unwrap_or_default();
    let days = fact.date.map(|date| relative::note(&fact.text, date)).unwrap_or_default();
    let words = format!("{flags}{step}{}{key}{}{days}", task_box(fact.done), fact.text);
    let before = match detail {
        Detail::Full => format!("{} {date} ", fact.id),
        Detail::Date => format!("{date} "),
        Detail::None => String::new(),
    };
    lead_ins + &line(fact.lead_ins.len(), &before, &words)
}

/// Tells whether the fact spelled just above has given the lead-in of `fact` at `position`.
fn gives(above: Option<&Fact>, fact: &Fact, position: usize) -> bool {
    above.filter(|above| above.path == fact.path && above.agent == fact.agent).is_some_and(
        |above| {
            above.position == position || above.lead_ins.iter().any(|(own, _)| *own == position)
        },
    )
}

fn file_of(fact: &Fact) -> File {
    (fact.agent.clone(), fact.path.clone())
}

fn place(fact: &Fact) -> String {
    format!("[{}] ", topic_and_section(fact))
}

fn topic_and_section(fact: &Fact) -> String {
    match &fact.section {
        Some(section) => format!("{}{SECTION_SEPARATOR}{section}", fact.topic),
        None => fact.topic.clone(),
    }
}
