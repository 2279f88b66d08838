//! The repository of a [`World`].

use std::collections::BTreeSet;

use super::store::{Files, differing, set};
use super::world::{Call, World};
use crate::data::history::{Commit, CommitId, FileChange, RECORD_TRAILER, TreeId};
use crate::data::paths::{RECORD_DIR, STATE_FILE};
use crate::data::request::{Request, RequestId};
use crate::data::state::Slot;
use crate::ports::halt::HaltHandle;
use crate::ports::{
    Advance, Branch, DamagedJournal, Dependencies, LocalStore, PortResult, Push, Record, Snapshot, Standing, Worktree,
};
use crate::reading::guard::{Content, Edit};

const LOG_FILE: &str = ".claude/autonomous/log.md";

impl Branch for World {
    fn tip(&mut self) -> PortResult<Option<Commit>> {
        self.reach(Call::Before("tip"))?;
        let store = self.store();
        Ok(store.branch.as_ref().and_then(|id| store.find(id)))
    }

    fn record(&mut self, tip: &CommitId) -> PortResult<Option<Record>> {
        self.reach(Call::Before("record"))?;
        let store = self.store();
        let is_record = |id: &CommitId| {
            store.commits[id].message.lines().last().is_some_and(|last| last.starts_with(RECORD_TRAILER))
        };
        let found = store.ancestry(Some(tip)).enumerate().find(|(_, id)| is_record(id));
        Ok(found.map(|(later_commits, id)| {
            let files = &store.trees[&store.commits[id].tree];
            Record { state: files[STATE_FILE].clone(), log: files[LOG_FILE].clone(), later_commits }
        }))
    }

    fn find(&mut self, id: &CommitId) -> PortResult<Option<Commit>> {
        self.reach(Call::Before("find"))?;
        Ok(self.store().find(id))
    }

    fn changes(&mut self, from: &TreeId, to: &TreeId) -> PortResult<Vec<FileChange>> {
        self.reach(Call::Before("changes"))?;
        let store = self.store();
        let (old, new) = (&store.trees[from], &store.trees[to]);
        let only_in = |one: Option<&String>, other: Option<&String>| {
            let other: BTreeSet<_> = other.iter().flat_map(|text| text.lines()).collect();
            one.iter().flat_map(|text| text.lines()).filter(|line| !other.contains(line)).count() as u64
        };
        let change = |path: &String| {
            FileChange::new(path, only_in(new.get(path), old.get(path)), only_in(old.get(path), new.get(path)))
        };
        Ok(differing(old, new).into_iter().map(change).collect())
    }

    fn edits(&mut self, from: &TreeId, to: &TreeId, each: &mut dyn FnMut(&Edit)) -> PortResult<()> {
        self.reach(Call::Before("edits"))?;
        let (old, new) = {
            let store = self.store();
            (store.trees[from].clone(), store.trees[to].clone())
        };
        let content =
            |files: &Files, path| files.get(path).map(|text| Content::new(text.len() as u64, text.as_bytes()));
        differing(&old, &new)
            .into_iter()
            .for_each(|path| each(&Edit::new(path, content(&old, path), content(&new, path))));
        Ok(())
    }

    fn file(&mut self, tree: &TreeId, path: &str) -> PortResult<Option<String>> {
        self.reach(Call::Before("file"))?;
        Ok(self.store().trees[tree].get(path).cloned())
    }

    fn list(&mut self, tree: &TreeId, folder: &str) -> PortResult<Vec<String>> {
        Ok(crate::reading::files::Files::list(&self.store().trees[tree], folder))
    }

    fn overlay(&mut self, base: &TreeId, from: &TreeId, paths: &[String]) -> PortResult<TreeId> {
        self.reach(Call::Before("overlay"))?;
        let mut store = self.store();
        let mut files = store.trees[base].clone();
        paths.iter().for_each(|path| set(&mut files, path, store.trees[from].get(path)));
        Ok(store.tree(files))
    }

    fn with_file(&mut self, base: &TreeId, path: &str, text: &str) -> PortResult<Option<TreeId>> {
        self.reach(Call::Before("with_file"))?;
        let mut store = self.store();
        let mut files = store.trees[base].clone();
        files.insert(path.to_owned(), text.to_owned());
        Ok(Some(store.tree(files)))
    }

