//! The modules keep to the layers that `docs/internals/architecture.md` lists, and have no cycle.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use proc_macro2::Spacing::Joint;
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use regex::Regex;
use walkdir::WalkDir;

const TOP: &str = env!("CARGO_MANIFEST_DIR");

/// A module's or an item's path, without the leading `crate`.
type Name = Vec<String>;

/// Returns the text of each module that is not only for tests.
fn sources() -> BTreeMap<Name, String> {
    let src = Path::new(TOP).join("src");
    let mut sources = BTreeMap::new();
    for entry in WalkDir::new(&src) {
        let path = entry.unwrap().into_path();
        let Some(name) = path.strip_prefix(&src).unwrap().to_str().unwrap().strip_suffix(".rs")
        else {
            continue;
        };
        let name: Name = name.split('/').filter(|part| *part != "mod").map(String::from).collect();
        if !name.iter().any(|part| ["tests", "testing", "lib", "main"].contains(&part.as_str())) {
            let text = fs::read_to_string(&path).unwrap();
            let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
            sources.insert(name, code.to_owned());
        }
    }
    sources
}

/// Returns the row of each module in the table, counted from the top.
fn rows() -> BTreeMap<String, usize> {
    let page = fs::read_to_string(Path::new(TOP).join("docs/internals/architecture.md")).unwrap();
    let table = page.split("| Module | Its job |").nth(1).unwrap().split("\n\n").next().unwrap();
    let cells = table.lines().skip(2).map(|line| line.split('|').nth(1).unwrap());
    let names = cells.enumerate().flat_map(|(row, cell)| {
        cell.split('`').skip(1).step_by(2).map(move |name| (name.replace('/', ""), row))
    });
    names.collect()
}

/// What one module's text refers to.
#[derive(Default)]
struct References {
    /// Every path with two parts or more, in a `use`, an expression or a macro's arguments.
    paths: Vec<Name>,
    /// The path that each imported name stands for.
    imports: BTreeMap<String, Name>,
}

impl References {
    fn read(&mut self, tokens: TokenStream, prefix: &[String], mut in_use: bool) {
        let (mut path, mut goes_on) = (prefix.to_vec(), true);
        let mut tokens = tokens.into_iter();
        while let Some(token) = tokens.next() {
            match token {
                TokenTree::Ident(word) if word == "use" => {
                    (path, goes_on, in_use) = (Vec::new(), true, true);
                }
                TokenTree::Ident(word) if word == "as" && in_use => {
                    let alias = tokens.next().unwrap().to_string();
                    self.imports.insert(alias, path.clone());
                }
                TokenTree::Ident(word) => {
                    if !goes_on {
                        self.note(&std::mem::take(&mut path), in_use);
                    }
                    if word != "self" || path.is_empty() {
                        path.push(word.to_string().replace("r#", ""));
                    }
                    goes_on = false;
                }
                TokenTree::Punct(mark) if mark.as_char() == ':' && mark.spacing() == Joint => {
                    tokens.next();
                    goes_on = true;
                }
                TokenTree::Group(group) if in_use && group.delimiter() == Delimiter::Brace => {
                    self.read(group.stream(), &std::mem::take(&mut path), true);
                }
                other => {
                    self.note(&std::mem::replace(&mut path, prefix.to_vec()), in_use);
                    goes_on = true;
                    match other {
                        TokenTree::Group(group) => self.read(group.stream(), &[], false),
                        // `use<'a>` in a return type imports nothing.
                        TokenTree::Punct(mark) if matches!(mark.as_char(), ';' | '<') => {
                            in_use = false
                        }
                        _ => {}
                    }
                }
            }
        }
        if !goes_on {
            self.note(&path, in_use);
        }
    }

    fn note(&mut self, path: &[String], in_use: bool) {
        if let [_, .., last] = path {
            self.paths.push(path.to_vec());
            if in_use {
                self.imports.insert(last.clone(), path.to_vec());
            }
        }
    }
}

struct Crate(BTreeMap<Name, References>);

impl Crate {
    /// Returns the module that defines what `path` means in `from`, past all re-exports. It is
    /// `None` for another crate's, and empty for what is reached through the crate's root.
    fn resolve(&self, from: &[String], path: &[String]) -> Option<Name> {
        let mut module = from.to_vec();
        for (at, part) in path.iter().enumerate() {
            let child = [&module[..], std::slice::from_ref(part)].concat();
            match part.as_str() {
                "crate" => module.clear(),
                "super" => drop(module.pop()),
                "self" => {}
                _ if self.0.contains_key(&child) => module = child,
                _ => {
                    let import = self.0.get(&module).and_then(|own| own.imports.get(part));
                    return match import.filter(|import| import[0] != *part) {
                        Some(import) => self.resolve(&module, &[import, &path[at + 1..]].concat()),
                        None => (at > 0).then_some(module),
                    };
                }
            }
        }
        Some(module)
    }
}

