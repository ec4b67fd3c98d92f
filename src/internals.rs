//! What `tests/library`, `evals` and the fuzz targets need to run the product in their own process.
//!
//! This is no API, and may change in any release. It names items and never modules, because the compiler
//! does not report dead code in anything that is named here.

pub use crate::activity::call::{Action, Call, CallResult, CallStatus, Change};
pub use crate::activity::fingerprint::{all as errors_of, of_check as errors_of_check};
pub use crate::activity::fix::Lesson;
pub use crate::activity::path::Place;
pub use crate::activity::seen::{CallKind, ObservedCall};
pub use crate::activity::shell::steps as shell_steps;
pub use crate::activity::watch::Watch;
pub use crate::base::block::{BlockKind, strip as strip_blocks, wrap as wrap_block};
pub use crate::base::config::Config;
pub use crate::base::days::DayRange;
pub use crate::base::id::{MemoryId, SessionId};
pub use crate::base::json::Lines;
pub use crate::base::record::Record;
pub use crate::base::redact::redact;
pub use crate::base::skim::{Scan, is_partial, tree as skim_tree};
pub use crate::base::text::{gist, head, length as text_length, tail};
pub use crate::base::time::Timestamp;
pub use crate::compaction::{Limits as CompactionLimits, compact};
pub use crate::context::indexing::reindex;
pub use crate::context::{Caller, Context, Memories};
pub use crate::export::markdown as export_markdown;
pub use crate::forget::{ForgetRequest, forget};
pub use crate::hook::Hook;
pub use crate::host::payload::{Payload, read_first_object};
pub use crate::host::prompt::typed as typed_prompt;
pub use crate::host::reply::{HookEvent, Reply};
pub use crate::host::setup::{Machine, SettingsFile, SettingsScope};
pub use crate::host::transcript::conversation::read as read_conversation;
pub use crate::host::{ALL as HOSTS, DEFAULT as DEFAULT_HOST};
pub use crate::import::other_tools::read as read_other_export;
pub use crate::install::edit::{install as add_entries, uninstall as remove_entries};
pub use crate::memory::branch::{Branches, Commit as BranchCommit};
pub use crate::memory::fix::Fix;
pub use crate::memory::shared::{SharedLesson, faults as shared_faults, lines as shared_lines, with_lesson};
pub use crate::memory::{Content, Entry, Kind as MemoryKind, Location, Scope, Source, Status, Tier};
pub use crate::model::{ModelSource, install as install_model};
pub use crate::project::git_config::GitConfig;
pub use crate::project::remote::{canonical as canonical_remote, id_as_written as remote_id};
pub use crate::project::ssh_config::SshConfig;
pub use crate::recall::commits::{explanation, reverted_by};
pub use crate::recall::embedding::{Use as EncoderUse, Vector};
pub use crate::recall::hot_set::{profile, proven};
pub use crate::recall::index::{Index, Layer, LayerBuilder, Provenance, Records};
pub use crate::recall::{Corpus, Query, Reach, rank};
pub use crate::remember::pin::pin;
pub use crate::remember::{Filing, Note, remember_all};
pub use crate::repository::commits::read_log as read_git_log;
pub use crate::search::item::{MemoryItem, detail};
pub use crate::search::{rank as rank_memories, search};
pub use crate::sessions::digest::of_file as digest_file;
pub use crate::sessions::history as session_history;
pub use crate::store::Store;
pub use crate::store::file::Durability;
pub use crate::store::log::parse as parse_record;
pub use crate::sync::layout::{
    head_of as branch_head_of, lines as branch_lines, rewrite as rewrite_branch_log,
};
pub use crate::turn::record::history as turn_history;
pub use crate::verdict::{Recorded, record_response};
