//! Merging this store with others through a git remote.
//!
//! A round fetches the branch, takes in what it holds, and pushes the union. Each step only adds to a union,
//! so a sync that fails or is killed is finished by the next, and a push that loses a race is just made again.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;
use std::time::Duration;

use anyhow::{Context as _, Result};
use serde::Serialize;

use super::Context;
use super::export::{self, Archive, Delivery, Directory, Gain, Parcel};
use crate::memory::Entry;
use crate::memory::union::Union;
use crate::store::Project;
use crate::store::remote::{self, Address, Push, Remote};

/// Each round that is lost was won by another machine, so this many can sync at once.
const ROUNDS: u64 = 20;

#[derive(Debug, Default, Serialize)]
pub struct Synced {
    pub remote: String,
    pub branch: &'static str,
    pub sent: Gain,
    pub received: Gain,
    /// The project from another folder or machine that this one was taken to be.
    pub joined: Vec<String>,
    /// When this project has no git remote and is new to the branch: the others there that have none.
    pub not_joined: Vec<String>,
    /// The URL held credentials, and was remembered without them.
    pub credentials_dropped: bool,
    /// The lines on the remote that could not be read. They stay there.
    pub damage: Option<String>,
}

/// The files of the branch, by path.
type Branch = BTreeMap<String, Archive>;

/// A project here, or the global memories, and the parcel on the branch that is its counterpart.
struct Route {
    project: Option<Project>,
    file: String,
    parcel: usize,
}

pub fn sync(context: &Context, given: Option<&str>, all: bool) -> Result<Synced> {
    let before = context.project()?.info;
    let given = given.or(before.sync_remote.as_deref()).context(
        "this project has no sync remote yet; name a git URL or path once, as in `afterwit sync git@example.org:me/memory.git`",
    )?;
    let address = Address::resolve(given, &context.cwd)?;
    let mut synced = Synced {
        remote: address.to_string(),
        branch: remote::BRANCH,
        credentials_dropped: address.has_credentials(),
        ..Synced::default()
    };
    let mut remote = context.store.remote(&address)?;
    remote.fetch()?;
    let mut rejections_in_place = 0;
    for round in 1.. {
        let Push::Rejected(reason) = exchange(context, &remote, all, &mut synced)? else { break };
        std::thread::sleep(Duration::from_millis(fastrand::u64(20..100 * round)));
        // The winner of a race may not have finished yet. But if the branch stays put, the remote means no.
        rejections_in_place = if remote.fetch()? { 0 } else { rejections_in_place + 1 };
        if rejections_in_place == 3 || round == ROUNDS {
            return Err(reason);
        }
    }
    let mut here = context.project()?;
    here.update(|info| info.sync_remote = Some(address.to_string()))?;
    synced.joined =
        here.info.aliases.iter().filter(|&alias| !before.aliases.contains(alias)).cloned().collect();
    export::embed_arrivals(context, &here);
    Ok(synced)
}

/// One round, on the branch as it was last fetched.
fn exchange(context: &Context, remote: &Remote<'_>, all: bool, synced: &mut Synced) -> Result<Push> {
    let read = |path: String| {
        let archive = Archive::read(&remote.read(&path)?[..]);
        Ok((path.clone(), archive.with_context(|| format!("could not read {path} on the remote"))?))
    };
    let mut branch: Branch = remote.files()?.into_iter().map(read).collect::<Result<_>>()?;
    let routes = route(context, &mut branch, all, synced)?;
    let is_concerned = |path: &String| all || routes.iter().any(|route| route.file == *path);
    synced.damage = branch.iter().filter(|(path, _)| is_concerned(path)).find_map(|(path, archive)| {
        Some(format!("{path} on the remote's branch {} has {}", remote::BRANCH, archive.damage()?))
    });

    let deliveries = routes.iter().map(|route| Delivery {
        project: route.project.clone(),
        parcel: branch[&route.file].parcels[route.parcel].clone(),
    });
    export::receive(context, deliveries.collect())?.into_iter().for_each(|gain| synced.received += gain);

    let (mut sent, mut changed) = (Gain::default(), BTreeSet::new());
    for Route { project, file, parcel } in &routes {
        let ours = Parcel::pack(&context.store, project.as_ref())?;
        if let Some(gain) = branch.get_mut(file).and_then(|archive| add_to(archive, *parcel, ours)) {
            sent += gain;
            changed.insert(file.as_str());
        }
    }
    branch.values_mut().for_each(|archive| archive.parcels.retain(|parcel| !parcel.is_empty()));
    let files =
        changed.into_iter().map(|path| Ok((path, branch[path].to_bytes()?))).collect::<Result<Vec<_>>>()?;
    synced.sent = sent;
    if files.is_empty() { Ok(Push::Accepted) } else { remote.push(&files) }
}

