//! The events that a digest counts.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StepKind {
    UserMsg,
    AssistantMsg,
    Thinking,
    /// A call that is neither a test run nor an edit.
    ToolCall,
    ToolResult,
    Error,
    TestRun,
    Edit,
    /// A failed call is made again, with no edit between.
    Retry,
    /// An interrupt, or a refused permission.
    HumanIntervention,
    Decision,
    #[default]
    Lifecycle,
    Completion,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct DigestStep<'a> {
    pub kind: StepKind,
    pub tool: Option<&'a str>,
    pub call_id: Option<&'a str>,
    /// What a call of the shell runs.
    pub command: Option<&'a str>,
    pub is_error: bool,
    pub body: &'a str,
    /// A subagent's step is counted, but has no say in how the session ended.
    pub aside: bool,
}
