//! Other agents run the hooks in Claude Code's settings, but send other payloads and read other replies.

use std::collections::BTreeMap;

use memchr::memmem;
use serde::de::IgnoredAny;

use crate::base::json;

/// Copilot CLI's payloads look like Claude Code's. It sets this for its hooks, and not for its shell.
const COPILOT_VARIABLE: &str = "COPILOT_PROJECT_DIR";
const CURSOR_KEY: &str = "cursor_version";
/// What Cursor and Grok Build send in place of `session_id`.
const OTHER_SESSION_KEYS: [&str; 2] = ["conversation_id", "sessionId"];

pub(super) fn is_calling(payload: &[u8]) -> bool {
    if std::env::var_os(COPILOT_VARIABLE).is_some() {
        return true;
    }
    // Spares the usual payload a second parse.
    let mentions = |key: &str| memmem::find(payload, key.as_bytes()).is_some();
    if !mentions(CURSOR_KEY) && !OTHER_SESSION_KEYS.into_iter().any(mentions) {
        return false;
    }
    let fields: BTreeMap<String, IgnoredAny> = json::from_slice(payload).unwrap_or_default();
    let has = |key: &str| fields.contains_key(key);
    has(CURSOR_KEY) || !has("session_id") && OTHER_SESSION_KEYS.into_iter().any(has)
}
