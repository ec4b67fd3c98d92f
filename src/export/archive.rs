//! The format of an export, which is also that of each file on a sync remote.
//!
//! ```text
//! {"v":1,"type":"export","all":false}
//! {"v":1,"type":"project","project":"github/acme/app","aliases":["github/acme/old"]}
//! {"v":1,"id":"…","at":"…","scope":"project","project":"github/acme/app","type":"memory",…}
//! {"v":1,"id":"…","at":"…","scope":"global","type":"pin",…}
//! ```
//!
//! A record is a log's line that also says whose it is, so lines can be filtered, sorted and joined freely.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, Write};

use anyhow::{Context as _, Result, bail, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::RecordSet;
use super::identity::ProjectNames;
use crate::base::id::RecordId;
use crate::base::input::Encoding;
use crate::base::json::{Line, Lines, is_default};
use crate::base::record::{FORMAT, Record};
use crate::base::time::Timestamp;
use crate::base::{input, json, text};
use crate::memory::Scope;
use crate::memory::union::Portable;
use crate::store::file::{self, NewerFormat, write_line, write_versioned};

/// Of a project's id, an alias or a record's id. The longest path that Linux takes.
const NAME_BYTES: usize = 4_096;

/// A line that the first release cannot read, and so quotes to its user. It goes on to sync the rest of the file.
pub const UPGRADE_NOTICE: &str =
    r#"{"v":"upgrade afterwit to receive these memories, which are now kept in several files"}"#;

#[derive(Debug, Default)]
pub struct Archive {
    /// It was made without `--all`.
    pub is_of_one_project: bool,
    pub sets: Vec<RecordSet>,
    pub damaged: Vec<DamagedLine>,
    encoding: Encoding,
}

#[derive(Debug)]
pub struct DamagedLine {
    number: usize,
    fault: String,
    pub bytes: Vec<u8>,
}

/// The lines that are not records.
#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Heading {
    Export {
        all: bool,
    },
    Project {
        project: String,
        #[serde(default, skip_serializing_if = "is_default")]
        aliases: BTreeSet<String>,
    },
}

/// What any line says of itself.
#[derive(Deserialize)]
struct Label {
    v: u32,
    #[serde(rename = "type")]
    kind: String,
    scope: Option<String>,
    project: Option<String>,
}

/// Whether a file that starts with these bytes is an export, of any version.
pub fn is_export(start: &[u8]) -> bool {
    let mut labels =
        start.split(|&byte| byte == b'\n').filter_map(|line| json::from_slice::<Label>(line).ok());
    labels.any(|label| label.v > FORMAT || label.kind == "export" || label.scope.is_some())
}

impl Archive {
    /// [`Self::read`] for a file that a person may have saved in another encoding or shape.
    pub fn read_given(mut reader: impl BufRead) -> Result<Self> {
        input::check_lines(reader.fill_buf()?)?;
        let archive = Self::read(reader)?;
        archive.encoding.check()?;
        Ok(archive)
    }

    /// Fails if any line is of a later format.
    pub fn read(reader: impl BufRead) -> Result<Self> {
        Self::read_some(reader, |_| true)
    }

    /// Every set, with no records but its markers.
    pub fn skim(reader: impl BufRead) -> Result<Self> {
        Self::read_some(reader, |kind| kind == "forget")
    }

    fn read_some(reader: impl BufRead, is_wanted: fn(&str) -> bool) -> Result<Self> {
        let (mut sets, mut damaged, mut headers_say_all) = (BTreeMap::new(), Vec::new(), Vec::new());
        let (mut lines, mut encoding) = (Lines::new(reader, 0), Encoding::default());
        while let Some(line) = lines.next_line()? {
            encoding.note(line.bytes, line.number);
            if line.bytes == UPGRADE_NOTICE.as_bytes() {
                continue;
            }
            match add_line(&line, &mut sets, is_wanted) {
                Ok(all) => headers_say_all.extend(all),
                Err(error) if error.is::<NewerFormat>() => bail!("line {}: {error}", line.number),
                Err(error) => {
                    let (number, fault) = (line.number, text::gist(&error.to_string(), 200));
                    damaged.push(DamagedLine { number, fault, bytes: line.bytes.to_vec() });
                }
            }
        }
        let is_of_one_project =
            !headers_say_all.is_empty() && !headers_say_all.contains(&true) && sets.len() == 1;
        Ok(Self { is_of_one_project, sets: sets.into_values().collect(), damaged, encoding })
    }

