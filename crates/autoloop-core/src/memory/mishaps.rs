//! What else can befall a night. Our own simulation uses this, and it is not yet part of the API.

use std::time::Duration;

use super::store::{Remote, Revision};
use super::world::{Call, World};
use crate::ports::halt::Halt;
use crate::ports::{PortResult, Request};

#[doc(hidden)]
impl World {
    /// Runs `interfere` at every call of a port. It may change the world, and its error is the call's.
    pub fn interfere(&self, interfere: impl FnMut(Call) -> PortResult<()> + 'static) {
        *self.interference.borrow_mut() = Some(Box::new(interfere));
    }

    /// Drops the agent, the shell and the interference, and with them any clone of this world that they hold.
    pub fn clear_scripts(&self) {
        self.agent(|_| Default::default());
        self.commands(|_, _| true);
        self.interference.take();
    }

    /// The requests that no engine has acknowledged.
    pub fn inbox(&self) -> Vec<Request> {
        self.store().requests.iter().map(|(_, request)| request.clone()).collect()
    }

    /// Signals the latest engine.
    pub fn signal(&self, halt: Halt) {
        self.machine.borrow().halt.halt(halt);
    }

    /// Gives the repository a remote if it has none, and says whether that answers.
    pub fn connect_remote(&self, is_reachable: bool) {
        self.store().remote.get_or_insert(Remote { branch: None, is_reachable }).is_reachable = is_reachable;
    }

    /// Commits a file on the remote's run branch, as a person elsewhere would. False if there is none yet.
    pub fn commit_on_remote(&self, path: &str, content: &str) -> bool {
        let mut store = self.store();
        let Some(tip) = store.remote.as_ref().and_then(|remote| remote.branch.clone()) else { return false };
        let id = store.edit(tip, path, content);
        store.remote.iter_mut().for_each(|remote| remote.branch = Some(id.clone()));
        true
    }

    /// The paths in the trees that the journal names, but for those that the run's worktree has too.
    pub fn paths_only_in_journal(&self) -> Vec<String> {
        let store = self.store();
        let entry = store.journal.last().cloned().unwrap_or_default();
        let named = store.trees.iter().filter(|(id, _)| entry.contains(&format!("\"{}\"", id.as_str())));
        let is_on_disk = |path: &&String| store.desk.files.as_ref().is_some_and(|files| files.contains_key(*path));
        named.flat_map(|(_, files)| files.keys()).filter(|path| !is_on_disk(path)).cloned().collect()
    }

    /// The commits of the remote's run branch, oldest first.
    pub fn remote_history(&self) -> Vec<Revision> {
        let store = self.store();
        store.history(store.remote.as_ref().and_then(|remote| remote.branch.as_ref()))
    }

    pub fn set_clock_back(&self, time: Duration) {
        let mut machine = self.machine.borrow_mut();
        machine.now = &machine.now - time;
    }

    pub fn memory_file(&self) -> String {
        self.store().memory.clone().unwrap_or_default()
    }

    pub fn write_memory_file(&self, text: &str) {
        self.store().memory = Some(text.to_owned());
    }

    /// Its last entry.
    pub fn journal(&self) -> String {
        self.store().journal.last().cloned().unwrap_or_default()
    }

    pub fn lose_journal(&self) {
        self.store().journal.clear();
    }

    /// Cuts the journal's last entry short.
    pub fn damage_journal(&self) {
        self.store().journal.last_mut().map(String::pop);
    }
}