/// Pairs what the sync covers with its parcels on the branch, adding an empty parcel for what has none.
fn route(context: &Context, branch: &mut Branch, all: bool, synced: &mut Synced) -> Result<Vec<Route>> {
    let mut owners = Vec::new();
    for (file, archive) in branch.iter() {
        owners.extend(
            archive
                .parcels
                .iter()
                .enumerate()
                .map(|(number, parcel)| (file.clone(), number, parcel.owner.clone())),
        );
    }
    let projects = || owners.iter().filter_map(|(_, _, owner)| owner.as_ref());
    let mut directory = Directory::open(context, projects())?;
    if all {
        projects().try_for_each(|theirs| directory.admit(context, theirs))?;
    }
    let homes = |owner: &Option<_>| match owner {
        Some(theirs) => directory.homes_of(theirs).map(|project| Some(project.key.clone())).collect(),
        None => vec![None],
    };
    let homes: Vec<Vec<Option<String>>> = owners.iter().map(|(_, _, owner)| homes(owner)).collect();

    let mut routes = Vec::new();
    synced.not_joined.clear();
    for project in export::places(directory.projects.clone(), all) {
        let key = project.as_ref().map(|project| project.key.clone());
        let counterparts = owners.iter().zip(&homes).filter(|(_, homes)| homes.contains(&key));
        let mut places: Vec<_> = counterparts.map(|((file, number, _), _)| (file.clone(), *number)).collect();
        if places.is_empty() {
            let new = Parcel::empty(project.as_ref());
            if !all && new.owner.as_ref().is_some_and(|ours| ours.has_only_paths()) {
                let strangers =
                    projects().filter(|theirs| theirs.has_only_paths() && directory.is_stranger(theirs));
                synced.not_joined = strangers.map(|theirs| theirs.id.clone()).collect();
            }
            let file = remote::file_for(project.as_ref());
            let parcels = &mut branch.entry(file.clone()).or_default().parcels;
            places.push((file, parcels.len()));
            parcels.push(new);
        }
        routes.extend(places.into_iter().map(|(file, parcel)| Route {
            project: project.clone(),
            file,
            parcel,
        }));
    }
    Ok(routes)
}

/// Makes a parcel of the branch its union with ours. `None` if that changes nothing.
fn add_to(archive: &mut Archive, number: usize, ours: Parcel) -> Option<Gain> {
    let theirs = &mut archive.parcels[number];
    let memories = Union::of(take(&mut theirs.memories), ours.memories);
    let digests = Union::of(take(&mut theirs.digests), ours.digests);
    let gain = Gain::of(&memories, &digests);
    for marker in memories.added().filter(|record| matches!(record.body, Entry::Forget { .. })) {
        let id = marker.body.subjects()[0].to_string();
        archive.damaged.retain(|line| memchr::memmem::find(&line.bytes, id.as_bytes()).is_none());
    }
    (theirs.memories, theirs.digests) = (memories.records, digests.records);
    let has_new_names =
        theirs.owner.as_mut().zip(ours.owner).is_some_and(|(theirs, ours)| theirs.learn(&ours));
    (gain.records > 0 || has_new_names).then_some(gain)
}
