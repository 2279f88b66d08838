//! The work that a command is given: a task, or a list.

use autoloop_core::import::Imported;
use autoloop_core::launch::Work;
use autoloop_core::state::State;
use camino::{Utf8Path, Utf8PathBuf};
use clap::Args;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::terminal::input;

#[derive(Args, Clone, Default, Serialize, Deserialize)]
pub(crate) struct WorkArgs {
    /// What to do; `-` reads it from standard input. With no work, the unfinished run goes on, or
    /// a prepared .claude/autonomous/STATE.json starts
    #[arg(conflicts_with = "queue")]
    pub(crate) task: Option<String>,
    /// A list of tasks, in any form that `import` reads
    #[arg(long, value_name = "FILE")]
    pub(crate) queue: Option<Utf8PathBuf>,
    /// Titles that join a new run's queue.
    #[arg(skip)]
    #[serde(skip)]
    pub(crate) extra: Vec<String>,
    /// The branch for a new run, even if an unfinished one has the same work.
    #[arg(skip)]
    #[serde(skip)]
    pub(crate) new_branch: Option<String>,
}

impl WorkArgs {
    /// Whether there is a task or a list.
    pub(crate) fn is_given(&self) -> bool {
        self.task.as_ref().is_some_and(|task| !task.trim().is_empty()) || self.queue.is_some()
    }

    /// The same work, for a process that starts later and elsewhere.
    pub(crate) fn for_later(&self) -> Result<Self> {
        let task = self
            .task
            .as_ref()
            .map(|task| if task == "-" { input::read(Utf8Path::new("-")) } else { Ok(task.clone()) })
            .transpose()?;
        let queue = self
            .queue
            .as_ref()
            .map(|path| {
                path.canonicalize_utf8()
                    .map_err(|error| Error::file(path, format!("cannot be read ({error}); check the path")))
            })
            .transpose()?;
        Ok(Self { task, queue, ..self.clone() })
    }
}

pub(crate) fn read(args: &WorkArgs) -> Result<Option<Work>> {
    if let Some(path) = &args.queue {
        let Imported { state: list, notes, .. } = input::tasks(path)?;
        let topic = list.goal.clone().or(path.file_stem().map(str::to_owned));
        return Ok(Some(Work { topic, file: Some(path.to_string()), notes, ..Work::of_list(list) }));
    }
    let task = match args.task.as_deref() {
        None => return Ok(None),
        Some("-") => input::read(Utf8Path::new("-"))?,
        Some(task) => task.to_owned(),
    };
    if task.trim().is_empty() {
        return Err(Error::Usage("the task is empty; say what to do, as in `autoloop run \"Add CSV export\"`".into()));
    }
    let is_file = Utf8Path::new(&task).is_file();
    let notes = Vec::from_iter(
        is_file.then(|| format!("the task is only the words `{task}`; for the list in that file, use --queue {task}")),
    );
    Ok(Some(Work { is_task: true, notes, ..State::for_task(&task).into() }))
}
