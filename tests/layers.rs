//! The modules keep to the layers that `docs/internals/architecture.md` lists.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

const TOP: &str = env!("CARGO_MANIFEST_DIR");

/// Returns the modules of each row of the table, from the top.
fn layers() -> Vec<Vec<String>> {
    let page = fs::read_to_string(Path::new(TOP).join("docs/internals/architecture.md")).unwrap();
    let table = page.split("| Module | Its job |").nth(1).unwrap().split("\n\n").next().unwrap();
    let names = |row: &str| {
        let cell = row.split('|').nth(1).unwrap();
        cell.split('`')
            .skip(1)
            .step_by(2)
            .map(|name| name.trim_end_matches('/').to_owned())
            .collect()
    };
    table.lines().skip(2).map(names).collect()
}

fn sources(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter(
            path.extension().is_some_and(|suffix| suffix == "rs").then(|| path.to_owned()),
        ),
    }
}

#[test]
fn a_module_uses_only_those_below_it() {
    let layers = layers();
    let row_of = |module: &str| {
        let row = layers.iter().position(|row| row.iter().any(|name| name == module));
        row.unwrap_or_else(|| panic!("`{module}` is not in the table of modules"))
    };
    // A path through the crate's root would hide which module a name comes from.
    let (used, src) = (Regex::new(r"\bcrate::(\w+|\{)").unwrap(), Path::new(TOP).join("src"));
    let mut uses = 0;
    for path in sources(&src) {
        let own =
            Path::new(path.strip_prefix(&src).unwrap().iter().next().unwrap()).with_extension("");
        let (own, text) = (own.to_str().unwrap(), fs::read_to_string(&path).unwrap());
        if ["lib", "main"].contains(&own) {
            continue;
        }
        let row = row_of(own);
        for other in
            used.captures_iter(&text).map(|found| found[1].to_owned()).filter(|other| other != own)
        {
            assert!(row_of(&other) > row, "{} uses {other}", path.display());
            uses += 1;
        }
    }
    assert!(uses > 100);
}

#[test]
fn the_library_prints_nothing() {
    let prints = Regex::new(r"(?m)^[^/\n]*(\b(e?print(ln)?|dbg)!|process::exit)").unwrap();
    let top = Path::new(TOP).join("src");
    let is_library = |path: &PathBuf| {
        let mut parts = path.strip_prefix(&top).unwrap().iter();
        !parts.any(|part| part == "cli" || part == "tests" || part == "tests.rs")
    };
    let library: Vec<_> = sources(&top).into_iter().filter(is_library).collect();
    assert!(library.len() > 100);
    for path in library {
        assert!(!prints.is_match(&fs::read_to_string(&path).unwrap()), "{}", path.display());
    }
}
