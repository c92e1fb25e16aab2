//! The rows of `mem ui`: a whole page over a new connection, against a whole run of a command.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use serde_json::json;

use crate::common::Arguments;
use crate::common::store::{Store, run};
use crate::facts::{HUGE, LARGE, SMALL};
use crate::prose::{Prose, QUESTION, WORD};
use crate::report::{self, Target};
use crate::timing::{Timing, Trial, in_turn};

const OVERVIEW: Target = Target { peer: "`mem status --all`", ratio: Some(2.0), megabytes: None };
const PAGE: Target = Target { peer: "`mem recall`", ratio: Some(3.0), megabytes: None };
const AGENTS: usize = 1000;
const FACTS_EACH: usize = 30;

struct Server {
    child: Child,
    host: String,
    query: String,
}

pub fn measure(arguments: &Arguments) -> Result<()> {
    overview(arguments)?;
    for layout in [SMALL, LARGE, HUGE] {
        let names = ["page", "page after a write", "search"];
        let names = names.map(|what| format!("dashboard {what}, {}", layout.name));
        if !names.iter().any(|name| arguments.selects(name)) {
            continue;
        }
        let (store, mut prose) = layout.build()?;
        let server = Server::start(&store)?;
        let search = format!("q={}&", QUESTION.replace(' ', "+"));
        let cases =
            [("", false, "notes-0"), ("", true, "notes-0"), (&search, false, "best matches")];
        for (name, (query, writes, expected)) in names.iter().zip(cases) {
            if !arguments.selects(name) {
                continue;
            }
            let page = || {
                if writes {
                    run(&mut store.command(&["write", "-t", "notes-0", &prose.fact()]))?;
                }
                server.time(&format!("/agents/local/main/facts?{query}"), expected)
            };
            let mut recall = Trial::new(WORD, || Ok(store.command(&["recall", QUESTION])));
            report::row(name, PAGE, &server.timing(in_turn(page, || recall.time())?));
        }
    }
    Ok(())
}

fn overview(arguments: &Arguments) -> Result<()> {
    let names = ["", " from a new server", ", neither side cached"];
    let names = names.map(|how| format!("dashboard overview{how}, 1,000 agents"));
    if !names.iter().any(|name| arguments.selects(name)) {
        return Ok(());
    }
    let (store, mut prose) = (Store::new()?, Prose::new());
    for number in 1..AGENTS {
        let fact = |at: usize| json!({"topic": format!("notes-{}", at % 5), "text": prose.fact()});
        let path = store.scratch("facts.jsonl");
        fs::write(
            &path,
            (0..FACTS_EACH).map(fact).map(|line| format!("{line}\n")).collect::<String>(),
        )?;
        run(store
            .command(&["-a", &agent(number), "write", "--batch"])
            .stdin(fs::File::open(path)?))?;
    }
    let cases = [(false, false), (true, false), (true, true)];
    for (name, (restarts, forgets)) in names.iter().zip(cases) {
        if !arguments.selects(name) {
            continue;
        }
        let forget = |cache: &str| {
            for number in (1..AGENTS).filter(|_| forgets) {
                let _ = fs::remove_file(
                    store.root().join(agent(number)).join(".mem/cache").join(cache),
                );
            }
        };
        let mut status = Trial::new("agent-999", || {
            forget("status");
            Ok(store.command(&["status", "--all"]))
        });
        let mut server = Server::start(&store)?;
        let page = || {
            forget("summary");
            if restarts {
                server = Server::start(&store)?;
            }
            server.time("/?", "of 1,000")
        };
        let times = in_turn(page, || status.time())?;
        report::row(name, OVERVIEW, &server.timing(times));
    }
    Ok(())
}

fn agent(number: usize) -> String {
    format!("tenant-{}/agent-{number}", number % 20)
}

impl Server {
    fn start(store: &Store) -> Result<Self> {
        let mut command = store.command(&["ui", "--no-open"]);
        command.env_remove("MEM_AGENT").stdout(Stdio::piped()).stderr(Stdio::null());
        let (mut child, mut line) = (command.spawn()?, String::new());
        BufReader::new(child.stdout.take().context("no output")?).read_line(&mut line)?;
        let address = line.trim().strip_prefix("http://").and_then(|rest| rest.split_once("/?"));
        let (host, query) = address.context("`mem ui` printed no address")?;
        Ok(Self { child, host: host.to_owned(), query: query.to_owned() })
    }

    /// Times a page, which must say `expected` in any case. The token is appended to `target`.
    fn time(&self, target: &str, expected: &str) -> Result<Duration> {
        let Self { host, query, .. } = self;
        let request =
            format!("GET {target}{query} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n\r\n");
        let (started, mut page) = (Instant::now(), String::new());
        let mut stream = TcpStream::connect(host)?;
        stream.write_all(request.as_bytes())?;
        stream.read_to_string(&mut page)?;
        let elapsed = started.elapsed();
        match page.starts_with("HTTP/1.1 200") && page.to_lowercase().contains(expected) {
            true => Ok(elapsed),
            false => bail!("the page at {target} does not say `{expected}`"),
        }
    }

    /// Adds the server's peak memory to two times. Only Linux tells that of a running process.
    fn timing(&self, (own, peer): (Duration, Duration)) -> Timing {
        let status =
            fs::read_to_string(format!("/proc/{}/status", self.child.id())).unwrap_or_default();
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
        let kilobytes = peak.and_then(|peak| peak.trim().parse().ok()).unwrap_or(f64::NAN);
        Timing { own, peer, peak_megabytes: Some(kilobytes * 1024.0 / 1e6) }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
