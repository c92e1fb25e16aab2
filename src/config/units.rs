//! Sizes and spans of time as the settings spell them.

/// Reads `512`, `8KiB`, `1.5 MB`, `8,192 bytes` and the like as a number of bytes above zero.
pub fn bytes(text: &str) -> Option<u64> {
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
pub fn days(text: &str) -> Option<Option<u32>> {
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

/// Reads `90`, `90s`, `2 minutes` or `1h` as seconds.
pub fn seconds(text: &str) -> Option<f64> {
    let (number, unit) = split(text);
    let unit = match unit.as_str() {
        "ms" => 0.001,
        "" | "s" | "sec" | "secs" | "second" | "seconds" => 1.0,
        "m" | "min" | "mins" | "minute" | "minutes" => 60.0,
        "h" | "hr" | "hrs" | "hour" | "hours" => 3600.0,
        _ => return None,
    };
    Some(number.parse::<f64>().ok()? * unit)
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
}
