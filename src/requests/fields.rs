//! Fields that JSON may give as one text or as a list.

use serde::de::Error;
use serde::{Deserialize, Deserializer};

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a string, or a list of strings")]
enum Texts {
    One(String),
    Many(Vec<String>),
}

pub fn many<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    Ok(match Texts::deserialize(input)? {
        Texts::One(text) => vec![text],
        Texts::Many(texts) => texts,
    })
}

pub fn one<'de, D: Deserializer<'de>, T: From<String>>(input: D) -> Result<T, D::Error> {
    let texts = <[String; 1]>::try_from(many(input)?);
    texts.map(|[text]| text.into()).map_err(|_| D::Error::custom("expected one string"))
}

pub fn default_budget() -> usize {
    2000
}
