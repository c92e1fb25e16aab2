//! Addresses within the dashboard, and the fields of a query or form.

use std::fmt::{self, Display};
use std::ops::Range;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;

use crate::store::AgentName;

const ENCODED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

/// The named values of a query or a form.
#[derive(Clone, Default, Deserialize)]
#[serde(transparent)]
pub(super) struct Fields(Vec<(String, String)>);

impl Fields {
    /// Returns a field's value; a missing one is empty.
    pub fn get(&self, name: &str) -> &str {
        self.0.iter().find(|(own, _)| own == name).map_or("", |(_, value)| value)
    }

    /// Returns a field's value, unless it is blank.
    pub fn given(&self, name: &str) -> Option<&str> {
        Some(self.get(name)).filter(|value| !value.trim().is_empty())
    }

    /// Returns the fields for which `convert`, given name and value, has a new value.
    pub fn converted(&self, convert: impl Fn(&str, &str) -> Option<String>) -> Self {
        let fields = self.0.iter();
        Self(
            fields
                .filter_map(|(name, value)| Some((name.clone(), convert(name, value)?)))
                .collect(),
        )
    }

    /// Returns the rest of each name that starts with `prefix`.
    pub fn names_after<'f>(&'f self, prefix: &'f str) -> impl Iterator<Item = &'f str> {
        self.0.iter().filter_map(move |(name, _)| name.strip_prefix(prefix))
    }

    pub fn values(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(_, value)| value.as_str())
    }
}

/// An address, with the token. It displays as an HTML attribute has it.
#[derive(Clone)]
pub(super) struct Link {
    /// Already encoded.
    pub path: String,
    query: Fields,
}

impl Link {
    pub fn new(path: &str, token: &str) -> Self {
        Self { path: path.to_owned(), query: Fields(vec![(TOKEN.to_owned(), token.to_owned())]) }
    }

    pub fn to_agent(name: &AgentName, token: &str) -> Self {
        Self::new("/agents", token).join(name.tenant()).join(name.agent())
    }

    /// Returns the address one step further down, with the same query.
    pub fn join(&self, segment: &str) -> Self {
        let path = format!("{}/{}", self.path, utf8_percent_encode(segment, ENCODED));
        Self { path, query: self.query.clone() }
    }

    /// Sets a field of the query, or with an empty value removes it.
    pub fn with(&self, name: &str, value: impl Display) -> Self {
        let (mut link, value) = (self.clone(), value.to_string());
        link.query.0.retain(|(own, _)| own != name);
        link.query.0.extend((!value.is_empty()).then(|| (name.to_owned(), value)));
        link
    }

    pub fn with_all(&self, fields: &Fields) -> Self {
        fields.0.iter().fold(self.clone(), |link, (name, value)| link.with(name, value))
    }

    /// Returns the address as a header has it.
    pub fn address(&self) -> String {
        self.to_string().replace("&amp;", "&")
    }
}

impl Display for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.path)?;
        for (at, (name, value)) in self.query.0.iter().enumerate() {
            let [name, value] = [name, value].map(|text| utf8_percent_encode(text, ENCODED));
            write!(f, "{}{name}={value}", if at == 0 { "?" } else { "&amp;" })?;
        }
        Ok(())
    }
}

/// All but the separators is percent-encoded, so no markup can be in it.
impl askama::filters::HtmlSafe for Link {}

/// One page of a long list.
pub(super) struct Pager {
    /// The page's number, from 1.
    pub number: usize,
    pub range: Range<usize>,
    pub total: usize,
    pub previous: Option<Link>,
    pub next: Option<Link>,
}

impl Pager {
    /// Returns page `number` of the list at `link`, or the nearest that there is.
    pub fn new(link: &Link, number: usize, size: usize, total: usize) -> Self {
        let number = number.clamp(1, total.div_ceil(size).max(1));
        let range = (number - 1) * size..total.min(number * size);
        Self {
            previous: (number > 1).then(|| link.with("page", number - 1)),
            next: (range.end < total).then(|| link.with("page", number + 1)),
            number,
            range,
            total,
        }
    }

    /// Returns this page's part of the whole list.
    pub fn take<T>(&self, all: impl IntoIterator<Item = T>) -> Vec<T> {
        all.into_iter().skip(self.range.start).take(self.range.len()).collect()
    }
}

pub(crate) const TOKEN: &str = "token";

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_value_can_leave_its_place_in_an_address() {
        let link = Link::new("/a", "t").join("b/\"c").with("q", "<x>&amp;y='#").with("page", "");
        assert_eq!(link.address(), "/a/b%2F%22c?token=t&q=%3Cx%3E%26amp%3By%3D%27%23");
    }

    #[test]
    fn a_page_beyond_either_end_is_the_nearest() {
        let range = |number, total| Pager::new(&Link::new("/", "t"), number, 10, total).range;
        assert_eq!([range(0, 25), range(usize::MAX, 25), range(3, 0)], [0..10, 20..25, 0..0]);
    }
}
