//! Days as people name them.

use anyhow::{Result, anyhow};
use chrono::{Datelike, Days, Local, NaiveDate, NaiveTime, Weekday};

use super::time::Timestamp;

/// Whole days of the local calendar, with both ends included.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct DayRange {
    pub since: Option<NaiveDate>,
    pub until: Option<NaiveDate>,
}

impl DayRange {
    pub fn parse(since: Option<&str>, until: Option<&str>, now: Timestamp) -> Result<Self> {
        let day = |name: &str| {
            named(name, day_of(now)).ok_or_else(|| {
                anyhow!(
                    "{:?} is not a day such as 2026-01-31, yesterday, tuesday or 3d",
                    super::text::head(name, 60)
                )
            })
        };
        let range = Self { since: since.map(day).transpose()?, until: until.map(day).transpose()? };
        anyhow::ensure!(
            range.until.is_none() || range.since <= range.until,
            "the first day comes after the last"
        );
        Ok(range)
    }

    /// The day or the week that a sentence speaks of.
    pub fn in_sentence(sentence: &str, now: Timestamp) -> Option<Self> {
        let (today, sentence) = (day_of(now), sentence.to_lowercase());
        let monday = today.week(Weekday::Mon).first_day();
        if sentence.contains("last week") {
            return Some(Self { since: monday.checked_sub_days(Days::new(7)), until: monday.pred_opt() });
        }
        let words = sentence.split(|c: char| !c.is_alphanumeric() && c != '-');
        // Short forms such as "sat" and "3d" are other words too.
        let day = words
            .filter(|word| word.ends_with("day") || word.len() == 10)
            .find_map(|word| named(word, today))?;
        Some(Self { since: Some(day), until: Some(day) })
    }

    pub fn holds(self, time: Timestamp) -> bool {
        if self == Self::default() {
            return true;
        }
        let day = day_of(time);
        self.since.is_none_or(|since| since <= day) && self.until.is_none_or(|until| day <= until)
    }

    /// A time on each day of UTC that it overlaps in any zone. `None` if it has no end, or is longer than a year.
    pub fn times_of_each_day(self) -> Option<impl Iterator<Item = Timestamp>> {
        let (first, last) = (self.since?.pred_opt()?, self.until?.succ_opt()?);
        let days = first.iter_days().take_while(move |&day| day <= last);
        let midnight = |day: NaiveDate| day.and_time(NaiveTime::MIN).and_utc().timestamp_millis();
        ((last - first).num_days() <= 368).then(|| days.map(midnight).map(Timestamp::from_millis))
    }

    /// Whether a time, and so every earlier one, comes before it.
    pub fn starts_after(self, time: Timestamp) -> bool {
        self.since.is_some_and(|since| day_of(time) < since)
    }
}

pub fn day_of(time: Timestamp) -> NaiveDate {
    time.utc().with_timezone(&Local).date_naive()
}

fn named(name: &str, today: NaiveDate) -> Option<NaiveDate> {
    let name = name.trim().to_lowercase();
    let name = name.strip_prefix("last ").unwrap_or(&name);
    let count = |unit| name.strip_suffix(unit)?.parse::<u32>().ok().map(u64::from);
    let days_ago = match (name, name.parse::<Weekday>()) {
        ("today", _) => 0,
        ("yesterday", _) => 1,
        // The latest one before today.
        (_, Ok(weekday)) => u64::from(today.weekday().pred().days_since(weekday)) + 1,
        _ => match count('d').or(count('w').map(|weeks| 7 * weeks)) {
            Some(days) => days,
            None => return name.parse().ok(),
        },
    };
    today.checked_sub_days(Days::new(days_ago))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_day_is_counted_back_from_today() {
        let thursday = "2026-01-15".parse().unwrap();
        let day = |name| named(name, thursday).map(|day| day.day());
        assert_eq!(
            ["today", " Yesterday", "last Tuesday", "thursday", "3d", "1w", "2026-01-02"].map(day),
            [15, 14, 13, 8, 12, 8, 2].map(Some)
        );
        assert_eq!(["01/02/2026", "-3d", "4000000000d", ""].map(day), [None; 4]);
    }
}
