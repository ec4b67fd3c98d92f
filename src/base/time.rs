//! Instants, written as UTC RFC 3339 with milliseconds.

use std::fmt;
use std::ops::{Add, Sub};
use std::str::FromStr;
use std::time::SystemTime;

use anyhow::anyhow;
use chrono::{DateTime, Local, NaiveDate, NaiveDateTime, NaiveTime, SecondsFormat, TimeDelta, Utc};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

const END_OF_9999: i64 = 253_402_300_799_999;
/// A process reads the clock once, and others write while it runs. Machines differ a little too.
const CLOCK_SLACK: TimeDelta = TimeDelta::minutes(10);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(i64);

impl Timestamp {
    pub fn now() -> Self {
        Utc::now().into()
    }

    /// A file's time, which may be anything.
    pub fn of_file(time: SystemTime) -> Self {
        let since = time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        Self(since.as_millis().min(END_OF_9999 as u128) as i64)
    }

    pub const fn from_millis(millis: i64) -> Self {
        Self(millis)
    }

    /// `None` for a time that could not be written and read back.
    pub fn checked_from_millis(millis: i64) -> Option<Self> {
        (0..=END_OF_9999).contains(&millis).then_some(Self(millis))
    }

    pub const fn millis(self) -> i64 {
        self.0
    }

    pub fn utc(self) -> DateTime<Utc> {
        DateTime::from_timestamp_millis(self.0).unwrap_or_default()
    }

    /// Whether it is in the future, so that either its clock or the present one is wrong.
    pub fn is_ahead_of(self, now: Self) -> bool {
        self - now > CLOCK_SLACK
    }

    /// How long before `now` this was, in a word or two: `just now`, `5m ago`, `3d ago`.
    pub fn ago(self, now: Self) -> String {
        match now - self {
            _ if self.is_ahead_of(now) => "dated in the future".to_owned(),
            age if age.num_minutes() < 1 => "just now".to_owned(),
            age if age.num_hours() < 1 => format!("{}m ago", age.num_minutes()),
            age if age.num_days() < 1 => format!("{}h ago", age.num_hours()),
            age if age.num_days() < 60 => format!("{}d ago", age.num_days()),
            age if age.num_days() < 730 => format!("{}mo ago", age.num_days() / 30),
            age => format!("{}y ago", age.num_days() / 365),
        }
    }
}

impl<Zone: chrono::TimeZone> From<DateTime<Zone>> for Timestamp {
    fn from(time: DateTime<Zone>) -> Self {
        Self(time.timestamp_millis())
    }
}

impl Sub for Timestamp {
    type Output = TimeDelta;

    fn sub(self, earlier: Self) -> TimeDelta {
        TimeDelta::milliseconds(self.0.saturating_sub(earlier.0).max(-i64::MAX))
    }
}

/// Stops at the end of the year 9999, after which a time could be written but not read back.
impl Add<TimeDelta> for Timestamp {
    type Output = Self;

    fn add(self, delta: TimeDelta) -> Self {
        Self(self.0.saturating_add(delta.num_milliseconds()).min(END_OF_9999))
    }
}

/// Reads the ISO 8601 spellings. A time with no zone is local, and a date alone is its midnight.
impl FromStr for Timestamp {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        let text = text.trim();
        let zoned = || DateTime::parse_from_rfc3339(text).or_else(|_| text.parse()).ok().map(Self::from);
        let local = || {
            let iso = text.replacen(' ', "T", 1);
            let naive = (iso.parse().or_else(|_| NaiveDateTime::parse_from_str(&iso, "%Y-%m-%dT%H:%M")))
                .or_else(|_| text.parse().map(|date: NaiveDate| date.and_time(NaiveTime::MIN)));
            naive.ok()?.and_local_timezone(Local).earliest().map(Self::from)
        };
        let is_writable = |time: &Self| (1000..=9999).contains(&chrono::Datelike::year(&time.utc()));
        zoned().or_else(local).filter(is_writable).ok_or_else(|| {
            anyhow!("{:?} is not a time such as 2026-01-31T09:30:00Z", super::text::head(text, 60))
        })
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.utc().to_rfc3339_opts(SecondsFormat::Millis, true))
    }
}

impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(self)
        } else {
            serializer.serialize_i64(self.0)
        }
    }
}

impl<'de> Deserialize<'de> for Timestamp {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            super::json::parsed(deserializer)
        } else {
            i64::deserialize(deserializer).map(Self)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_instant_agree() {
        for text in [
            "2026-01-31T09:30:00Z",
            "2026-01-31 09:30:00+00:00",
            "2026-01-31t11:30:00.000+02:00",
            "2026-01-31T04:30:00-0500",
            " 2026-01-31 09:30:00 UTC ",
        ] {
            assert_eq!(text.parse::<Timestamp>().unwrap().to_string(), "2026-01-31T09:30:00.000Z", "{text}");
        }
    }

    #[test]
    fn a_time_after_the_last_can_still_be_read_back() {
        let last: Timestamp = "9999-12-31T23:59:59.999Z".parse().unwrap();
        assert_eq!((last + TimeDelta::milliseconds(1)).to_string().parse::<Timestamp>().unwrap(), last);
    }

    #[test]
    fn an_ambiguous_date_is_refused() {
        assert!("01/02/2026".parse::<Timestamp>().unwrap_err().to_string().contains("01/02/2026"));
    }
}
