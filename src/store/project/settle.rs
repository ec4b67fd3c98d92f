//! Which project a checkout belongs to, and what follows when that changes.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{KnownCheckout, Project, ProjectInfo, key_of};
use crate::base::id;
use crate::base::time::Timestamp;
use crate::project::checkout::Checkout;
use crate::project::remote::{canonical, is_path};
use crate::store::file::{self, Survive};
use crate::store::{Store, warn};

impl Store {
    /// The project of a checkout. One that is new is not written until it is [`Project::register`]ed.
    pub fn project_of(&self, checkout: &Checkout, now: Timestamp) -> Result<Project> {
        let (id, present) = (checkout.id(), KnownCheckout::of(checkout));
        let is_settled = |project: &Project| project.info.checkouts.contains(&present);
        if let Some(project) = self.project(&key_of(&id, 0))?.filter(is_settled) {
            return Ok(project);
        }
        // A project's folder is named after its first id. For any other, this spares a search of all projects.
        let hint = self.hint_path(&id);
        if let Ok(key) = std::fs::read_to_string(&hint)
            && let Some(project) = self.project(&key)?.filter(is_settled)
        {
            return Ok(project);
        }
        let project = self.settle(checkout, now)?;
        if project.key != key_of(&id, 0) && project.folder().exists() {
            let _ = file::replace(&hint, Survive::Kill, |out| Ok(out.write_all(project.key.as_bytes())?));
        }
        Ok(project)
    }

    fn hint_path(&self, id: &str) -> PathBuf {
        self.cache().join("projects").join(id::short_hash(&[id]))
    }

    /// Finds the project of a checkout that is new or has changed, and brings to it what belongs there.
    fn settle(&self, checkout: &Checkout, now: Timestamp) -> Result<Project> {
        let (id, present, all) = (checkout.id(), KnownCheckout::of(checkout), self.projects()?);
        let named = named_by(checkout, &all);
        if let Some(&project) = named.first()
            && let Ok(strays) = project.clone().disown_template_clones()
            && !strays.is_empty()
        {
            for stray in &strays {
                self.settle(stray, now)?;
            }
            return self.settle(checkout, now);
        }
        let others: Vec<&Project> =
            all.iter().filter(|project| named.iter().all(|named| named.key != project.key)).collect();
        let mut former = others.iter().copied().find(|project| project.info.knows(&present));
        let submodules: Vec<&Project> = others
            .iter()
            .copied()
            .filter(|project| project.info.checkouts.iter().any(|known| known.is_submodule_of(checkout)))
            .collect();

        let mut project = match named.first() {
            Some(&project) => project.clone(),
            // With no remote to go by, the folder stays where it was.
            None => match former.take_if(|former| checkout.remote.is_none() || former.moves_with(checkout)) {
                Some(project) => project.clone(),
                None => self.new_project(&id, now)?,
            },
        };
        if former.is_none() && submodules.is_empty() && self.project(&project.key)?.is_none() {
            project.info.adopt(checkout);
            return Ok(project);
        }
        // The checkout is noted last, so a run that is killed is finished by the next.
        let mut gather = || -> Result<()> {
            project.register()?;
            for &twin in named.iter().skip(1) {
                project.merge(twin)?;
            }
            for &other in &others {
                if other.is_leftover_of(&project) {
                    project.merge(other)?;
                }
            }
            for &submodule in &submodules {
                project.take_in_submodule(submodule, checkout)?;
            }
            match former {
                Some(former) if former.moves_with_to(checkout, &project.key) => project.merge(former)?,
                Some(former) => project.fork(former, checkout)?,
                None => {}
            }
            project.update(|info| info.adopt(checkout))
        };
        // The next event tries again, so a store that is busy or read-only can still be read.
        if let Err(error) = gather() {
            warn(format_args!("{error:#}"));
        }
        Ok(project)
    }
}

/// The projects of a checkout's remote: more than one if the first release met it in several spellings.
/// The first takes in the rest, and is the same for every process.
fn named_by<'a>(checkout: &Checkout, all: &'a [Project]) -> Vec<&'a Project> {
    let id = checkout.id();
    let names: Vec<String> =
        [&id].into_iter().chain(&checkout.remote_as_written).map(|id| canonical(id)).collect();
    let mut named: Vec<&Project> =
        all.iter().filter(|project| names.contains(&canonical(&project.info.id))).collect();
    if named.is_empty() {
        named.extend(all.iter().find(|project| names.iter().any(|name| project.info.answers_to(name))));
    }
    named.sort_by_key(|project| (project.info.checkouts.is_empty(), project.info.created_at, &project.key));
    named
}

impl Project {
    /// The first release took each new remote of a template's clones for a rename of one project, whose aliases
    /// are then the template and all but the last of those. This undoes the renames, and returns the clones,
    /// which settling then parts from it.
    fn disown_template_clones(&mut self) -> Result<Vec<Checkout>> {
        let own = canonical(&self.info.id);
        let mut remotes = self.info.aliases.iter().filter(|id| !is_path(id)).map(|id| canonical(id));
        let Some(template) = remotes.next().filter(|id| *id != own) else { return Ok(Vec::new()) };
        let later: Vec<String> = remotes.filter(|id| *id != template && *id != own).collect();
        let (mut holders, mut strays) = (Vec::new(), Vec::new());
        for known in self.info.checkouts.iter().filter(|known| known.id.is_none()) {
            let checkout = Checkout::of(Path::new(&known.path));
            let id = canonical(&checkout.id());
            if known.may_be(&checkout) && id == own {
                holders.push(known.path.clone());
            } else if known.became(&KnownCheckout::of(&checkout)) && later.contains(&id) {
                strays.push(checkout);
            }
        }
        if holders.is_empty() || strays.is_empty() {
            return Ok(Vec::new());
        }
        self.update(|info| {
            for known in &mut info.checkouts {
                if holders.contains(&known.path) {
                    known.id = Some(own.clone());
                } else if strays.iter().any(|stray| known.may_be(stray)) {
                    known.id = Some(template.clone());
                }
            }
            for stray in &strays {
                info.retire_alias(&canonical(&stray.id()));
            }
        })?;
        Ok(strays)
    }

