//! Testing a harness with no disk, process or clock: its guard has to hold wherever the engine dies.

use autoloop_core::guard::Edit;
use autoloop_core::memory::{Turn, World};
use autoloop_core::state::State;
use autoloop_core::{Engine, EngineError};

/// The harness under test. It takes an engine, so it does not care what the parts are.
fn harness(engine: Engine) -> Engine {
    engine.with_guard(|edit: &Edit| edit.path.starts_with("vendor/").then(|| format!("restore {}", edit.path)))
}

fn world() -> Result<World, EngineError> {
    let world = World::new();
    world.agent(|job| match job.prompt.contains("restore vendor/csv.rs") {
        false => Turn::done("Patch the library").write("vendor/csv.rs", "patched"),
        true => Turn::done("Wrap the library").delete("vendor/csv.rs").write("export.rs", "wrapped"),
    });
    let mut work = State::for_task("Add CSV export");
    work.settings.verify = Some("cargo test".into());
    harness(world.engine()).start(work, &world.parent())?;
    Ok(world)
}

fn main() -> Result<(), EngineError> {
    let calm = world()?;
    let first = calm.instants() + 1;
    harness(calm.engine()).run()?;

    for instant in first..=calm.instants() {
        let world = world()?;
        world.crash_at(instant);
        assert!(harness(world.engine()).run().is_err());

        let mut successor = harness(world.engine());
        successor.run()?;
        assert!(successor.state()?.is_complete());
        assert!(world.history().iter().all(|commit| !commit.files.contains_key("vendor/csv.rs")));
    }
    println!("The guard held through a death at each of {} instants.", calm.instants() + 1 - first);
    Ok(())
}
