//! The rows of `mem serve`: one warm recall, and many clients on a fleet.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::common::store::{Store, run};
use crate::common::{Arguments, judged, print_header, print_row};
use crate::facts::{LARGE, SMALL};
use crate::prose::{Prose, QUESTION, WORD};
use crate::report::{self, Target};
use crate::timing::{Timing, in_turn};
use crate::{fleet, interfaces};

const WARM: Target = Target { peer: "MCP on standard input", ratio: Some(2.0), megabytes: None };
const AGENTS: usize = 10_000;
const CLIENTS: usize = 32;
const SPAN: Duration = Duration::from_secs(10);
const MOST_MEGABYTES: f64 = 200.0;

pub fn measure_warm(arguments: &Arguments) -> Result<()> {
    for layout in [SMALL, LARGE] {
        let name = format!("HTTP, warm recall, {}", layout.name);
        if !arguments.selects(&name) {
            continue;
        }
        let store = Store::new()?;
        layout.write_to(&store, &mut Prose::new())?;
        let (server, token) = (Server::start(&store)?, token(&store, "local")?);
        let (mut client, query) = (server.connect()?, json!({"query": QUESTION}));
        let call = json!({"name": "recall", "arguments": query});
        let mut peer = interfaces::Server::start(&mut store.command(&["mcp"]), call)?;
        let (own, peer) =
            in_turn(|| post(&mut client, "local/main/recall", &token, &query), || peer.search())?;
        report::row(&name, WARM, &Timing { own, peer, peak_megabytes: None });
    }
    Ok(())
}

/// Each client asks random agents, each of which reads its tenant's shared agent too.
pub fn measure_load(arguments: &Arguments) -> Result<()> {
    if !arguments.selects("HTTP under load") {
        return Ok(());
    }
    let model = arguments.path("--model");
    let store = fleet::build(AGENTS, model)?;
    let tenants = 0..AGENTS / fleet::PER_TENANT;
    let tokens = tenants
        .map(|number| token(&store, &format!("tenant-{number}")))
        .collect::<Result<Vec<_>>>()?;
    println!();
    print_header(&["HTTP under load", "Requests a second", "Median", "p99", "Peak", "Limit"]);
    let with_model = model.map(|folder| ("with the model", json!({"model": folder})));
    for (matching, semantic) in [("by words", Value::Null)].into_iter().chain(with_model) {
        fs::write(
            store.root().join("mem.yaml"),
            format!("reads: [agent-0]\nsemantic: {semantic}\n"),
        )?;
        // The copies' caches are out of date until each agent has been read.
        run(&mut store.command(&["status", "--all"]))?;
        for (work, writes) in [("recall", 0), ("one write in ten", 1)] {
            let server = Server::start(&store)?;
            let mut times = load(&server, &tokens, writes)?;
            times.sort_unstable();
            let at = |share: usize| {
                format!("{:.0} ms", times[times.len() * share / 100].as_secs_f64() * 1e3)
            };
            let peak = server.peak_megabytes()?;
            print_row(&[
                format!("{work}, {matching}"),
                format!("{:.0}", times.len() as f64 / SPAN.as_secs_f64()),
                at(50),
                at(99),
                judged(format!("{peak:.0} MB"), peak < MOST_MEGABYTES),
                format!("{MOST_MEGABYTES} MB"),
            ]);
        }
    }
    Ok(())
}

/// Returns the time of each request. `writes` of every ten are writes.
fn load(server: &Server, tokens: &[String], writes: usize) -> Result<Vec<Duration>> {
    let began = Instant::now();
    let client = |seed: usize| -> Result<Vec<Duration>> {
        let (mut connection, mut random) =
            (server.connect()?, fastrand::Rng::with_seed(seed as u64));
        let mut times = Vec::new();
        while began.elapsed() < SPAN {
            let agent = random.usize(..AGENTS);
            let (command, body) = match random.usize(..10) < writes {
                true => (
                    "write",
                    json!({"text": format!("The {WORD} of order {} is paid.", random.u16(..))}),
                ),
                false => ("recall", json!({"query": QUESTION})),
            };
            let route = format!("{}/{command}", fleet::name(agent));
            times.push(post(&mut connection, &route, &tokens[agent / fleet::PER_TENANT], &body)?);
        }
        Ok(times)
    };
    std::thread::scope(|scope| {
        let clients: Vec<_> = (0..CLIENTS).map(|seed| scope.spawn(move || client(seed))).collect();
        let times =
            clients.into_iter().map(|client| client.join().ok().context("a client crashed")?);
        Ok(times.collect::<Result<Vec<_>>>()?.concat())
    })
}

fn token(store: &Store, tenant: &str) -> Result<String> {
    let created = store.json(&["token", "create", "--tenant", tenant])?;
    created["token"].as_str().map(str::to_owned).context("no token was given")
}

/// Times one request, whose answer must have a hit and no warning.
fn post(
    connection: &mut BufReader<TcpStream>,
    route: &str,
    token: &str,
    body: &Value,
) -> Result<Duration> {
    let (body, began) = (body.to_string(), Instant::now());
    let head =
        format!("Host: mem\r\nAuthorization: Bearer {token}\r\nContent-Length: {}", body.len());
    connection.get_mut().write_all(
        format!("POST /v1/agents/{route} HTTP/1.1\r\n{head}\r\n\r\n{body}").as_bytes(),
    )?;
    let mut length = 0;
    for line in connection.lines().map_while(Result::ok).take_while(|line| !line.is_empty()) {
        length = line.strip_prefix("content-length: ").map_or(Ok(length), str::parse)?;
    }
    let mut answer = String::new();
    connection.take(length).read_to_string(&mut answer)?;
    let elapsed = began.elapsed();
    ensure!(
        answer.contains(r#""topic":"#) && answer.ends_with(r#""warnings":[]}"#),
        "{route}: {answer}"
    );
    Ok(elapsed)
}

struct Server {
    child: Child,
    host: String,
}

impl Server {
    fn start(store: &Store) -> Result<Self> {
        let mut command = store.command(&["serve", "--listen", "0"]);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let mut url = String::new();
        BufReader::new(child.stdout.take().context("no output")?).read_line(&mut url)?;
        Ok(Self { child, host: url.trim().trim_start_matches("http://").to_owned() })
    }

    fn connect(&self) -> Result<BufReader<TcpStream>> {
        Ok(BufReader::new(TcpStream::connect(&self.host)?))
    }

    fn peak_megabytes(&self) -> Result<f64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.child.id()))
            .context("the peak is read from Linux's /proc")?;
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
        Ok(peak.context("no peak is given")?.trim().parse::<f64>()? * 1024.0 / 1e6)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
