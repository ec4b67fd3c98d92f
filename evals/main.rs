//! Evaluations, gathered in one executable. Each needs third-party data, the model or an optimised build, so
//! `cargo test` leaves them out, and one that is asked for fails without what it needs. `.ci/checks/evals` runs them.

mod activity;
mod advice;
mod coding;
mod datasets;
mod embedding;
#[expect(dead_code, reason = "the tests use the rest")]
#[path = "../tests/cli/sandbox.rs"]
mod sandbox;
#[expect(dead_code, reason = "the tests use the rest")]
#[path = "../tests/library/world.rs"]
mod world;

use afterwit::internals::{ModelSource, install_model};

use world::World;

fn world_with_model() -> World {
    let world = World::new();
    install_model(&world.context.store, &ModelSource::Folder(sandbox::eval_model().into()), &|_| {}).unwrap();
    world
}
