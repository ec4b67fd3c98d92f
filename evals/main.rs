//! Evaluations, gathered in one executable. Each needs third-party data, the model or an optimised build, so
//! `cargo test` leaves them out, and one that is asked for fails without what it needs. `.ci/evals` runs them.

mod activity;
mod advice;
mod datasets;
mod download;
mod embedding;
#[expect(dead_code, reason = "the tests use the rest")]
#[path = "../tests/cli/sandbox.rs"]
mod sandbox;
#[expect(dead_code, reason = "the tests use the rest")]
#[path = "../tests/library/world.rs"]
mod world;

use afterwit::internals::{ModelSource, install_model};

use world::World;

/// The folder into which `.ci/fetch model` has put the model's published files.
fn eval_model() -> String {
    std::env::var("AFTERWIT_EVAL_MODEL").expect("AFTERWIT_EVAL_MODEL must name the model's folder")
}

fn world_with_model() -> World {
    let world = World::new();
    install_model(&world.context.store, &ModelSource::Folder(eval_model().into()), &|_| {}).unwrap();
    world
}
