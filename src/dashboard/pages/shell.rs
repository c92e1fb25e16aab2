//! The document around every page.

use std::sync::LazyLock;

use askama::Template;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use regex::Regex;

use crate::dashboard::feedback::Notice;
use crate::dashboard::link::Link;
use crate::dashboard::shared::SharedState;
use crate::guard::Guard;
use crate::text::visible::visible;

#[derive(Template)]
#[template(path = "shell.html")]
pub(super) struct Shell<'a> {
    pub shared: &'a SharedState,
    pub title: String,
    /// Where the script looks for changes to this page.
    pub here: Option<Link>,
    pub version: Option<u64>,
    /// A notice, and where its undo is sent.
    pub notice: Option<(Notice, Link)>,
    pub content: String,
}

#[derive(Template)]
#[template(path = "failure.html")]
struct Failure<'a> {
    shared: &'a SharedState,
    title: &'a str,
    reason: &'a str,
}

impl<'a> Shell<'a> {
    pub fn around(shared: &'a SharedState, content: String) -> Self {
        Self { shared, title: String::new(), here: None, version: None, notice: None, content }
    }

    fn tag(&self) -> String {
        self.version.map(tag).unwrap_or_default()
    }

    pub fn respond(&self, status: StatusCode) -> Response {
        let page = spelled_out(&rendered(self).replace("\r\n", "\n"));
        let tag = self.version.map(|version| [(header::ETAG, tag(version))]);
        (status, tag, Html(page)).into_response()
    }
}

/// Escaping keeps stored text from being markup. This keeps it from hiding or reversing words, except
/// in a field: what that holds is sent back and saved, so it must be the text itself.
fn spelled_out(html: &str) -> String {
    // Stored text has no angle brackets left, so these are the templates' own.
    static FIELD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new("<textarea[^>]*>[^<]*|<(?:input|option)[^>]*>").expect("the pattern is valid")
    });
    let (mut page, mut copied) = (String::with_capacity(html.len()), 0);
    for field in FIELD.find_iter(html) {
        page.push_str(&visible(&html[copied..field.start()]));
        for c in field.as_str().chars() {
            // A browser reads a reference to a C1 control as another character.
            let is_c1 = ('\u{80}'..='\u{9F}').contains(&c);
            match is_c1 || visible(c.encode_utf8(&mut [0; 4])).len() == c.len_utf8() {
                true => page.push(c),
                false => page.push_str(&format!("&#{};", u32::from(c))),
            }
        }
        copied = field.end();
    }
    page + &visible(&html[copied..])
}

fn tag(version: u64) -> String {
    format!("\"{version:016x}\"")
}

/// Renders a template. These write to memory and call nothing that can fail.
pub(super) fn rendered(template: &impl Template) -> String {
    template.render().unwrap_or_default()
}

/// Returns the answer to a request for a page that the browser has already.
pub fn unchanged(headers: &HeaderMap, version: Option<u64>) -> Option<Response> {
    let is_same = *headers.get(header::IF_NONE_MATCH)? == tag(version?);
    is_same.then(|| StatusCode::NOT_MODIFIED.into_response())
}

pub fn failure(shared: &SharedState, status: StatusCode, title: &str, reason: &str) -> Response {
    let content = rendered(&Failure { shared, title, reason });
    Shell { title: title.to_owned(), ..Shell::around(shared, content) }.respond(status)
}

pub fn not_found(shared: &SharedState) -> Response {
    failure(shared, StatusCode::NOT_FOUND, "No such page", "There is nothing at this address.")
}

/// Redacts an error from before any agent's guard was at hand, even if the settings are broken.
pub fn without_secrets(shared: &SharedState, text: &str) -> String {
    match shared.root() {
        Ok(root) => root.redact(text),
        Err(_) => Guard::default().redact(text).into_owned(),
    }
}