    fn fingerprint(&mut self, tree: &TreeId) -> PortResult<String> {
        let mut store = self.store();
        let mut files = store.trees[tree].clone();
        files.retain(|path, _| !path.starts_with(RECORD_DIR));
        Ok(store.tree(files).as_str().to_owned())
    }

    fn commit(&mut self, parent: &CommitId, tree: &TreeId, message: &str) -> PortResult<Commit> {
        self.effect("commit", || self.store().commit(Some(parent.clone()), tree, message))
    }

    fn with_record(&mut self, base: &TreeId, record: &Record) -> PortResult<TreeId> {
        self.reach(Call::Before("with_record"))?;
        let mut store = self.store();
        let mut files = store.trees[base].clone();
        files.extend([(STATE_FILE.to_owned(), record.state.clone()), (LOG_FILE.to_owned(), record.log.clone())]);
        Ok(store.tree(files))
    }

    fn obstacle(&mut self) -> PortResult<Option<String>> {
        self.reach(Call::Before("obstacle"))?;
        Ok(self.store().checked_out.then(|| "the run branch is checked out".to_owned()))
    }

    fn advance(&mut self, from: Option<&CommitId>, to: &CommitId) -> PortResult<Advance> {
        self.effect("advance", || {
            let mut store = self.store();
            if store.checked_out || store.branch.as_ref() != from {
                return Advance::Refused;
            }
            store.branch = Some(to.clone());
            Advance::Moved
        })
    }

    fn keep(&mut self, label: &str, commit: &CommitId) -> PortResult<String> {
        self.effect("keep", || {
            let mut store = self.store();
            let name = format!("refs/autoloop/{label}-{commit}");
            store.kept.insert(name.clone(), commit.clone());
            name
        })
    }

    fn reuse(&mut self, kept: &str, onto: &TreeId) -> PortResult<Option<TreeId>> {
        self.reach(Call::Before("reuse"))?;
        let Some([parent, commit]) = self.kept_with_parent(kept) else { return Ok(None) };
        Ok(self.store().merge(&parent.tree, &commit.tree, onto))
    }

    fn kept(&mut self, kept: &str) -> PortResult<Option<[Commit; 2]>> {
        self.reach(Call::Before("kept")).map(|()| self.kept_with_parent(kept))
    }

    fn merge(&mut self, base: &Commit, tree: &TreeId, onto: &TreeId) -> PortResult<Option<TreeId>> {
        self.reach(Call::Before("merge")).map(|()| self.store().merge(&base.tree, tree, onto))
    }

    fn commits_between(&mut self, base: &CommitId, tip: &CommitId) -> PortResult<Vec<Commit>> {
        let store = self.store();
        let mut ids: Vec<_> = store.ancestry(Some(tip)).take_while(|id| *id != base).chain([base]).collect();
        ids.reverse();
        Ok(ids.into_iter().filter_map(|id| store.find(id)).collect())
    }

    fn push(&mut self) -> PortResult<Push> {
        if self.store().remote.is_none() {
            return Ok(Push::Done);
        }
        self.effect("push", || match self.compare_with_remote() {
            Standing::Unknown(why) => Push::Failed(why),
            Standing::Behind(_) | Standing::Diverged(_) => Push::Rejected,
            Standing::Current => {
                let store = &mut *self.store();
                store.remote.iter_mut().for_each(|remote| remote.branch.clone_from(&store.branch));
                Push::Done
            }
        })
    }

    fn standing(&mut self) -> PortResult<Standing> {
        self.reach(Call::Before("standing")).map(|()| self.compare_with_remote())
    }
}

impl World {
    fn kept_with_parent(&self, kept: &str) -> Option<[Commit; 2]> {
        let store = self.store();
        let id = store.kept.get(kept)?;
        Some([store.find(store.commits[id].parent.as_ref()?)?, store.find(id)?])
    }

    fn compare_with_remote(&self) -> Standing {
        let store = self.store();
        let Some(remote) = &store.remote else { return Standing::Current };
        match (&store.branch, &remote.branch) {
            _ if !remote.is_reachable => Standing::Unknown("the remote does not answer".to_owned()),
            (Some(ours), Some(theirs)) if store.contains(ours, theirs) => Standing::Current,
            (Some(ours), Some(theirs)) if store.contains(theirs, ours) => Standing::Behind(theirs.clone()),
            (_, Some(theirs)) => Standing::Diverged(theirs.clone()),
            (_, None) => Standing::Current,
        }
    }
}

