//! Lists of tasks from where people keep them: a file, a folder, or a command.

use std::cell::RefCell;
use std::fs::File;
use std::path::Path;
use std::time::Duration;

use autoloop_core::import::{self, ImportError, Imported};
use autoloop_core::ports::{Flow, Monitor};
use autoloop_core::{Input, InputError, LaunchError, text};

use crate::host::files::read_text;
use crate::process::{self, End, Launch, Progress, Reader, Stream};

const COMMAND_TIMEOUT: Duration = Duration::from_mins(5);

/// Reads a list in any form that [`import::read`] knows, or a folder of files that are one task each.
pub fn read_list(path: impl AsRef<Path>) -> Result<Imported, LaunchError> {
    let (path, mut warnings) = (path.as_ref(), Vec::new());
    let mut read = |path: &Path| {
        let input = File::open(path).map_err(InputError::from).and_then(Input::read);
        let input = input.map_err(|error| LaunchError::file(path.display(), error))?;
        warnings.extend(input.warning(&path.to_string_lossy()));
        Ok::<_, LaunchError>(input.text)
    };
    let list = if path.is_dir() {
        let folder = Some(path.join("tasks")).filter(|inner| inner.is_dir()).unwrap_or(path.to_owned());
        let entries = folder.read_dir().map_err(|error| LaunchError::file(path.display(), InputError::from(error)))?;
        let files =
            entries.flatten().map(|entry| entry.path()).filter(|file| file.extension().is_some_and(|it| it == "md"));
        let files: Vec<_> = files.collect();
        // A file that is too large by itself is only left out.
        let sizes = files.iter().filter_map(|file| Some(file.metadata().ok()?.len()));
        if sizes.filter(|size| *size <= Input::LARGEST).sum::<u64>() > Input::LARGEST {
            return Err(LaunchError::file(path.display(), InputError::TooLarge));
        }
        let files: Vec<_> = files.into_iter().map(|file| (read(&file), file)).collect();
        let named = |(text, file): (Result<String, LaunchError>, std::path::PathBuf)| {
            let text = text.map_err(|error| warnings.push(format!("left out {error}"))).ok()?;
            Some((file.file_name()?.to_string_lossy().into_owned(), text))
        };
        import::read_folder(files.into_iter().filter_map(named).collect())
    } else if path.extension().is_some_and(|it| it.eq_ignore_ascii_case("csv") || it.eq_ignore_ascii_case("tsv")) {
        import::read_table(&read(path)?)
    } else {
        import::read_tag(&read(path)?, current_tag(path).as_deref())
    };
    let mut list = list.map_err(|error| LaunchError::file(path.display(), error))?.of_file(&path.to_string_lossy());
    list.notes.splice(..0, warnings);
    Ok(list)
}

/// Task Master keeps its lists in `.taskmaster/tasks/`, and which one is in use beside that folder.
fn current_tag(list: &Path) -> Option<String> {
    let list = list.canonicalize().ok()?;
    let folder = list.ancestors().skip(1).take(2).find(|folder| folder.ends_with(".taskmaster"))?;
    let state: serde_json::Value = serde_json::from_str(&read_text(&folder.join("state.json"))?).ok()?;
    Some(state["currentTag"].as_str()?.to_owned())
}

/// Takes a command's standard output, and stops the command once that is more than a list may be.
struct Printed<'a>(&'a RefCell<Vec<u8>>);

impl Printed<'_> {
    fn is_too_much(&self) -> bool {
        self.0.borrow().len() as u64 > Input::LARGEST + 1
    }
}

impl Reader for Printed<'_> {
    fn read(&mut self, stream: Stream, bytes: &[u8], _: &mut dyn Monitor) -> Progress {
        if stream == Stream::Out && !self.is_too_much() {
            self.0.borrow_mut().extend_from_slice(bytes);
        }
        Progress::Working
    }
}

impl Monitor for Printed<'_> {
    fn pulse(&mut self) -> Flow {
        if self.is_too_much() { Flow::Stop } else { Flow::Continue }
    }
}

/// Runs a shell command in `folder` as the user would, and reads what it prints. `None` if that is an empty list.
pub fn list_from_command(script: &str, folder: &Path) -> Result<Option<Imported>, LaunchError> {
    let fail = |why: String| LaunchError::file("--queue-command", why);
    let mut command = process::shell(script);
    command.current_dir(folder);
    // Empty input keeps what it says on standard error out of the list.
    let launch = Launch { input: Some(String::new().into()), timeout: COMMAND_TIMEOUT, ..Launch::new(command) };
    let printed = RefCell::new(Vec::new());
    let finished = process::supervise(launch, &mut Printed(&printed), &mut Printed(&printed))
        .map_err(|error| fail(format!("could not be run ({error})")))?;
    let said = text::one_line(&finished.stderr, 400);
    let mut printed = printed.into_inner();
    // The last line break is the supervisor's own.
    printed.pop();
    let input = Input::read(printed.as_slice());
    match finished.end {
        End::Exited(0) | End::Stopped => {}
        End::Exited(code) => {
            return Err(fail(format!("it failed with exit code {code} ({said}); mend it and run again")));
        }
        _ => return Err(fail(format!("it did not end within five minutes ({said}); mend it and run again"))),
    }
    let input = input.map_err(|error| fail(format!("its output {error}")))?;
    let printed: String = input.text.split_whitespace().collect();
    match import::read(&input.text) {
        // A pipe hides the exit code of a command that failed.
        Err(ImportError::NoTasks) if printed.is_empty() && !said.is_empty() => {
            Err(fail(format!("it printed no list, and said: {said}; mend it and run again")))
        }
        Err(ImportError::NoTasks) if ["", "[]"].contains(&printed.as_str()) => Ok(None),
        Ok(list) if list.is_bare_lines() => Err(fail(format!(
            "its output may be a message and no list ({}); have it print JSON, or `- ` before each task",
            text::one_line(&input.text, 200)
        ))),
        list => list.map(Some).map_err(|error| fail(format!("in its output, {error}"))),
    }
}
