//! The rows of the MCP server and the prompt hook.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};

use crate::common::Arguments;
use crate::common::store::Store;
use crate::facts::{LARGE, prompt_hook, recall};
use crate::prose::{Prose, QUESTION, WORD};
use crate::report::{self, Target};
use crate::timing::{Timing, median};

const PEER: &str = "tests/extended/node_modules/@modelcontextprotocol/server-memory/dist/index.js";
const WARM: Target = Target { peer: "server-memory", ratio: Some(1.0 / 3.0), megabytes: None };
const START: Target = Target { peer: "server-memory", ratio: Some(1.0 / 50.0), megabytes: None };
const HOOK: Target = Target { peer: "`mem recall`", ratio: Some(1.5), megabytes: None };
const ROWS: [&str; 3] = ["MCP, start to first answer", "MCP, warm recall", "prompt hook"];

pub fn measure(arguments: &Arguments) -> Result<()> {
    let [start, warm, hook] =
        ROWS.map(|row| Some(format!("{row}, 2,000 facts")).filter(|name| arguments.selects(name)));
    if [&start, &warm, &hook].iter().all(|row| row.is_none()) {
        return Ok(());
    }
    let store = Store::new()?;
    LARGE.write_to(&store, &mut Prose::new())?;
    if start.is_some() || warm.is_some() {
        let (started, warmed) = servers(&store)?;
        start.iter().for_each(|name| report::row(name, START, &started));
        warm.iter().for_each(|name| report::row(name, WARM, &warmed));
    }
    if let Some(name) = hook {
        report::row(&name, HOOK, &prompt_hook(&store)?.beside(recall(&store))?);
    }
    Ok(())
}

/// Times both servers on the same facts, in turn: from the start of the process to the first
/// result, and then each further search.
fn servers(store: &Store) -> Result<(Timing, Timing)> {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join(PEER);
    if !script.exists() {
        bail!("server-memory is missing: run `npm ci --prefix tests/extended`");
    }
    fs::write(store.scratch("graph.jsonl"), graph(store)?)?;
    let mut peer = Command::new("node");
    peer.arg(script).env("MEMORY_FILE_PATH", store.scratch("graph.jsonl"));
    // The peer looks for its query as one string, so a question would find nothing.
    let mut sides = [(store.command(&["mcp"]), "recall", QUESTION), (peer, "search_nodes", WORD)];
    let (mut starts, mut searches) = ([Vec::new(), Vec::new()], [Vec::new(), Vec::new()]);
    for _ in 0..7 {
        let mut running = Vec::new();
        for ((command, tool, query), times) in sides.iter_mut().zip(&mut starts) {
            let began = Instant::now();
            let mut server =
                Server::start(command, json!({"name": tool, "arguments": {"query": query}}))?;
            server.search()?;
            times.push(began.elapsed());
            running.push(server);
        }
        for (server, times) in running.iter_mut().zip(&mut searches) {
            // Node compiles what it runs often, so the first searches do not count.
            let all: Vec<Duration> = (0..60).map(|_| server.search()).collect::<Result<_>>()?;
            times.extend(&all[30..]);
        }
    }
    let timing = |[own, peer]: [Vec<Duration>; 2]| Timing {
        own: median(own),
        peer: median(peer),
        peak_megabytes: None,
    };
    Ok((timing(starts), timing(searches)))
}

/// Returns the store as the peer keeps it: an entity for each topic, with its facts as observations.
fn graph(store: &Store) -> Result<String> {
    let shown = store.json(&["show"])?;
    let facts = shown["facts"].as_array().context("show gave no facts")?;
    let entity = |facts: &[Value]| {
        let texts: Vec<&Value> = facts.iter().map(|fact| &fact["text"]).collect();
        format!(
            "{}\n",
            json!({"type": "entity", "name": facts[0]["topic"], "entityType": "topic", "observations": texts})
        )
    };
    Ok(facts.chunk_by(|a, b| a["topic"] == b["topic"]).map(entity).collect())
}

pub struct Server {
    child: Child,
    answers: BufReader<ChildStdout>,
    call: Value,
    requests: usize,
}

impl Server {
    pub fn start(command: &mut Command, call: Value) -> Result<Self> {
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let answers = BufReader::new(child.stdout.take().context("no output")?);
        let mut server = Self { child, answers, call, requests: 0 };
        let client = json!({"name": "benchmark", "version": "1"});
        server.ask(
            "initialize",
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}),
        )?;
        server.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))?;
        Ok(server)
    }

    pub fn search(&mut self) -> Result<Duration> {
        let began = Instant::now();
        let answer = self.ask("tools/call", self.call.clone())?;
        let elapsed = began.elapsed();
        answer
            .to_lowercase()
            .contains(WORD)
            .then_some(elapsed)
            .with_context(|| format!("no hit in {answer}"))
    }

    fn ask(&mut self, method: &str, params: Value) -> Result<String> {
        self.requests += 1;
        self.send(
            &json!({"jsonrpc": "2.0", "id": self.requests, "method": method, "params": params}),
        )?;
        let mut answer = String::new();
        self.answers.read_line(&mut answer)?;
        Ok(answer)
    }

    fn send(&mut self, message: &Value) -> Result<()> {
        Ok(self
            .child
            .stdin
            .as_mut()
            .context("no input")?
            .write_all(format!("{message}\n").as_bytes())?)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
