//! Storing as notes what the hosts and other memory tools have kept.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};

use super::destination::SessionProject;
use super::{Importer, Problem, other_tools};
use crate::base::text;
use crate::base::time::Timestamp;
use crate::host::setup::Machine;
use crate::host::{self, transcript};
use crate::project::checkout::Checkout;

/// Of an export, which is one JSON document.
const MOST_BYTES: u64 = 256 << 20;

impl Importer<'_> {
    pub(super) fn stage_host_memories(&mut self) -> Result<()> {
        let (machine, roots) = (Machine::from_environment()?, self.known_roots()?);
        let mut strays: BTreeMap<PathBuf, usize> = BTreeMap::new();
        for &host in host::ALL {
            for memory in host.own_memories(&machine.folder(host), &roots) {
                match &memory.folder {
                    Some(folder) => self.stage_note(folder, &memory.text, memory.at)?,
                    None => *strays.entry(memory.file).or_default() += 1,
                }
            }
        }
        for (file, count) in strays {
            self.leave_out(&file, count, "their project is not known here; import again from its folder");
        }
        Ok(())
    }

    pub(super) fn stage_export_of_other_tool(&mut self, path: &Path) -> Result<()> {
        let mut file = Vec::new();
        transcript::open(path)?.take(MOST_BYTES + 1).read_to_end(&mut file)?;
        ensure!(file.len() as u64 <= MOST_BYTES, "it is larger than the limit of 256 MiB");
        let (roots, mut strays) = (self.known_roots()?, BTreeMap::<String, usize>::new());
        for note in other_tools::read(&file).with_context(|| transcript::could_not_read(path))? {
            let is_named =
                |root: &&PathBuf| root.file_name().and_then(|name| name.to_str()) == note.project.as_deref();
            // The current project comes first, and so decides between two of one name.
            let mut named = roots.iter().filter(is_named);
            match (named.next(), named.next()) {
                _ if note.project.is_none() => self.stage_note(&roots[0], &note.text, note.at)?,
                (Some(root), other) if other.is_none() || *root == roots[0] => {
                    self.stage_note(root, &note.text, note.at)?
                }
                _ => *strays.entry(note.project.unwrap_or_default()).or_default() += 1,
            }
        }
        for (project, count) in strays {
            let cause = format!(
                "no single project here is called {:?}; import again from its folder",
                text::gist(&project, 80)
            );
            self.leave_out(path, count, &cause);
        }
        Ok(())
    }

    /// The current project's first.
    fn known_roots(&self) -> Result<Vec<PathBuf>> {
        let mut roots = vec![Checkout::of(&self.context.cwd).main];
        for project in self.context.store.projects()? {
            let root = Checkout::of(&project.info.path).main;
            if project.info.path.is_absolute() && !roots.contains(&root) {
                roots.push(root);
            }
        }
        Ok(roots)
    }

    fn stage_note(&mut self, folder: &Path, text: &str, at: Option<Timestamp>) -> Result<()> {
        self.context.ensure_capturing()?;
        if self.context.exclusions()?.cover(folder) {
            return Ok(());
        }
        let home = SessionProject::of(self.context, folder, None)?;
        if self.destination(&home)?.stage_note(text, at) {
            self.report.notes += 1;
            self.report.projects.insert(home.project.info.id);
        }
        Ok(())
    }

    fn leave_out(&mut self, file: &Path, count: usize, cause: &str) {
        let message = format!(
            "{}: left out {}, because {cause}",
            file.display(),
            text::count(count, "memory", "memories")
        );
        self.report.problems.push(Problem { message, is_fatal: false });
    }
}
