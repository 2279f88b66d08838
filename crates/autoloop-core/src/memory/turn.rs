//! One scripted agent session.

use std::time::Duration;

use super::store::Files;
use crate::data::agent_report::{AgentReport, Outcome};
use crate::data::session::{AgentEnd, Session};
use crate::data::state::{Spend, Tokens};

/// What the agent of a [`World`](super::World) does in one session. By default, nothing.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Turn {
    session: Session,
    edits: Vec<(String, Option<String>)>,
    pub(super) takes: Duration,
}

impl Turn {
    /// Reports `done`.
    pub fn done(summary: &str) -> Self {
        let report = AgentReport { summary: Some(summary.to_owned()), ..AgentReport::new(Outcome::Done) };
        Self::from(Session::reporting(&report))
    }

    /// Gives this text as its report.
    pub fn reporting(json: &str) -> Self {
        Self::from(Session { report: Some(json.to_owned()), ..Session::default() })
    }

    /// Ends in this way, with no report.
    pub fn ending(end: AgentEnd) -> Self {
        Self::from(Session { end, ..Session::default() })
    }

    /// Also writes a file.
    pub fn write(mut self, path: &str, content: &str) -> Self {
        self.edits.push((path.to_owned(), Some(content.to_owned())));
        self
    }

    /// Also deletes a file.
    pub fn delete(mut self, path: &str) -> Self {
        self.edits.push((path.to_owned(), None));
        self
    }

    /// Has this final message.
    pub fn saying(mut self, message: &str) -> Self {
        message.clone_into(&mut self.session.last_message);
        self
    }

    /// Costs this much.
    pub fn costing(mut self, usd: f64, tokens: Tokens) -> Self {
        self.session.spend = Spend::of_session(Some(usd), tokens);
        self
    }

    /// Takes this long.
    pub fn taking(mut self, time: Duration) -> Self {
        self.takes = time;
        self
    }

    pub(super) fn play(self, files: &mut Files, stopped: bool) -> Session {
        for (path, content) in self.edits {
            match content {
                Some(content) => files.insert(path, content),
                None => files.remove(&path),
            };
        }
        if stopped {
            Session { end: AgentEnd::Stopped, spend: self.session.spend, ..Session::default() }
        } else {
            self.session
        }
    }
}

impl From<Session> for Turn {
    fn from(session: Session) -> Self {
        Self { session, ..Self::default() }
    }
}
