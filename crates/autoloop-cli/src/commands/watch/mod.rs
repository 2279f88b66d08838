//! `watch`: a live view of a run. It only reads the run's files, so leaving it changes nothing.

mod view;

use std::time::Duration;

use autoloop_core::Phase;
use autoloop_core::ports::Request;
use autoloop_core::state::Item;
use autoloop_git::Checkout;
use ratatui::crossterm::event::{self, Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};
use view::{Mode, View};

use crate::error::{Error, Exit, Result};
use crate::select;

const REFRESH: Duration = Duration::from_millis(500);

pub(crate) fn watch(branch: Option<&str>) -> Result {
    let checkout = select::checkout()?;
    let run = select::to_read(&checkout, branch)?;
    if !std::io::IsTerminal::is_terminal(&std::io::stdout()) {
        return Err(Error::Refused("`watch` needs a terminal; use `autoloop status` here".into()));
    }
    let mut view = View::new(checkout.files(&run.state.branch), run);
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
            view.run = checkout.find_run(&view.run.state.branch)?;
        }
    };
    let result = show();
    ratatui::restore();
    result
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
    let (mode, request) = match (std::mem::take(&mut view.mode), key.code) {
        (Mode::Adding(title), KeyCode::Enter) if !title.trim().is_empty() => {
            (Mode::default(), Some(Request::Add { item: Box::new(Item::new("", title.trim())) }))
        }
        (Mode::Adding(title), KeyCode::Char(letter)) => (Mode::Adding(format!("{title}{letter}")), None),
        (Mode::Adding(mut title), KeyCode::Backspace) => {
            title.pop();
            (Mode::Adding(title), None)
        }
        (Mode::Adding(title), code) if code != KeyCode::Esc => (Mode::Adding(title), None),
        (Mode::Cancelling, KeyCode::Char('y')) => (Mode::default(), Some(Request::Cancel)),
        (Mode::Cancelling, KeyCode::Char('!')) => (Mode::default(), Some(Request::CancelNow)),
        (Mode::Watching(_), KeyCode::Char('q') | KeyCode::Esc) => return false,
        (Mode::Watching(_), KeyCode::Char('a')) => (Mode::Adding(String::new()), None),
        (Mode::Watching(_), KeyCode::Char('c' | 'p')) if phase == Phase::Ended => {
            (Mode::Watching("The run has ended.".into()), None)
        }
        (Mode::Watching(_), KeyCode::Char('c')) => (Mode::Cancelling, None),
        (Mode::Watching(_), KeyCode::Char('p')) => (
            Mode::default(),
            Some(if phase == Phase::Paused { Request::Resume(Box::default()) } else { Request::Pause }),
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