    /// Takes in another file of the same log. Its sets join the first with the same id, or go last.
    pub fn extend(&mut self, other: Self) {
        let id = |set: &RecordSet| set.owner.as_ref().map(|owner| owner.id.clone());
        for set in other.sets {
            let Some(known) = self.sets.iter_mut().find(|known| id(known) == id(&set)) else {
                self.sets.push(set);
                continue;
            };
            if let (Some(known), Some(owner)) = (&mut known.owner, &set.owner) {
                known.add_names(owner);
            }
            known.memories.extend(set.memories);
            known.digests.extend(set.digests);
        }
        self.damaged.extend(other.damaged);
    }

    /// With its damaged lines, which are kept for a person to mend.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.sets.iter().try_for_each(|set| set.write(&mut bytes))?;
        for line in &self.damaged {
            ensure!(!line.bytes.is_empty(), "line {} is too long to be copied", line.number);
            bytes.extend(line.bytes.iter().chain(b"\n"));
        }
        Ok(bytes)
    }

    /// `2 damaged lines; line 7: …`
    pub fn damage(&self) -> Option<String> {
        let DamagedLine { number, fault, .. } = self.damaged.first()?;
        let lines = text::count(self.damaged.len(), "damaged line", "damaged lines");
        Some(format!("{lines}; line {number}: {fault}"))
    }
}

/// Puts a line into its set. The header gives its `all`.
fn add_line(
    line: &Line<'_>,
    sets: &mut BTreeMap<Option<String>, RecordSet>,
    is_wanted: fn(&str) -> bool,
) -> Result<Option<bool>> {
    file::check_version(line.bytes)?;
    let Label { kind, scope, project, .. } = line.parse()?;
    if let Some(project) = &project {
        check_name(project)?;
    }
    match (kind.as_str(), scope.as_deref(), project.is_some()) {
        ("export" | "project", ..) => match line.parse()? {
            Heading::Export { all } => return Ok(Some(all)),
            Heading::Project { aliases, .. } => {
                aliases.iter().try_for_each(|alias| check_name(alias))?;
                set_of(sets, project).owner.as_mut().context("it names no project")?.aliases.extend(aliases);
            }
        },
        (kind, Some("project"), true) | (kind, Some("global"), false) if !is_wanted(kind) => {
            set_of(sets, project);
        }
        ("digest", Some("project"), true) => {
            let record = clean_record(line)?;
            set_of(sets, project).digests.push(record);
        }
        (_, Some("project"), true) | (_, Some("global"), false) => {
            let record = clean_record(line)?;
            set_of(sets, project).memories.push(record);
        }
        _ => bail!("it is neither global nor of a named project"),
    }
    Ok(None)
}

fn set_of(sets: &mut BTreeMap<Option<String>, RecordSet>, project: Option<String>) -> &mut RecordSet {
    sets.entry(project).or_insert_with_key(|project| RecordSet {
        owner: project.clone().map(|id| ProjectNames { id, aliases: BTreeSet::new() }),
        ..RecordSet::default()
    })
}

fn clean_record<T: Portable + DeserializeOwned>(line: &Line<'_>) -> Result<Record<T>> {
    let mut record = line.parse()?;
    clean_and_check(&mut record)?;
    Ok(record)
}

/// The same on the way out as on the way in, so that no store sends what another would call damaged.
pub(super) fn clean_and_check<T: Portable>(record: &mut Record<T>) -> Result<()> {
    record.body.clean();
    ensure!(!record.body.is_blank(), "the text is blank");
    check_name(record.id.as_str())
}

fn check_name(name: &str) -> Result<()> {
    ensure!((1..=NAME_BYTES).contains(&name.trim().len()), "an id must have 1 to {NAME_BYTES} bytes");
    Ok(())
}

impl RecordSet {
    pub fn write(&self, out: &mut impl Write) -> Result<()> {
        if let Some(ProjectNames { id, aliases }) = self.owner.clone() {
            write_versioned(out, &Heading::Project { project: id, aliases })?;
        }
        self.write_records(out)
    }

    pub fn write_records(&self, out: &mut impl Write) -> Result<()> {
        self.write_labelled(out, &self.memories)?;
        self.write_labelled(out, &self.digests)
    }

    fn write_labelled<T: Serialize>(&self, out: &mut impl Write, records: &[Record<T>]) -> Result<()> {
        #[derive(Serialize)]
        struct Labelled<'a, T> {
            v: u32,
            id: &'a RecordId,
            at: Timestamp,
            scope: Scope,
            #[serde(skip_serializing_if = "Option::is_none")]
            project: Option<&'a str>,
            #[serde(flatten)]
            body: &'a T,
        }
        let project = self.owner.as_ref().map(|owner| owner.id.as_str());
        let scope = if project.is_some() { Scope::Project } else { Scope::Global };
        records.iter().try_for_each(|Record { id, at, body, .. }| {
            write_line(out, &Labelled { v: FORMAT, id, at: *at, scope, project, body })
        })
    }
}
