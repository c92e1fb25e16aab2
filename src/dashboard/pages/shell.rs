//! The document around every page.

use askama::Template;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{Html, IntoResponse, Response};

use crate::dashboard::feedback::Notice;
use crate::dashboard::link::Link;
use crate::dashboard::site::Site;
use crate::guard::{Guard, GuardSettings};
use crate::text::visible::visible;

#[derive(Template)]
#[template(path = "shell.html")]
pub(super) struct Shell<'a> {
    pub site: &'a Site,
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
    site: &'a Site,
    title: &'a str,
    reason: &'a str,
}

impl<'a> Shell<'a> {
    pub fn around(site: &'a Site, content: String) -> Self {
        Self { site, title: String::new(), here: None, version: None, notice: None, content }
    }

    fn tag(&self) -> String {
        self.version.map(tag).unwrap_or_default()
    }

    pub fn respond(&self, status: StatusCode) -> Response {
        // Escaping keeps stored text from being markup. This keeps it from hiding or reversing words.
        let page = visible(&rendered(self).replace("\r\n", "\n")).into_owned();
        let tag = self.version.map(|version| [(header::ETAG, tag(version))]);
        (status, tag, Html(page)).into_response()
    }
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

pub fn failure(site: &Site, status: StatusCode, title: &str, reason: &str) -> Response {
    let content = rendered(&Failure { site, title, reason });
    Shell { title: title.to_owned(), ..Shell::around(site, content) }.respond(status)
}

pub fn not_found(site: &Site) -> Response {
    failure(site, StatusCode::NOT_FOUND, "No such page", "There is nothing at this address.")
}

/// Redacts an error from before any agent's guard was at hand, even if the settings are broken.
pub fn without_secrets(site: &Site, text: &str) -> String {
    match site.root() {
        Ok(root) => root.redact(text),
        Err(_) => Guard::new(&GuardSettings::default())
            .map(|guard| guard.redact(text).into_owned())
            .unwrap_or_default(),
    }
}
