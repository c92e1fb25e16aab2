//! The types of single settings, and the spellings that each accepts.

use std::time::Duration;

use serde_yaml::Value;

const LONGEST_TIMEOUT: Duration = Duration::from_secs(24 * 3600);

/// Declares a type that `parse` reads from a YAML value. Errors ask for `expected`.
macro_rules! setting {
    ($name:ident($inner:ty), $expected:literal, $parse:expr) => {
        pub(super) struct $name(pub $inner);

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
                let parse: fn(&Value) -> Option<$inner> = $parse;
                let unexpected = serde::de::Unexpected::Other("value");
                let error = || serde::de::Error::invalid_value(unexpected, &$expected);
                parse(&Value::deserialize(input)?).map(Self).ok_or_else(error)
            }
        }
    };
}
pub(super) use setting;

setting!(Text(String), "text", text);
setting!(Texts(Vec<String>), "text, or a list of texts", |value| list(value, text));
setting!(Path(String), "a path", path);
setting!(Paths(Vec<String>), "a path, or a list of paths", |value| list(value, path));
setting!(Remote(String), "a git URL or a path, in quotes", text);
setting!(Switch(bool), "true or false", |value| value.as_bool().or_else(|| switch(&text(value)?)));
setting!(Count(usize), "a whole number above zero", |value| count(&text(value)?));
setting!(Size(u64), "a size such as 8KiB", |value| bytes(&text(value)?));
setting!(Timeout(Duration), "a time such as 90s or 2m, up to 24h", |value| timeout(&text(value)?));
setting!(Days(Option<u32>), "a time such as 90d, 12w or 1y, or `forever` for no limit", |value| {
    days(&text(value)?)
});

/// Reads a string or a number as text.
pub fn text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

/// Reads each item of a list. A single value counts as a list of one.
pub fn list(value: &Value, item: fn(&Value) -> Option<String>) -> Option<Vec<String>> {
    let items = value.as_sequence().map_or(std::slice::from_ref(value), Vec::as_slice);
    items.iter().map(item).collect()
}

fn path(value: &Value) -> Option<String> {
    text(value).filter(|path| !path.is_empty())
}

fn switch(text: &str) -> Option<bool> {
    match text.trim().to_ascii_lowercase().as_str() {
        "true" | "yes" | "on" => Some(true),
        "false" | "no" | "off" => Some(false),
        _ => None,
    }
}

fn count(text: &str) -> Option<usize> {
    text.replace('_', "").parse().ok().filter(|count| *count > 0)
}

/// Reads `512`, `8KiB`, `1.5 MB`, `8,192 bytes` and the like as a number of bytes above zero.
fn bytes(text: &str) -> Option<u64> {
    let (number, unit) = split(text);
    let unit: u64 = match unit.strip_suffix('s').unwrap_or(&unit) {
        "" if unit.is_empty() => 1,
        "b" | "byte" => 1,
        "k" | "ki" | "kib" | "kibibyte" => 1 << 10,
        "m" | "mi" | "mib" | "mebibyte" => 1 << 20,
        "g" | "gi" | "gib" | "gibibyte" => 1 << 30,
        "kb" | "kilobyte" => 1_000,
        "mb" | "megabyte" => 1_000_000,
        "gb" | "gigabyte" => 1_000_000_000,
        _ => return None,
    };
    // Before a larger unit, a comma could as well be a decimal one.
    let mut groups = number.split([',', '_']);
    let is_grouped = unit == 1 && groups.next().is_some() && groups.all(|group| group.len() == 3);
    let number = if is_grouped { number.replace([',', '_'], "") } else { number.to_owned() };
    let bytes = (number.parse::<f64>().ok()? * unit as f64) as u64;
    (bytes > 0).then_some(bytes)
}

/// Reads `90d`, `12 weeks`, `6 months` or `1y` as days, and `forever` as no limit. A month is a
/// twelfth of a year, and a part of a day counts as a whole one.
fn days(text: &str) -> Option<Option<u32>> {
    let (number, unit) = split(text);
    let twelfths = match unit.strip_suffix('s').unwrap_or(&unit) {
        "forever" if number.is_empty() => return Some(None),
        "d" | "day" => 12,
        "w" | "wk" | "week" => 7 * 12,
        "mo" | "month" => 365,
        "y" | "yr" | "year" => 365 * 12,
        _ => return None,
    };
    let days = (number.parse::<f64>().ok()? * f64::from(twelfths) / 12.0).ceil();
    u32::try_from(days as u64).ok().map(Some)
}

/// Reads `90`, `90s`, `2 minutes` or `1h`.
fn timeout(text: &str) -> Option<Duration> {
    let (number, unit) = split(text);
    let unit = match unit.as_str() {
        "ms" => 0.001,
        "" | "s" | "sec" | "secs" | "second" | "seconds" => 1.0,
        "m" | "min" | "mins" | "minute" | "minutes" => 60.0,
        "h" | "hr" | "hrs" | "hour" | "hours" => 3600.0,
        _ => return None,
    };
    let timeout = Duration::try_from_secs_f64(number.parse::<f64>().ok()? * unit).ok()?;
    (!timeout.is_zero() && timeout <= LONGEST_TIMEOUT).then_some(timeout)
}

fn split(text: &str) -> (&str, String) {
    let text = text.trim();
    let unit = text.trim_start_matches(|c: char| c.is_ascii_digit() || ".,_".contains(c));
    (&text[..text.len() - unit.len()], unit.trim().to_ascii_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes() {
        let read = ["512", "8KiB", "1.5 mb", "0", "-1", "8 bananas"].map(bytes);
        assert_eq!(read, [Some(512), Some(8192), Some(1_500_000), None, None, None]);
        let read = ["8,192 bytes", "8\u{A0}Kilobytes", "1,500 KB", "8,19", "8s"].map(bytes);
        assert_eq!(read, [Some(8192), Some(8000), None, None, None]);
    }

    #[test]
    fn spans() {
        let read = ["90d", "2 weeks", "forever", "90", "6m"].map(days);
        assert_eq!(read, [Some(Some(90)), Some(Some(14)), Some(None), None, None]);
        let read = ["6 months", "12 Months", "1.5d"].map(|text| days(text).flatten());
        assert_eq!(read, [Some(183), Some(365), Some(2)]);
    }

    #[test]
    fn timeouts() {
        let seconds = |text| timeout(text).map(|span| span.as_secs_f64());
        assert_eq!(
            ["90", "0.5s", "2m", "1 hour"].map(seconds),
            [90.0, 0.5, 120.0, 3600.0].map(Some)
        );
        assert_eq!(["0", "-1", "inf", "1e99", "2 days", "é"].map(seconds), [None; 6]);
    }
}