impl Worktree for World {
    fn room_for_slots(&mut self) -> PortResult<usize> {
        Ok(usize::MAX)
    }

    fn in_slot(&mut self, slot: Slot, work: &mut dyn FnMut(&mut dyn Worktree) -> PortResult<()>) -> PortResult<()> {
        self.store().swap_desk(slot);
        let result = work(self);
        self.store().swap_desk(slot);
        result
    }

    fn reset(&mut self, _head: &CommitId, tree: &TreeId) -> PortResult<()> {
        self.effect("reset", || {
            let mut store = self.store();
            let mut files = store.desk.set_up.clone().unwrap_or_default();
            files.extend(store.trees[tree].clone());
            (store.desk.files, store.desk.head) = (Some(files), Some(tree.clone()));
        })
    }

    fn discard(&mut self) -> PortResult<()> {
        self.effect("discard", || {
            let desk = &mut self.store().desk;
            (desk.set_up, desk.dependencies) = (None, Dependencies::Unrecorded);
        })
    }

    fn dependencies(&mut self) -> Dependencies {
        self.store().desk.dependencies.clone()
    }

    fn note_dependencies(&mut self, dependencies: &Dependencies) -> PortResult<()> {
        self.effect("note_dependencies", || self.store().desk.dependencies = dependencies.clone())
    }

    fn is_set_up(&mut self) -> PortResult<bool> {
        self.reach(Call::Before("is_set_up"))?;
        Ok(self.store().desk.set_up.is_some())
    }

    fn finish_set_up(&mut self) -> PortResult<()> {
        self.effect("finish_set_up", || {
            let mut store = self.store();
            let mut made = store.desk.files.clone().unwrap_or_default();
            made.retain(|path, _| store.desk.head.as_ref().is_none_or(|head| !store.trees[head].contains_key(path)));
            store.desk.set_up = Some(made);
        })
    }

    fn snapshot(&mut self, base: &TreeId) -> PortResult<Option<Snapshot>> {
        self.effect("snapshot", || self.store().take(base, true))
    }

    fn sweep(&mut self, base: &TreeId) -> PortResult<Snapshot> {
        self.effect("sweep", || {
            self.store().take(base, false).unwrap_or_else(|| Snapshot::new(base.clone(), Vec::new()))
        })
    }
}

impl LocalStore for World {
    fn read_journal(&mut self) -> PortResult<Option<String>> {
        self.reach(Call::Before("read_journal"))?;
        Ok(self.store().journal.last().cloned())
    }

    fn write_journal(&mut self, journal: &str) -> PortResult<()> {
        self.effect("write_journal", || {
            let entries = &mut self.store().journal;
            *entries = entries.pop().into_iter().chain([journal.to_owned()]).collect();
        })
    }

    fn keep_damaged_journal(&mut self) -> PortResult<Option<DamagedJournal>> {
        self.effect("keep_damaged_journal", || {
            Some(DamagedJournal::new("journal.damaged".to_owned(), self.store().journal.clone()))
        })
    }

    fn read_results(&mut self) -> Option<String> {
        self.store().results.clone()
    }

    fn write_results(&mut self, results: &str) {
        self.store().results = Some(results.to_owned());
    }

    fn read_memory(&mut self) -> PortResult<Option<String>> {
        Ok(self.store().memory.clone())
    }

    fn change_memory(&mut self, change: &mut dyn FnMut(&str) -> String) -> PortResult<()> {
        // No instant of a crash: the engine takes a failure here for a warning, and goes on.
        let memory = &mut self.store().memory;
        *memory = Some(change(memory.as_deref().unwrap_or_default()));
        Ok(())
    }

    fn follows_death(&mut self) -> bool {
        std::mem::take(&mut self.machine.borrow_mut().follows_death)
    }

    fn heed(&mut self, halt: HaltHandle) {
        self.machine.borrow_mut().follows_death = true;
        self.machine.borrow_mut().halt = halt;
    }

    fn requests(&mut self) -> PortResult<Vec<(RequestId, Request)>> {
        self.reach(Call::Before("requests"))?;
        Ok(self.store().requests.clone())
    }

    fn acknowledge(&mut self, request: &RequestId) -> PortResult<()> {
        self.effect("acknowledge", || self.store().requests.retain(|(id, _)| id != request))
    }
}
