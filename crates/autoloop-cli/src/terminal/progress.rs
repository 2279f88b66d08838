//! What a run shows while it works: a live line on a terminal, plain lines otherwise.

use std::io::IsTerminal;
use std::time::Instant;

use autoloop_core::ports::{Event, Observer, Purpose, Role};
use autoloop_core::state::Spend;
use autoloop_core::{text, time};

use super::{live_line, print, say};

pub(crate) struct Progress {
    is_live: bool,
    started: Instant,
    spend: Spend,
}

impl Progress {
    pub(crate) fn new() -> Self {
        let is_live = std::io::stderr().is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb");
        Self { is_live, started: Instant::now(), spend: Spend::default() }
    }

    fn cost(&self) -> String {
        match (self.spend.usd > 0.0, self.spend.tokens.total()) {
            (true, _) => format!(" ${:.2}", self.spend.usd),
            (false, 0) => String::new(),
            (false, tokens) => format!(" {tokens} tokens"),
        }
    }

    /// A line that stays.
    fn print_line(&mut self, message: &str) {
        let elapsed = time::rough(self.started.elapsed().try_into().unwrap_or_default());
        say(&format!("[{elapsed}{}] {message}", self.cost()));
    }

    /// What is going on now.
    fn show(&mut self, place: &str, action: &str) {
        if !self.is_live {
            return self.print_line(&format!("{place}{action}"));
        }
        live_line::show(format!("{} {place}{action}", self.cost()), self.started);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        live_line::clear();
    }
}

impl Observer for Progress {
    fn observe(&mut self, event: &Event) {
        let place = event.about().map(|(iteration, item)| format!("#{iteration} item {item}: ")).unwrap_or_default();
        match event {
            Event::Started { branch, .. } => self.print_line(&format!("made the branch {branch}")),
            Event::IterationStarted { iteration, item, title, role, runner, lane, spend, .. } => {
                let verb = if *role == Role::Work { "work on" } else { &role.to_string() };
                let at = lane.map(|lane| format!(", in lane {lane}")).unwrap_or_default();
                self.spend = spend.clone();
                self.print_line(&format!("iteration {iteration}{at}: {verb} item {item}: {title}"));
                if self.is_live {
                    self.show(&place, &format!("{runner} is starting"));
                }
            }
            Event::VerificationStarted { .. } => {}
            Event::Action { text, lane: Some(lane), .. } => self.show(&format!("lane {lane}: {place}"), text),
            Event::Action { text, .. } => self.show(&place, text),
            // The line before it has said which mutant this is.
            Event::CommandStarted { purpose: Purpose::Mutant, .. } if !self.is_live => {}
            // A number is taken dozens of times, and one line has said so.
            Event::CommandStarted { purpose: Purpose::Number, .. } if !self.is_live => {}
            Event::CommandFinished { purpose: Purpose::Number, .. } => {}
            Event::CommandStarted { purpose: Purpose::Control, .. } if !self.is_live => {}
            Event::CommandFinished { purpose: Purpose::Control, measurement, .. } if measurement.passed() => {}
            Event::CommandStarted { purpose, command, .. } => {
                self.show(&place, &format!("{} `{}`", purpose.words(), text::one_line(command, 100)))
            }
            Event::CommandFinished { purpose, measurement, .. } => {
                self.print_line(&format!("{place}{} {}", purpose.words(), measurement.summary()))
            }
            Event::IterationFinished { verdict, summary, evidence, commit, spend, .. } => {
                self.spend = spend.clone();
                let evidence = evidence.map(|evidence| format!(" ({evidence})")).unwrap_or_default();
                let commit = commit.as_ref().map(|commit| format!(" [{commit}]")).unwrap_or_default();
                self.print_line(&format!("{place}{}{evidence}: {summary}{commit}", verdict.words()));
            }
            Event::Labelled { evidence: Some(evidence), .. } => {
                self.print_line(&format!("{place}its evidence is {evidence}"))
            }
            Event::Waiting { reason, until, .. } => {
                let until = until.map(|until| format!(" until {}", until.clock())).unwrap_or_default();
                self.print_line(&format!("waiting{until}: {reason}"));
            }
            Event::Notice { text, .. } => self.print_line(text),
            _ => live_line::clear(),
        }
    }
}

/// Prints each event as one line of JSON.
pub(crate) fn json_lines(event: &Event) {
    print(&serde_json::json!(event).to_string());
}
