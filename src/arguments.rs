//! What a model gives a tool, read as generously as models spell it. No error quotes a value.

#![cfg_attr(not(feature = "mcp"), allow(dead_code))]

use serde_json::{Map, Value};

use crate::agent::Agent;
use crate::error::{Error, Result};
use crate::text::visible::excerpt;

pub(crate) struct Arguments(Map<String, Value>);

impl Arguments {
    /// Refuses a name that is not `known`: a misspelled `new_str` would otherwise mean "delete".
    pub fn of(
        agent: &Agent,
        tool: &str,
        mut given: Map<String, Value>,
        known: &[&str],
        required: &[&str],
    ) -> Result<Self> {
        given.retain(|_, value| !value.is_null());
        let unknown = given.keys().find(|name| !known.contains(&name.as_str()));
        let unknown = unknown
            .map(|name| format!("there is no argument `{}`", excerpt(&agent.redact(name), 40)));
        let missing = required.iter().find(|name| !given.contains_key(**name));
        match unknown.or(missing.map(|name| format!("the argument `{name}` is missing"))) {
            Some(fault) => Err(Error::usage(fault, format!("{tool} takes: {}", known.join(", ")))),
            None => Ok(Self(given)),
        }
    }

    pub fn value(&self, name: &str) -> Option<&Value> {
        self.0.get(name)
    }

    pub fn read<T>(
        &self,
        name: &str,
        wanted: &str,
        read: impl Fn(&Value) -> Option<T>,
    ) -> Result<Option<T>> {
        let wrong = || {
            Error::usage(
                format!("the argument `{name}` has the wrong type"),
                format!("give {wanted}"),
            )
        };
        self.0.get(name).map(|value| read(value).ok_or_else(wrong)).transpose()
    }

    pub fn text(&self, name: &str) -> Result<Option<String>> {
        self.read(name, "a string", |value| value.as_str().map(str::to_owned))
    }

    /// Reads an optional text. Models that must fill in every field leave those empty.
    pub fn label(&self, name: &str) -> Result<Option<String>> {
        Ok(self.text(name)?.filter(|text| !text.trim().is_empty()))
    }

    pub fn texts(&self, name: &str) -> Result<Vec<String>> {
        let texts = self.read(name, "a list of one or more strings", |value| {
            let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            let texts = items.iter().map(|item| item.as_str().map(str::to_owned));
            texts.collect::<Option<Vec<_>>>().filter(|texts| !texts.is_empty())
        });
        Ok(texts?.unwrap_or_default())
    }

    pub fn count(&self, name: &str) -> Result<Option<usize>> {
        self.read(name, "a whole number", |value| integer(value)?.try_into().ok())
    }

    pub fn flag(&self, name: &str) -> Result<Option<bool>> {
        self.read(name, "true or false", |value| {
            value.as_bool().or_else(|| value.as_str()?.parse().ok())
        })
    }
}

pub(crate) fn integer(value: &Value) -> Option<i64> {
    let whole =
        || value.as_f64().filter(|number| number.fract() == 0.0).map(|number| number as i64);
    value.as_str().map_or_else(whole, |text| text.trim().parse().ok())
}
