//! Which sessions' logs may go. Memories, digests and the hosts' own transcripts never do.

use chrono::TimeDelta;

use crate::base::config::Retention;
use crate::base::time::Timestamp;

#[derive(Clone, Debug)]
pub struct Logs<T> {
    pub session: T,
    pub last_active: Timestamp,
    pub bytes: u64,
    /// It has its digest, and is not in use.
    pub is_settled: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    Expired,
    OverSoftCap,
    /// The session was not settled, so something may be lost.
    OverHardCap,
}

pub fn mebibytes(limit: u64) -> u64 {
    limit.saturating_mul(1 << 20)
}

/// The logs to evict, in order.
pub fn sweep<T>(mut sessions: Vec<Logs<T>>, limits: &Retention, now: Timestamp) -> Vec<(Logs<T>, Reason)> {
    sessions.sort_by_key(|logs| (!logs.is_settled, logs.last_active));
    let mut usage: u64 = sessions.iter().map(|logs| logs.bytes).sum();
    let mut evicted = Vec::new();
    for logs in sessions {
        let reason = match logs.is_settled {
            true if now - logs.last_active > TimeDelta::days(limits.days.into()) => Reason::Expired,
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
        let logs = sessions.iter().map(|&(age, size, is_settled)| Logs {
            session: age,
            last_active: now + TimeDelta::days(-age),
            bytes: mebibytes(size),
            is_settled,
        });
        let limits = Retention { soft_cap_mib: 4, hard_cap_mib: 6, ..Retention::default() };
        sweep(logs.collect(), &limits, now).iter().map(|(logs, reason)| (logs.session, *reason)).collect()
    }

    #[test]
    fn age_evicts_only_digested_sessions() {
        assert_eq!(evicted(&[(45, 1, true), (46, 1, true), (90, 1, false)]), [(46, Reason::Expired)]);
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
