//! Which project a checkout belongs to, and what follows when that changes.
//!
//! A checkout is recognised by its path and the time at which its `.git` was made. On a file system that
//! keeps no such time, a checkout that gets another remote starts afresh. If the new remote has a project,
//! the two are merged, and the one that remains keeps its own sync remote. Clones of a template that get
//! different remotes each take the memories that were made in them.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;

use super::checkout::Checkout;
use super::remote::{canonical, is_path};
use crate::base::time::Timestamp;
use crate::store::project::{KnownCheckout, ProjectInfo};
use crate::store::{Project, Store, warn};
use crate::turn::SessionState;

impl Store {
    /// The project of a checkout. One that is new is not written until it is [`Project::register`]ed.
    pub fn project_of(&self, checkout: &Checkout, now: Timestamp) -> Result<Project> {
        let (id, present) = (checkout.id(), KnownCheckout::of(checkout));
        if let Some(project) =
            self.project_by_hint(&id, |project| project.info.checkouts.contains(&present))?
        {
            return Ok(project);
        }
        let project = self.assign(checkout, now)?;
        self.save_hint(&id, &project);
        Ok(project)
    }

    /// The project that a session names, or that of its checkout if the former is not stored.
    pub fn project_of_session(&self, session: &SessionState, now: Timestamp) -> Result<Project> {
        match self.project(&session.project)? {
            Some(project) => Ok(project),
            None => self.project_of(&Checkout::of(&session.project_path), now),
        }
    }

    /// The project with an id that came from another store.
    pub fn project_with_id(&self, id: &str, now: Timestamp) -> Result<Project> {
        match self.projects()?.into_iter().find(|project| project.info.answers_to(id)) {
            Some(project) => Ok(project),
            None => self.new_project(id, now),
        }
    }

    /// Finds the project of a checkout that is new or has changed, and brings to it what belongs there.
    fn assign(&self, checkout: &Checkout, now: Timestamp) -> Result<Project> {
        let (id, present, all) = (checkout.id(), KnownCheckout::of(checkout), self.projects()?);
        let named = named_by(checkout, &all);
        if let Some(&project) = named.first()
            && let Ok(clones) = project.clone().undo_template_renames()
            && !clones.is_empty()
        {
            for clone in &clones {
                self.assign(clone, now)?;
            }
            return self.assign(checkout, now);
        }
        let others: Vec<&Project> =
            all.iter().filter(|project| named.iter().all(|named| named.key != project.key)).collect();
        let had_it = |project: &&Project| project.info.checkouts.iter().any(|known| known.became(&present));
        let mut former = others.iter().copied().find(had_it);
        let mut submodules = others.clone();
        submodules
            .retain(|project| project.info.checkouts.iter().any(|known| known.is_submodule_of(checkout)));

        let mut project = match named.first() {
            Some(&project) => project.clone(),
            // With no remote to go by, the folder stays where it was.
            None => match former.take_if(|old| checkout.remote.is_none() || old.moves_with(checkout, None)) {
                Some(project) => project.clone(),
                None => self.new_project(&id, now)?,
            },
        };
        if former.is_none() && submodules.is_empty() && self.project(&project.key)?.is_none() {
            project.info.note_checkout(checkout);
            return Ok(project);
        }
        // The checkout is noted last, so a run that is killed is finished by the next.
        let mut bring_together = || -> Result<()> {
            project.register()?;
            for &duplicate in named.iter().skip(1) {
                project.merge(duplicate)?;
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
                Some(former) if former.moves_with(checkout, Some(&project.key)) => project.merge(former)?,
                Some(former) => project.fork(former, checkout)?,
                None => {}
            }
            project.update(|info| info.note_checkout(checkout))
        };
        // The next event tries again, so a store that is busy or read-only can still be read.
        if let Err(error) = bring_together() {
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
    /// which are then assigned to projects of their own.
    fn undo_template_renames(&mut self) -> Result<Vec<Checkout>> {
        let own = canonical(&self.info.id);
        let mut remotes = self.info.aliases.iter().filter(|id| !is_path(id)).map(|id| canonical(id));
        let Some(template) = remotes.next().filter(|id| *id != own) else { return Ok(Vec::new()) };
        let later: Vec<String> = remotes.filter(|id| *id != template && *id != own).collect();
        let (mut own_paths, mut clones) = (Vec::new(), Vec::new());
        for known in self.info.checkouts.iter().filter(|known| known.id.is_none()) {
            let checkout = Checkout::of(Path::new(&known.path));
            let id = canonical(&checkout.id());
            if known.may_be(&checkout) && id == own {
                own_paths.push(known.path.clone());
            } else if known.became(&KnownCheckout::of(&checkout)) && later.contains(&id) {
                clones.push(checkout);
            }
        }
        if own_paths.is_empty() || clones.is_empty() {
            return Ok(Vec::new());
        }
        self.update(|info| {
            for known in &mut info.checkouts {
                if own_paths.contains(&known.path) {
                    known.id = Some(own.clone());
                } else if clones.iter().any(|clone| known.may_be(clone)) {
                    known.id = Some(template.clone());
                }
            }
            for clone in &clones {
                info.retire_alias(&canonical(&clone.id()));
            }
        })?;
        Ok(clones)
    }

    /// The first release merged a project by copying it, and left the original with no checkout.
    fn is_leftover_of(&self, heir: &Self) -> bool {
        self.info.was_used_here()
            && self.info.checkouts.is_empty()
            && self.info.forks.is_empty()
            && heir.info.aliases.contains(&self.info.id)
    }

    /// Whether the whole project follows a checkout to its new remote, as when a repository is renamed.
    /// `target` is the key of that remote's project if it has one: perhaps one that an earlier clone went to.
    fn moves_with(&self, checkout: &Checkout, target: Option<&String>) -> bool {
        let destination = canonical(&checkout.id());
        self.info.forks.iter().all(|fork| Some(fork) == target)
            && !self.has_moved_on_from(checkout)
            && self.other_remotes(checkout).iter().all(|id| *id == destination)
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
        let template =
            if former.has_moved_on_from(checkout) { former.last_id_of(checkout).cloned() } else { None };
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
            ours.info.note_checkout(checkout);
            leave(&mut theirs.info);
            let mut related = vec![ours];
            for key in theirs.info.forks.iter().filter(|key| **key != self.key) {
                related.extend(self.store.project(key)?);
            }
            related.push(theirs);
            self.store.separate(&related)?;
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
