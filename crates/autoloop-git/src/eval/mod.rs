//! Evals: items that are kept as cases, and played again in repositories of their own.

mod cases;
mod plan;
mod round;
mod stage;

use std::collections::BTreeSet;
use std::fs::{self, File};

use autoloop_core::eval::Book;
use autoloop_core::{Engine, EngineError};
use camino::Utf8PathBuf;
pub use plan::RoundPlan;
pub use round::Happening;

use crate::error::{Context, GitError, Result, if_present};
use crate::store::objects::object_id;
use crate::store::refs;
use crate::system::durable::{self, Sync};
use crate::{Checkout, RunRepository};

/// They keep each case's commits from `git gc`, once the run's branch is gone.
const REFS: &str = "refs/autoloop-eval/";

/// Makes an engine, as `autoloop_runner::engine` does.
pub type NewEngine = fn(RunRepository) -> std::result::Result<Engine, EngineError>;

/// A repository's cases and results. Holding it is holding their lock.
#[derive(Debug)]
pub struct Eval {
    /// They are stored by the methods that change them.
    book: Book,
    checkout: Checkout,
    _lock: File,
}

impl Checkout {
    fn book_file(&self) -> Utf8PathBuf {
        self.local_folder().join("eval.json")
    }

    /// The cases and results of the eval, as they are now.
    pub fn eval_book(&self) -> Result<Book> {
        let path = self.book_file();
        let Some(bytes) = if_present(fs::read(&path)).on("read", &path)? else { return Ok(Book::default()) };
        serde_json::from_slice(&bytes).map_err(|error| {
            GitError::failed(format!("read {path}"), format!("{error}; mend it, or delete it and add the cases again"))
        })
    }

    /// The eval, to be changed or played. Only one can be open at a time.
    pub fn eval(&self) -> Result<Eval> {
        let path = self.local_folder().join("eval.lock");
        let lock = fs::create_dir_all(self.local_folder()).and_then(|()| File::create(&path)).on("create", &path)?;
        lock.try_lock().map_err(|_| GitError::failed("open the eval", "another eval is at work; wait for it"))?;
        Ok(Eval { book: self.eval_book()?, checkout: self.clone(), _lock: lock })
    }
}

impl Eval {
    /// The cases and results.
    pub fn book(&self) -> &Book {
        &self.book
    }

    fn change<T>(&mut self, change: impl FnOnce(&mut Book) -> T) -> Result<T> {
        let (result, db) = (change(&mut self.book), &self.checkout.db);
        let commits =
            self.book.cases.iter().flat_map(|case| case.hidden.iter().map(|it| &it.commit).chain([&case.base]));
        let commits: BTreeSet<_> = commits.map(|commit| commit.as_str()).collect();
        let held: BTreeSet<_> = refs::list(&db.repo, REFS)?.into_iter().map(|(name, _)| name).collect();
        for commit in commits.iter().filter(|commit| !held.contains(**commit)) {
            refs::swap(db, &format!("{REFS}{commit}"), None, object_id(commit)?, None)?;
        }
        let json = serde_json::to_vec_pretty(&self.book).context("store the eval")?;
        durable::replace(&self.checkout.book_file(), &json, Sync::Now)?;
        let unwanted = held.iter().filter(|name| !commits.contains(name.as_str())).map(|name| format!("{REFS}{name}"));
        refs::delete(db, &unwanted.collect::<Vec<_>>()).map(|()| result)
    }
}
