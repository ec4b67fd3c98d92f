//! Which project here is the one that another store means.
//!
//! A git remote, however it is spelt, names a project on every machine, and so do the remotes that it had
//! before. A project with no remote has only paths, which mean little elsewhere: it is also known by its folder's
//! name, and once two have been joined, each keeps the other's path as an alias.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::project::remote::{canonical, is_path};
use crate::store::Project;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ProjectNames {
    pub id: String,
    pub aliases: BTreeSet<String>,
}

impl ProjectNames {
    pub fn of(project: &Project) -> Self {
        Self { id: project.info.id.clone(), aliases: project.info.aliases.iter().cloned().collect() }
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        [&self.id].into_iter().chain(&self.aliases)
    }

    pub fn has_name(&self, name: &str) -> bool {
        self.id == name || self.aliases.contains(name)
    }

    pub fn has_only_paths(&self) -> bool {
        self.names().all(|name| is_path(name))
    }

    /// A path that `theirs` had before it gained a remote does not count: another project may be there by now.
    /// Nor does a remote that both have left, as two repositories made from one template have.
    pub fn is_same_as(&self, theirs: &Self) -> bool {
        let shares_a_path =
            is_path(&theirs.id) && theirs.names().any(|name| is_path(name) && self.has_name(name));
        shares_a_path || self.has_remote(&theirs.id) || theirs.has_remote(&self.id)
    }

    fn has_remote(&self, id: &str) -> bool {
        let id = canonical(id);
        !is_path(&id) && self.names().any(|name| canonical(name) == id)
    }

    /// Whether this project has no remote, has never been joined to another, and is named as `theirs` is.
    pub fn has_folder_name_of(&self, theirs: &Self) -> bool {
        let folder = |id: &'_ str| id.rsplit(['/', '\\']).next().map(str::to_owned);
        self.aliases.is_empty()
            && is_path(&self.id)
            && theirs.has_only_paths()
            && folder(&self.id) == folder(&theirs.id)
    }

    /// Takes the other's names as aliases. False if it had them all.
    pub fn add_names(&mut self, other: &Self) -> bool {
        let new: Vec<String> = other.names().filter(|name| !self.has_name(name)).cloned().collect();
        self.aliases.extend(new.iter().cloned());
        !new.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn named(names: &[&str]) -> ProjectNames {
        ProjectNames {
            id: names[0].to_owned(),
            aliases: names[1..].iter().map(|&name| name.to_owned()).collect(),
        }
    }

    #[test]
    fn a_former_remote_names_a_project_and_a_former_path_does_not() {
        let renamed = named(&["github/acme/new", "github/acme/old", "/srv/app"]);
        assert!(
            named(&["github/acme/old"]).is_same_as(&renamed)
                && renamed.is_same_as(&named(&["github/acme/old"]))
        );
        assert!(renamed.is_same_as(&named(&["/srv/app"])));
        assert!(!named(&["/srv/app"]).is_same_as(&renamed));
        assert!(!named(&["github/acme/other", "/srv/app"]).is_same_as(&renamed));
    }

    #[test]
    fn a_remote_counts_in_any_spelling_but_not_once_both_have_left_it() {
        assert!(named(&["github/Acme/Api"]).is_same_as(&named(&["www.github.com/acme/api"])));
        assert!(
            !named(&["github/a/one", "github/t/base"]).is_same_as(&named(&["github/a/two", "github/t/base"]))
        );
    }

    #[test]
    fn only_projects_without_a_remote_are_known_by_their_folder() {
        let here = named(&["/home/ana/app"]);
        assert!(here.has_folder_name_of(&named(&[r"C:\Users\ana\app"])));
        assert!(
            !here.has_folder_name_of(&named(&["/home/ana/apps"]))
                && !here.has_folder_name_of(&named(&["github/acme/app"]))
        );
        assert!(!named(&["/home/ana/app", "/srv/app"]).has_folder_name_of(&named(&["/opt/app"])));
    }
}
