//! The running server, and a client with no cookies and no script.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::LazyLock;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use regex::Regex;

use crate::store::Store;

pub struct Ui {
    pub child: Child,
    pub output: BufReader<ChildStdout>,
    pub first_line: String,
    pub host: String,
    pub token: String,
}

#[derive(Debug)]
pub struct Page {
    pub status: u16,
    pub headers: BTreeMap<String, String>,
    pub html: String,
}

#[derive(Debug, Clone)]
pub struct Form {
    pub action: String,
    pub fields: BTreeMap<String, String>,
}

impl Ui {
    pub fn start(store: &Store, flags: &str) -> Self {
        Self::spawn(&mut store.command(&format!("ui --port 0 --no-open {flags}")))
    }

    pub fn spawn(command: &mut Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let (mut output, mut first_line) =
            (BufReader::new(child.stdout.take().unwrap()), String::new());
        output.read_line(&mut first_line).unwrap();
        let [host, token] = [r"http://(127\.0\.0\.1:\d+)/", r"\?token=([0-9a-f]{32})"]
            .map(|pattern| captures(pattern, &first_line).pop().unwrap());
        Self { child, output, first_line, host, token }
    }

    /// Sends one request. Only `Host` is filled in, unless it is given.
    pub fn request(&self, method: &str, target: &str, headers: &[&str], body: &str) -> Page {
        let host = format!("Host: {}", self.host);
        let has_host = headers.iter().any(|header| header.starts_with("Host:"));
        let headers = headers.iter().copied().chain((!has_host).then_some(host.as_str()));
        let head: String = headers.map(|header| format!("{header}\r\n")).collect();
        let mut stream = TcpStream::connect(&self.host).unwrap();
        let length = body.len();
        let request = format!(
            "{method} {target} HTTP/1.1\r\n{head}Connection: close\r\nContent-Length: {length}\r\n\r\n{body}"
        );
        // A server that refuses a request may hang up without reading all of it.
        let _ = stream.write_all(request.as_bytes());
        let mut response = String::new();
        let _ = stream.read_to_string(&mut response);
        let (head, html) = response.split_once("\r\n\r\n").unwrap();
        let headers = head.lines().filter_map(|line| line.split_once(": "));
        Page {
            status: head[9..12].parse().unwrap(),
            headers: headers.map(|(name, value)| (name.to_owned(), value.to_owned())).collect(),
            html: html.to_owned(),
        }
    }

    pub fn get(&self, target: &str) -> Page {
        self.request("GET", target, &[], "")
    }

    pub fn with_token(&self, path: &str) -> String {
        format!("{path}{}token={}", if path.contains('?') { '&' } else { '?' }, self.token)
    }

    /// Gets a page that must exist: by its path, or by the name of the default agent's tab.
    #[track_caller]
    pub fn page(&self, place: &str) -> Page {
        let agent = if place.starts_with('/') { "" } else { "/agents/local/main/" };
        let page = self.get(&self.with_token(&format!("{agent}{place}")));
        assert_eq!(page.status, 200, "{place}: {}", page.text());
        page
    }

    pub fn post(&self, form: &Form, headers: &[&str]) -> Page {
        let pair = |(name, value): (&String, &String)| {
            format!("{name}={}", utf8_percent_encode(value, NON_ALPHANUMERIC))
        };
        let body = form.fields.iter().map(pair).collect::<Vec<_>>().join("&");
        let headers = [headers, &["Content-Type: application/x-www-form-urlencoded"]].concat();
        self.request("POST", &form.action, &headers, &body)
    }

    /// Sends a form that must be accepted, and returns the page that it leads to.
    #[track_caller]
    pub fn send(&self, form: &Form) -> Page {
        let answer = self.post(form, &[&format!("Origin: http://{}", self.host)]);
        assert_eq!(answer.status, 303, "{form:?}: {}", answer.text());
        self.get(&answer.headers["location"])
    }

