//! Sizes and spans of time as the settings spell them.

/// Reads `512`, `8KiB`, `1.5 MB` and the like as a number of bytes above zero.
pub fn bytes(text: &str) -> Option<u64> {
    let (number, unit) = split(text);
    let unit: u64 = match unit.as_str() {
        "" | "b" => 1,
        "k" | "kib" => 1 << 10,
        "m" | "mib" => 1 << 20,
        "g" | "gib" => 1 << 30,
        "kb" => 1_000,
        "mb" => 1_000_000,
        "gb" => 1_000_000_000,
        _ => return None,
    };
    let bytes = (number.parse::<f64>().ok()? * unit as f64) as u64;
    (bytes > 0).then_some(bytes)
}

/// Reads `90d`, `12w` or `1y` as days, and `forever` as no limit.
pub fn days(text: &str) -> Option<Option<u32>> {
    let (number, unit) = split(text);
    let unit = match unit.as_str() {
        "forever" if number.is_empty() => return Some(None),
        "d" | "day" | "days" => 1,
        "w" | "week" | "weeks" => 7,
        "y" | "year" | "years" => 365,
        _ => return None,
    };
    number.parse::<u32>().ok()?.checked_mul(unit).map(Some)
}

fn split(text: &str) -> (&str, String) {
    let text = text.trim();
    let unit = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    (&text[..text.len() - unit.len()], unit.trim().to_ascii_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes() {
        let read = ["512", "8KiB", "1.5 mb", "0", "-1", "8 bananas"].map(bytes);
        assert_eq!(read, [Some(512), Some(8192), Some(1_500_000), None, None, None]);
    }

    #[test]
    fn spans() {
        let read = ["90d", "2 weeks", "forever", "90", "1.5d"].map(days);
        assert_eq!(read, [Some(Some(90)), Some(Some(14)), Some(None), None, None]);
    }
}
