//! Which sessions' logs may go. Memories, digests and the hosts' own transcripts never do.

use chrono::TimeDelta;

use crate::base::config::Retention;
use crate::base::time::Timestamp;

/// A session that has not ended counts as in use for this long after its last event. A choice.
const IN_USE: TimeDelta = TimeDelta::hours(1);

#[derive(Clone, Debug)]
pub struct Logs<T> {
    pub session: T,
    pub last_active: Timestamp,
    pub bytes: u64,
    pub is_digested: bool,
    pub has_ended: bool,
}

/// When a sweep takes place.
#[derive(Clone, Copy)]
pub struct SweepTimes {
    pub now: Timestamp,
    /// That of a sweep a day or more ago.
    pub earlier: Option<Timestamp>,
}

impl<T> Logs<T> {
    /// One reading of a clock that is ahead makes a live session look years old. So one that has not ended is
    /// only as old as it was at the earlier sweep.
    fn age(&self, SweepTimes { now, earlier }: SweepTimes) -> TimeDelta {
        let present = if self.has_ended { Some(now) } else { earlier.map(|earlier| earlier.min(now)) };
        present.map_or(TimeDelta::zero(), |present| present - self.last_active)
    }

    fn is_settled(&self, times: SweepTimes) -> bool {
        self.is_digested && (self.has_ended || self.age(times) >= IN_USE)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    Expired,
    OverSoftCap,
    /// The session had no digest or was in use, so something may be lost.
    OverHardCap,
}

pub fn mebibytes(limit: u64) -> u64 {
    limit.saturating_mul(1 << 20)
}

/// The logs to evict, in order.
pub fn sweep<T>(mut sessions: Vec<Logs<T>>, limits: &Retention, times: SweepTimes) -> Vec<(Logs<T>, Reason)> {
    sessions.sort_by_key(|logs| (!logs.is_settled(times), logs.last_active));
    let mut usage: u64 = sessions.iter().map(|logs| logs.bytes).sum();
    let mut evicted = Vec::new();
    for logs in sessions {
        let reason = match logs.is_settled(times) {
            true if logs.age(times) > TimeDelta::days(limits.days.into()) => Reason::Expired,
            true if usage > mebibytes(limits.soft_cap_mib.min(limits.hard_cap_mib)) => Reason::OverSoftCap,
            false if usage > mebibytes(limits.hard_cap_mib) => Reason::OverHardCap,
            _ => continue,
        };
        usage -= logs.bytes;
        evicted.push((logs, reason));
    }
    evicted
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each session is its age in days, its MiB, and whether it has a digest.
    fn evicted(sessions: &[(i64, u64, bool)]) -> Vec<(i64, Reason)> {
        let now = Timestamp::from_millis(1 << 40);
        let logs = sessions.iter().map(|&(age, size, is_digested)| Logs {
            session: age,
            last_active: now + TimeDelta::days(-age),
            bytes: mebibytes(size),
            is_digested,
            has_ended: true,
        });
        let limits = Retention { soft_cap_mib: 4, hard_cap_mib: 6, ..Retention::default() };
        sweep(logs.collect(), &limits, SweepTimes { now, earlier: None })
            .iter()
            .map(|(logs, reason)| (logs.session, *reason))
            .collect()
    }

    #[test]
    fn age_evicts_only_digested_sessions() {
        assert_eq!(evicted(&[(45, 1, true), (46, 1, true), (90, 1, false)]), [(46, Reason::Expired)]);
    }

    #[test]
    fn a_session_that_has_not_ended_expires_only_if_an_earlier_sweep_agrees() {
        let day = |number| Timestamp::from_millis(1 << 40) + TimeDelta::days(number);
        let logs = Logs { session: (), last_active: day(0), bytes: 1, is_digested: true, has_ended: false };
        for (earlier, now, expected) in
            [(None, 730, 0), (Some(-1), 730, 0), (Some(1), 730, 0), (Some(730), 1, 0), (Some(46), 47, 1)]
        {
            let times = SweepTimes { now: day(now), earlier: earlier.map(day) };
            assert_eq!(
                sweep(vec![logs.clone()], &Retention::default(), times).len(),
                expected,
                "{earlier:?}"
            );
        }
    }

    #[test]
    fn the_soft_cap_evicts_the_oldest_digested_sessions_until_the_rest_fit() {
        let sessions = [(1, 2, true), (9, 1, false), (3, 2, true), (2, 1, true)];
        assert_eq!(evicted(&sessions), [(3, Reason::OverSoftCap)]);
    }

    #[test]
    fn undigested_sessions_go_last_and_only_above_the_hard_cap() {
        assert_eq!(evicted(&[(5, 3, false), (4, 3, false), (1, 1, true)]), [(1, Reason::OverSoftCap)]);
        let sessions = [(5, 3, false), (4, 4, false), (1, 1, true)];
        assert_eq!(evicted(&sessions), [(1, Reason::OverSoftCap), (5, Reason::OverHardCap)]);
    }
}