    /// Gets every page that links lead to from the overview.
    pub fn crawl(&self) -> BTreeMap<String, Page> {
        let (mut pages, mut queue) = (BTreeMap::new(), vec![self.with_token("/")]);
        while let Some(target) = queue.pop() {
            // The order of the fields is all that some addresses differ in.
            let mut parts: Vec<&str> = target.split(['?', '&']).collect();
            parts[1..].sort_unstable();
            pages.entry(parts.join(" ")).or_insert_with(|| {
                let page = self.get(&target);
                assert_eq!(page.status, 200, "{target}: {}", page.text());
                queue.extend(page.links());
                page
            });
        }
        pages
    }
}

impl Drop for Ui {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Page {
    /// Returns what a reader sees, on one line.
    pub fn text(&self) -> String {
        let text = Regex::new("<[^>]*>").unwrap().replace_all(&self.html, " ");
        unescaped(&text).split_whitespace().collect::<Vec<_>>().join(" ")
    }

    #[track_caller]
    pub fn says(&self, words: &str) -> &Self {
        assert!(self.text().contains(words), "no `{words}` in: {}", self.text());
        self
    }

    #[track_caller]
    pub fn omits(&self, words: &str) -> &Self {
        assert!(!unescaped(&self.html).contains(words), "`{words}` in: {}", self.text());
        self
    }

    /// Returns the texts of the facts, lines or turns, in order.
    pub fn texts(&self) -> Vec<String> {
        captures(r#"class="text[^>]*>([^<]*)<"#, &self.html)
    }

    pub fn links(&self) -> Vec<String> {
        captures(r##"(?:href|src)="([^"#]+)"##, &self.html)
    }

    /// Returns where the first link with some words leads.
    #[track_caller]
    pub fn link(&self, words: &str) -> String {
        captures(&format!(r##"href="([^"#]+)[^>]*>{words}<"##), &self.html).remove(0)
    }

    /// Returns the forms that change something, as they are filled in at first.
    pub fn forms(&self) -> Vec<Form> {
        let field = Regex::new(r#"<(input|textarea)([^>]*)>([^<]*)"#).unwrap();
        let form = |html: &str| {
            let fields = field.captures_iter(html).filter(|field| !field[2].contains("checkbox"));
            let fields = fields.map(|field| {
                let attribute = |name| captures(&format!(r#" {name}="([^"]*)""#), &field[2]).pop();
                let content = (&field[1] == "textarea").then(|| unescaped(&field[3]));
                (attribute("name").unwrap(), content.or(attribute("value")).unwrap_or_default())
            });
            Form {
                action: captures(r#"action="([^"]*)""#, html).remove(0),
                fields: fields.collect(),
            }
        };
        let forms = self.html.split("<form").map(|rest| rest.split("</form>").next().unwrap());
        forms
            .filter(|html| html.contains(r#"method="post""#) && !html.contains("data-instant"))
            .map(form)
            .collect()
    }

    /// Returns the first form for an action that comes after some words.
    #[track_caller]
    pub fn form_after(&self, words: &str, action: &str) -> Form {
        let html = self.html[self.html.find(words).expect(words)..].to_owned();
        let rest = Self { html, status: self.status, headers: BTreeMap::new() };
        rest.forms().into_iter().find(|form| form.name() == action).expect(action)
    }

    #[track_caller]
    pub fn form(&self, action: &str) -> Form {
        self.form_after("<main", action)
    }
}

impl Form {
    /// Returns the name of its action.
    pub fn name(&self) -> &str {
        self.action.split('?').next().unwrap().rsplit('/').next().unwrap()
    }

    pub fn with(mut self, name: &str, value: &str) -> Self {
        self.fields.insert(name.to_owned(), value.to_owned());
        self
    }
}

fn captures(pattern: &str, text: &str) -> Vec<String> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|found| unescaped(&found[1])).collect()
}

fn unescaped(html: &str) -> String {
    let character = |found: &regex::Captures<'_>| {
        let number = found.get(1).map(|number| number.as_str().parse().unwrap());
        number.map_or('&', |number| char::from_u32(number).unwrap()).to_string()
    };
    static REFERENCE: LazyLock<Regex> = LazyLock::new(|| Regex::new("&#([0-9]+);|&amp;").unwrap());
    REFERENCE.replace_all(html, character).into_owned()
}
