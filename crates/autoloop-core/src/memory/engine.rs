//! An engine on the ports of a [`World`].

use super::workers::WorldWorkers;
use super::world::World;
use crate::engine::Engine;

impl World {
    /// A new engine on this machine, as after a restart.
    pub fn engine(&self) -> Engine {
        Engine::new(self.clone(), self.clone(), self.clone(), self.clone())
            .with_workers(WorldWorkers { world: self.clone(), running: Vec::new() })
    }
}
