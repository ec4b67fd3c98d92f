//! Bounds on input, set well above real use. Past one comes a refusal that names it.

const MIB: usize = 1 << 20;

/// Bytes of one hook payload, or of the object that `record-response` reads.
pub const PAYLOAD_BYTES: usize = 64 * MIB;
/// Bytes of one line in a log, a transcript or `remember --jsonl` input.
pub const LINE_BYTES: usize = 64 * MIB;
/// Characters of one memory, and of the prompt or answer kept for one turn.
pub const TEXT_CHARS: usize = 100_000;
/// Characters that a digest keeps of a session's first prompt, and of its last answer.
pub const DIGEST_QUOTE_CHARS: usize = 280;
/// A rule is never cut, and several must fit in the default briefing.
pub const RULE_CHARS: usize = 2_000;
pub const SHARED_FILE_BYTES: u64 = 1 << 20;
pub const SUMMARY_CHARS: usize = 600;
pub const FACT_CHARS: usize = 150;
/// Facts in one verdict.
pub const FACTS: usize = 20;
/// Tags on one memory.
pub const TAGS: usize = 20;
pub const TAG_CHARS: usize = 100;
/// Bytes of a payload's `cwd`, or of another folder that it names.
pub const PATH_BYTES: usize = 16_384;
pub const SESSION_ID_CHARS: usize = 1_000;
