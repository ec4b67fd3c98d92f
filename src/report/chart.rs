//! The page's three charts. Each is SVG beside real text, so it scales, and reads without its colours.

use std::cmp::Reverse;

use askama::Template;
use chrono::{Days, NaiveDate};

use super::stats::figures::{grouped, local, percent, rounded};
use crate::base::time::Timestamp;

const MOST_BARS: usize = 8;
const MOST_COLUMNS: u64 = 60;
const FEWEST_COLUMNS: u64 = 14;

/// A colour's meaning, and the class that the style sheet gives it.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Tone {
    Good,
    Mixed,
    Bad,
    Odd,
    Quiet,
    Accent,
    Soft,
}

/// One bar divided into the parts of a whole, over a table of them.
#[derive(Template)]
#[template(path = "chart/split.html")]
pub struct SplitBar {
    slices: Vec<Slice>,
    total: u64,
}

struct Slice {
    label: &'static str,
    tone: Tone,
    count: u64,
    before: u64,
}

impl SplitBar {
    pub fn of(parts: impl IntoIterator<Item = (&'static str, Tone, u64)>) -> Self {
        let (mut slices, mut total) = (Vec::new(), 0);
        for (label, tone, count) in parts {
            slices.push(Slice { label, tone, count, before: total });
            total += count;
        }
        Self { slices, total }
    }
}

/// A few things, each drawn as a part of its own whole.
#[derive(Template)]
#[template(path = "chart/bars.html")]
pub struct Bars {
    bars: Vec<Bar>,
    left_out: u64,
}

pub struct Bar {
    pub label: String,
    pub value: u64,
    pub whole: u64,
    pub remark: String,
}

impl Bars {
    /// The greatest first.
    pub fn ranked(bars: impl IntoIterator<Item = Bar>) -> Self {
        let mut bars = Vec::from_iter(bars);
        bars.sort_by_key(|bar| Reverse(bar.value));
        let left_out = bars.len().saturating_sub(MOST_BARS) as u64;
        bars.truncate(MOST_BARS);
        Self { bars, left_out }
    }

    pub fn is_empty(&self) -> bool {
        self.bars.is_empty()
    }
}

/// Amounts summed over equal stretches of days, of which the last ends on the day of the latest amount.
#[derive(Template)]
#[template(path = "chart/timeline.html")]
pub struct Timeline {
    unit: &'static str,
    last_day: NaiveDate,
    days_each: u64,
    /// Oldest first.
    columns: Vec<u64>,
    peak: u64,
}

impl Timeline {
    /// `None` unless the amounts fall on more than one day.
    pub fn of(unit: &'static str, amounts: &[(Timestamp, u64)]) -> Option<Self> {
        let amounts: Vec<_> = amounts.iter().map(|&(at, amount)| (local(at).date_naive(), amount)).collect();
        let last_day = amounts.iter().map(|&(day, _)| day).max()?;
        let age = |day: NaiveDate| (last_day - day).num_days().unsigned_abs();
        let span = amounts.iter().map(|&(day, _)| age(day)).max().filter(|&oldest| oldest > 0)? + 1;
        let days_each = match span.div_ceil(MOST_COLUMNS) {
            1 => 1,
            days => days.next_multiple_of(7),
        };
        let mut columns = vec![0_u64; span.div_ceil(days_each).max(FEWEST_COLUMNS) as usize];
        for (day, amount) in amounts {
            let column = &mut columns[(age(day) / days_each) as usize];
            *column = column.saturating_add(amount);
        }
        columns.reverse();
        let peak = columns.iter().copied().max().filter(|&peak| peak > 0)?;
        Some(Self { unit, last_day, days_each, columns, peak })
    }

    fn stretch(&self) -> String {
        match self.days_each {
            1 => "day".to_owned(),
            7 => "week".to_owned(),
            days => format!("{} weeks", days / 7),
        }
    }

    fn first_day_of(&self, column: usize) -> String {
        self.days_back((self.columns.len() - column) as u64 * self.days_each - 1)
    }

    fn days_back(&self, days: u64) -> String {
        (self.last_day - Days::new(days)).format("%-d %b %Y").to_string()
    }

    /// Out of 100. What is not nothing stays visible.
    fn height(&self, amount: &u64) -> f64 {
        (*amount as f64 * 100.0 / self.peak as f64).round().max(1.0)
    }
}

#[cfg(test)]
mod tests {
    use chrono::TimeDelta;

    use super::*;

    fn timeline(days_ago: &[i64]) -> Timeline {
        let noon: Timestamp = "2026-06-15 12:00".parse().unwrap();
        let amounts: Vec<_> = days_ago.iter().map(|&days| (noon + TimeDelta::days(-days), 1)).collect();
        Timeline::of("things", &amounts).unwrap()
    }

    #[test]
    fn a_short_time_is_drawn_by_day() {
        let timeline = timeline(&[0, 0, 2]);
        assert_eq!((timeline.stretch().as_str(), &timeline.columns[11..]), ("day", &[1, 0, 2][..]));
        assert_eq!(timeline.first_day_of(11), "13 Jun 2026");
    }

    #[test]
    fn a_long_time_is_drawn_by_weeks_and_loses_nothing() {
        for (oldest, stretch) in
            [(59, "day"), (60, "week"), (419, "week"), (420, "2 weeks"), (9_000, "22 weeks")]
        {
            let timeline = timeline(&[0, 6, 7, oldest]);
            assert_eq!((timeline.stretch().as_str(), timeline.columns.iter().sum::<u64>()), (stretch, 4));
            assert!(timeline.columns.len() as u64 <= MOST_COLUMNS);
        }
    }
}