    /// The first release merged a project by copying it, and left the original with no checkout.
    fn is_leftover_of(&self, heir: &Self) -> bool {
        let was_used_here = !self.info.path.as_os_str().is_empty();
        was_used_here
            && self.info.checkouts.is_empty()
            && self.info.forks.is_empty()
            && heir.info.aliases.contains(&self.info.id)
    }

    /// Whether the whole project follows a checkout to its new remote, as when a repository is renamed.
    fn moves_with(&self, checkout: &Checkout) -> bool {
        self.info.forks.is_empty() && self.is_left_by_all(checkout)
    }

    /// The same, when the new remote has a project already: perhaps one that an earlier clone went to.
    fn moves_with_to(&self, checkout: &Checkout, key: &str) -> bool {
        self.info.forks.iter().all(|fork| fork == key) && self.is_left_by_all(checkout)
    }

    fn is_left_by_all(&self, checkout: &Checkout) -> bool {
        let destination = canonical(&checkout.id());
        !self.has_moved_on_from(checkout) && self.other_remotes(checkout).iter().all(|id| *id == destination)
    }

    /// Whether the project's remote is another clone's, while this one last had a former one, or none.
    fn has_moved_on_from(&self, checkout: &Checkout) -> bool {
        let Some(last_id) = self.last_id_of(checkout) else { return false };
        let is_own = |id: &String| *id == canonical(&self.info.id);
        let is_held_by_another = self.info.checkouts.iter().filter_map(|other| other.id.as_ref()).any(is_own);
        !is_own(last_id) && is_held_by_another
    }

    fn last_id_of(&self, checkout: &Checkout) -> Option<&String> {
        self.info.checkouts.iter().find(|known| Path::new(&known.path) == checkout.main)?.id.as_ref()
    }

    /// The canonical ids that its other checkouts have today. Those that are gone do not count.
    fn other_remotes(&self, checkout: &Checkout) -> BTreeSet<String> {
        let mut ids = BTreeSet::new();
        for known in &self.info.checkouts {
            let other = Checkout::of(Path::new(&known.path));
            if other.is_git && other.main != checkout.main && known.may_be(&other) {
                ids.insert(canonical(&other.id()));
            }
        }
        ids
    }

    /// Takes a checkout out of a project that others still use.
    ///
    /// One new remote may be a rename that the other clones have yet to hear of, so the checkout keeps all that
    /// it saw. A second shows that they came from a template, and then each keeps only its own.
    fn fork(&mut self, former: &Self, checkout: &Checkout) -> Result<()> {
        self.copy_from(former)?;
        let destination = canonical(&checkout.id());
        let is_third = |id: &String| *id != destination && !former.info.answers_to(id);
        let is_template = former.has_moved_on_from(checkout)
            || former.info.forks.iter().any(|fork| *fork != self.key)
            || former.other_remotes(checkout).iter().any(is_third);

        let (mut former, present) = (former.clone(), KnownCheckout::of(checkout));
        let template = former.last_id_of(checkout).filter(|_| former.has_moved_on_from(checkout)).cloned();
        let leave = |info: &mut ProjectInfo| {
            info.checkouts.retain(|known| known.path != present.path);
            // It was no former name of this repository, so the template's next clone must not come here.
            if let Some(template) = &template {
                info.retire_alias(template);
            }
            if !info.forks.contains(&self.key) {
                info.forks.push(self.key.clone());
            }
        };
        if is_template {
            let (mut ours, mut theirs) = (self.clone(), former.clone());
            ours.info.adopt(checkout);
            leave(&mut theirs.info);
            let mut family = vec![ours];
            for key in theirs.info.forks.iter().filter(|key| **key != self.key) {
                family.extend(self.store.project(key)?);
            }
            family.push(theirs);
            self.store.separate(&family)?;
        }
        former.update(leave)
    }

    /// Takes in what was filed under a submodule of the checkout. Its remote stays a project of its own.
    fn take_in_submodule(&mut self, submodule: &Self, checkout: &Checkout) -> Result<()> {
        let is_used_elsewhere = submodule.info.sync_remote.is_some()
            || submodule.info.checkouts.iter().any(|known| !known.is_submodule_of(checkout));
        if !is_used_elsewhere {
            return self.move_from(submodule);
        }
        self.copy_from(submodule)?;
        submodule.clone().update(|info| info.checkouts.retain(|known| !known.is_submodule_of(checkout)))
    }
}

impl KnownCheckout {
    fn may_be(&self, checkout: &Checkout) -> bool {
        Path::new(&self.path) == checkout.main && (self.born.is_none() || self.born == checkout.born)
    }

    /// The first release gave a submodule a project of its own, and knew it by its git folder.
    fn is_submodule_of(&self, checkout: &Checkout) -> bool {
        let path = Path::new(&self.path);
        let is_inside = checkout.is_git && path != checkout.main && path.starts_with(&checkout.main);
        if !is_inside || self.born == Some(0) {
            return false;
        }
        path.starts_with(checkout.main.join(".git"))
            || (path.join(".git").is_dir() && Checkout::of(path).main == checkout.main)
    }
}
