//! Numbers and dates as a person reads them, the same in the terminal and on the page.

use std::borrow::Borrow;

use chrono::{DateTime, Local};

use crate::base::time::Timestamp;

/// `1,234,567`
pub fn grouped(number: impl Borrow<u64>) -> String {
    match *number.borrow() {
        small @ ..1_000 => small.to_string(),
        large => format!("{},{:03}", grouped(large / 1_000), large % 1_000),
    }
}

/// `1,234`, `12.3k`, `1.2M`
pub fn rounded(number: impl Borrow<u64>) -> String {
    match *number.borrow() {
        number @ ..10_000 => grouped(number),
        number @ ..999_950 => format!("{:.1}k", number as f64 / 1e3),
        number @ ..999_950_000 => format!("{:.1}M", number as f64 / 1e6),
        number => format!("{:.1}B", number as f64 / 1e9),
    }
}

/// `1 turn`, `1,200 turns`
pub fn counted(number: impl Borrow<u64>, one: &str, many: &str) -> String {
    format!("{} {}", grouped(number.borrow()), if *number.borrow() == 1 { one } else { many })
}

/// Never `0%` for some, nor `100%` for nearly all.
pub fn percent(part: impl Borrow<u64>, whole: impl Borrow<u64>) -> String {
    match *part.borrow() as f64 * 100.0 / (*whole.borrow()).max(1) as f64 {
        0.0 => "0%".to_owned(),
        ..0.1 => "<0.1%".to_owned(),
        rate @ ..9.95 => format!("{rate:.1}%"),
        99.5..100.0 => ">99%".to_owned(),
        rate => format!("{rate:.0}%"),
    }
}

/// A rate with its counts: `3 of 4 turns (75%)`.
pub fn share(part: impl Borrow<u64>, whole: impl Borrow<u64>, one: &str, many: &str) -> String {
    match (part.borrow(), whole.borrow()) {
        (part, 0) => counted(part, one, many),
        (part, whole) => {
            format!("{} of {} ({})", grouped(part), counted(whole, one, many), percent(part, whole))
        }
    }
}

pub fn local(at: impl Borrow<Timestamp>) -> DateTime<Local> {
    at.borrow().utc().with_timezone(&Local)
}

/// `3 Jan 2026`, in the local zone.
pub fn date(at: impl Borrow<Timestamp>) -> String {
    local(at).format("%-d %b %Y").to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn large_numbers_are_grouped_or_rounded() {
        assert_eq!([0, 999, 1_000, 12_003_045].map(grouped), ["0", "999", "1,000", "12,003,045"]);
        assert_eq!([9_999, 12_340, 999_960, 2_500_000_000].map(rounded), ["9,999", "12.3k", "1.0M", "2.5B"]);
    }

    #[test]
    fn rounding_never_turns_some_into_none_or_all() {
        let rates = [0, 1, 250, 5_000, 9_999, 10_000].map(|part| percent(part, 10_000));
        assert_eq!(rates, ["0%", "<0.1%", "2.5%", "50%", ">99%", "100%"]);
        let shares = [(3, 4), (0, 0)].map(|(part, whole)| share(part, whole, "turn", "turns"));
        assert_eq!(shares, ["3 of 4 turns (75%)", "0 turns"]);
    }
}
