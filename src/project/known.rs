//! The ids and checkouts by which a project is known.

use std::path::{Path, PathBuf};

use super::checkout::Checkout;
use super::remote::{canonical, is_path};
use crate::store::project::{KnownCheckout, ProjectInfo, name_of};

impl KnownCheckout {
    pub(super) fn of(checkout: &Checkout) -> Self {
        Self {
            path: checkout.main.to_string_lossy().into_owned(),
            born: if checkout.is_git { checkout.born } else { Some(0) },
            id: Some(canonical(&checkout.id())),
        }
    }

    /// Whether `present` is this same repository, or this folder after `git init`.
    pub(super) fn became(&self, present: &Self) -> bool {
        self.path == present.path && self.born.is_some_and(|born| born == 0 || Some(born) == present.born)
    }

    pub(super) fn may_be(&self, checkout: &Checkout) -> bool {
        Path::new(&self.path) == checkout.main && (self.born.is_none() || self.born == checkout.born)
    }

    /// The first release gave a submodule a project of its own, and knew it by its git folder.
    pub(super) fn is_submodule_of(&self, checkout: &Checkout) -> bool {
        let path = Path::new(&self.path);
        let is_inside = checkout.is_git && path != checkout.main && path.starts_with(&checkout.main);
        if !is_inside || self.born == Some(0) {
            return false;
        }
        path.starts_with(checkout.main.join(".git"))
            || (path.join(".git").is_dir() && Checkout::of(path).main == checkout.main)
    }
}

impl ProjectInfo {
    /// A former path does not count: another repository may be there by now.
    pub(super) fn answers_to(&self, id: &str) -> bool {
        if is_path(id) {
            return self.id == id;
        }
        let id = canonical(id);
        [&self.id].into_iter().chain(&self.aliases).any(|name| canonical(name) == id)
    }

    pub(super) fn inherit_id(&mut self, id: &String) {
        if self.id != *id && !self.former_ids().any(|known| known == id) {
            self.inherited_ids.push(id.clone());
        }
    }

    /// Stops answering to a canonical id, which its memories' ids may still come from.
    pub(super) fn retire_alias(&mut self, id: &str) {
        let spellings: Vec<String> = self.aliases.extract_if(.., |alias| canonical(alias) == id).collect();
        for spelling in &spellings {
            self.inherit_id(spelling);
        }
    }

    pub(super) fn add_alias(&mut self, id: String) {
        if self.id != id && !self.aliases.contains(&id) {
            self.aliases.push(id);
        }
    }

    pub(super) fn note_checkout(&mut self, checkout: &Checkout) {
        if let Some(id) = checkout.remote.as_ref().filter(|id| !self.answers_to(id)) {
            let former = std::mem::replace(&mut self.id, id.clone());
            self.add_alias(former);
            self.name = name_of(id);
        }
        let present = KnownCheckout::of(checkout);
        self.path = PathBuf::from(&present.path);
        self.checkouts.retain(|known| known.path != present.path);
        self.checkouts.push(present);
    }
}
