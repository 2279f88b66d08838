//! `watch`: a live view of a run. It is not the run's engine, so leaving it changes nothing.

mod view;

use std::time::Duration;

use autoloop_core::Phase;
use autoloop_core::ports::{Addressee, Request};
use autoloop_core::state::Item;
use autoloop_git::{Checkout, Run};
use ratatui::crossterm::event::{self, Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};
use view::{Entry, Mode, View};

use crate::error::{Error, Exit, Result};
use crate::{select, steering};

const REFRESH: Duration = Duration::from_millis(500);

pub(crate) fn watch(branch: Option<&str>) -> Result {
    let checkout = select::checkout()?;
    let run = select::to_read(&checkout, branch)?;
    if !std::io::IsTerminal::is_terminal(&std::io::stdout()) {
        return Err(Error::Refused("`watch` needs a terminal; use `autoloop status` here".into()));
    }
    let mut view = View::new(checkout.files(&run.state.branch), as_of_now(&checkout, run)?);
    let mut screen = ratatui::try_init().map_err(broken)?;
    let mut show = || loop {
        screen.draw(|frame| view.draw(frame)).map_err(broken)?;
        if event::poll(REFRESH).map_err(broken)?
            && let Event::Key(key) = event::read().map_err(broken)?
            && key.kind == KeyEventKind::Press
        {
            if !press(&checkout, &mut view, key) {
                return Ok(Exit::Done);
            }
        } else {
            view.run = as_of_now(&checkout, checkout.find_run(&view.run.state.branch)?)?;
        }
    };
    let result = show();
    ratatui::restore();
    result
}

fn as_of_now(checkout: &Checkout, mut run: Run) -> Result<Run> {
    run.state = checkout.state_now(&run)?;
    Ok(run)
}

/// Sends what was typed, and gives what the last line should say.
fn enter(checkout: &Checkout, branch: &str, entry: Entry, typed: &str) -> Result<String> {
    let request = match entry {
        Entry::NewItem => Request::Add { item: Box::new(Item::new("", typed)) },
        Entry::Answer(number) => Request::Answer { to: Addressee::Decision(number), text: typed.to_owned() },
    };
    steering::send(checkout, &checkout.find_run(branch)?, Duration::ZERO, |_| Ok(vec![request]))?;
    let outlook = steering::outlook(checkout, branch)?;
    Ok(if checkout.files(branch).is_locked() { String::new() } else { outlook.replace(branch, "The run") })
}

fn broken(error: std::io::Error) -> Error {
    Error::Refused(format!("the terminal cannot be used ({error}); the run is not affected"))
}

/// Returns whether to stay.
fn press(checkout: &Checkout, view: &mut View, key: KeyEvent) -> bool {
    if key.modifiers.contains(KeyModifiers::CONTROL) {
        return key.code != KeyCode::Char('c');
    }
    let phase = view.run.presence.phase;
    let open: Vec<_> = view.run.state.open_decisions().map(|(number, _)| number).collect();
    let answering = |after: usize| {
        let next = open.iter().find(|number| **number > after).or(open.first());
        next.map_or(Mode::Watching("No question is open.".into()), |next| {
            Mode::Typing(Entry::Answer(*next), String::new())
        })
    };
    let (mode, request) = match (std::mem::take(&mut view.mode), key.code) {
        (Mode::Typing(entry, typed), KeyCode::Enter) if !typed.trim().is_empty() => {
            let said = enter(checkout, &view.run.state.branch, entry, typed.trim());
            (Mode::Watching(said.unwrap_or_else(|error| error.to_string())), None)
        }
        (Mode::Typing(Entry::Answer(number), _), KeyCode::Tab) => (answering(number), None),
        (Mode::Typing(entry, typed), KeyCode::Char(letter)) => (Mode::Typing(entry, format!("{typed}{letter}")), None),
        (Mode::Typing(entry, mut typed), KeyCode::Backspace) => {
            typed.pop();
            (Mode::Typing(entry, typed), None)
        }
        (typing @ Mode::Typing(..), code) if code != KeyCode::Esc => (typing, None),
        (Mode::Watching(_), KeyCode::Char('r')) => (answering(0), None),
        (Mode::Cancelling, KeyCode::Char('y')) => (Mode::default(), Some(Request::Cancel)),
        (Mode::Cancelling, KeyCode::Char('!')) => (Mode::default(), Some(Request::CancelNow)),
        (Mode::Watching(_), KeyCode::Char('q') | KeyCode::Esc) => return false,
        (Mode::Watching(_), KeyCode::Char('a')) => (Mode::Typing(Entry::NewItem, String::new()), None),
        (Mode::Watching(_), KeyCode::Char('c' | 'p')) if phase == Phase::Ended => {
            (Mode::Watching("The run has ended.".into()), None)
        }
        (Mode::Watching(_), KeyCode::Char('c')) => (Mode::Cancelling, None),
        (Mode::Watching(_), KeyCode::Char('p')) => (
            Mode::default(),
            Some(if phase == Phase::Paused || view.run.presence.is_pausing {
                Request::Resume(Box::default())
            } else {
                Request::Pause
            }),
        ),
        (Mode::Watching(_), code) => {
            view.scroll += isize::from(code == KeyCode::Down) - isize::from(code == KeyCode::Up);
            (Mode::default(), None)
        }
        _ => (Mode::default(), None),
    };
    let failure = request.and_then(|request| {
        checkout.deliver(&view.run.state.branch, &request, Duration::ZERO, autoloop_runner::engine).err()
    });
    view.mode = failure.map_or(mode, |error| Mode::Watching(error.to_string()));
    true
}
