//! Where a memory was learned, beside where it is being asked for.
//!
//! A package is a folder with a manifest such as `package.json`. A memory from another branch or package, or
//! whose file is gone or much changed, is labelled so. It is then left out of the briefing and of `export
//! --markdown` unless it is a rule or is pinned, except that a package's memories are still briefed at the
//! project's root.

use std::cell::OnceCell;

use super::Memories;
use crate::memory::branch::Branches;
use crate::memory::{Content, Memory, Source};
use crate::project::{self, checkout, files};

/// Each part is looked up for the first memory that needs it.
#[derive(Default)]
pub(super) struct Here {
    branch: OnceCell<Option<String>>,
    package: OnceCell<Option<String>>,
    branches: OnceCell<Branches>,
}

impl Memories<'_> {
    pub fn branch(&self) -> Option<&str> {
        self.here.branch.get_or_init(|| checkout::branch(&self.root)).as_deref()
    }

    /// The branch, if it holds one piece of work.
    pub fn feature_branch(&self) -> Option<&str> {
        self.branch()
            .filter(|branch| !crate::memory::branch::is_trunk(branch) && !self.branches().is_trunk(branch))
    }

    /// The package of the current directory. `None` at the project's root.
    pub fn package(&self) -> Option<&str> {
        let package = self.here.package.get_or_init(|| {
            let cwd = &self.context.cwd;
            let cwd = if cwd.starts_with(&self.root) { cwd.clone() } else { project::resolve(cwd) };
            files::package(&self.root, cwd.strip_prefix(&self.root).ok()?)
        });
        package.as_deref()
    }

    fn branches(&self) -> &Branches {
        self.here.branches.get_or_init(|| self.context.store.repository(&self.project.key).branches)
    }

    /// The branch of a memory, unless that is checked out or is known to be merged.
    pub fn other_branch<'m>(&self, memory: &'m Memory) -> Option<&'m str> {
        let branch = memory.content.branch.as_deref()?;
        let holds_here = crate::memory::branch::is_trunk(branch)
            || self.branch() == Some(branch)
            || self.branches().has_merged(branch, memory.state.created);
        (!holds_here).then_some(branch)
    }

    /// The package of a memory, unless the current directory is in it.
    pub fn other_package<'m>(&self, memory: &'m Memory) -> Option<&'m str> {
        let folder = memory.content.folder.as_deref()?;
        let is_inside = self.package().is_some_and(|here| std::path::Path::new(here).starts_with(folder));
        (!is_inside).then_some(folder)
    }

    /// The files that a memory names and that are gone from the checkout.
    pub fn missing_files<'m>(&self, memory: &'m Memory) -> impl Iterator<Item = &'m str> {
        files::missing(&self.root, &memory.content)
    }

    pub fn rewritten_files<'m>(&self, memory: &'m Memory) -> impl Iterator<Item = &'m str> {
        files::rewritten(&self.root, &memory.content)
    }

    /// Notes where new content comes from, and the state of its files.
    pub(super) fn locate(&self, content: &mut Content) {
        content.checkout = content.session.is_none().then(|| checkout::mark(&self.root));
        content.mentions = files::mentioned(&self.root, &content.text);
        // What is imported happened at another time, and has its place from the record of it.
        if content.source == Source::Import {
            return;
        }
        content.branch = self.branch().map(str::to_owned);
        content.samples = files::samples(&self.root, content);
        if content.folder.is_none() {
            let package = self.package().map(str::to_owned);
            content.folder = package.or_else(|| files::common_package(&self.root, &content.edited));
        }
    }
}