/// Returns each way in which the sources break the rules.
fn faults(sources: &BTreeMap<Name, String>) -> BTreeSet<String> {
    let read = |text: &String| {
        let mut references = References::default();
        references.read(text.parse().unwrap(), &[], false);
        references
    };
    let modules = Crate(sources.iter().map(|(name, text)| (name.clone(), read(text))).collect());
    let (rows, mut faults) = (rows(), BTreeSet::new());
    let row_of = |top: &String| rows.get(top).unwrap_or_else(|| panic!("`{top}` has no row"));

    // A module and its children are one whole, so a use counts between the siblings that hold its ends.
    let mut uses: BTreeMap<Name, BTreeSet<Name>> = BTreeMap::new();
    for (from, references) in &modules.0 {
        for to in references.paths.iter().filter_map(|path| modules.resolve(from, path)) {
            if to.first().is_none_or(|top| *top != from[0] && row_of(top) <= row_of(&from[0])) {
                faults.insert(format!("{} uses {}", from.join("/"), to.join("/")));
            }
            if let Some(fork) = from.iter().zip(&to).position(|(a, b)| a != b) {
                uses.entry(from[..=fork].to_vec()).or_default().insert(to[..=fork].to_vec());
            }
        }
    }
    for start in uses.keys() {
        let (mut reached, mut next) = (BTreeSet::new(), vec![start]);
        while let Some(module) = next.pop() {
            next.extend(uses.get(module).into_iter().flatten().filter(|to| reached.insert(*to)));
        }
        if reached.contains(start) {
            faults.insert(format!("{} is in a cycle", start.join("/")));
        }
    }

    // A method that is added to a lower module's type could be called there with no import.
    let block = Regex::new(r"(?ms)^impl(?:<[^>]*>)? (\w+)(?:<[^>]*>)? \{$(.*?)^\}").unwrap();
    let method = Regex::new(r"(?m)^    pub\S* (?:const )?fn (\w+)").unwrap();
    for (from, text) in sources {
        for block in block.captures_iter(text) {
            let home = modules.resolve(from, &[block[1].to_owned()]);
            if home.is_none_or(|home| home[0] == from[0]) {
                continue;
            }
            for method in method.captures_iter(&block[2]) {
                if from[0] != "memory" {
                    faults.insert(format!("{} adds {}::{}", from.join("/"), &block[1], &method[1]));
                }
                let call = format!(r"\b(self|root|root\(\))\s*\.{}\(", &method[1]);
                let call = Regex::new(&call).unwrap();
                let below = sources.iter().filter(|(name, _)| row_of(&name[0]) > row_of(&from[0]));
                for (name, _) in below.filter(|(_, text)| call.is_match(text)) {
                    faults.insert(format!("{} uses {}", name.join("/"), from.join("/")));
                }
            }
        }
    }
    faults
}

#[test]
fn a_module_uses_only_those_below_it_and_none_is_in_a_cycle() {
    assert_eq!(faults(&sources()), BTreeSet::new());
}

#[test]
fn every_way_of_importing_upwards_or_in_a_circle_is_seen() {
    let planted = [
        (
            "store/lock",
            "use crate::{error::Error, snapshot::Fact};",
            "store/lock uses snapshot/fact",
        ),
        ("text/lines", "fn f() { assert!(super::super::guard::g()) }", "text/lines uses guard"),
        ("guard/kind", "use crate::document as d;", "guard/kind uses document"),
        ("config/raw", "use crate::Memory;", "config/raw uses "),
        ("snapshot/fact", "use super::FactList;", "snapshot/fact is in a cycle"),
        ("store/roster", "fn f() { self.adopt(a, b) }", "store/roster uses memory"),
        ("commands/pin", "impl Agent {\n    pub fn f() {}\n}", "commands/pin adds Agent::f"),
    ];
    let mut sources = sources();
    for (module, line, _) in planted {
        let name: Name = module.split('/').map(String::from).collect();
        sources.get_mut(&name).unwrap().push_str(&format!("\n{line}\n"));
    }
    let faults = faults(&sources);
    for (_, _, fault) in planted {
        assert!(faults.contains(fault), "`{fault}` is not among {faults:#?}");
    }
}

#[test]
fn the_library_prints_nothing() {
    let prints = Regex::new(r"(?m)^[^/\n]*(\b(e?print(ln)?|dbg)!|process::exit)").unwrap();
    let library: Vec<_> = sources().into_iter().filter(|(name, _)| name[0] != "cli").collect();
    assert!(library.len() > 100);
    for (name, text) in library {
        assert!(!prints.is_match(&text), "{}", name.join("/"));
    }
}
