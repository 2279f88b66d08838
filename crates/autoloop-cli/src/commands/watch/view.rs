//! What `watch` draws.

use autoloop_core::state::{Item, Status};
use autoloop_core::text::one_line;
use autoloop_core::time::{Moment, rough};
use autoloop_core::{Phase, report};
use autoloop_git::{Run, RunFiles};
use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::Layout;
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Borders, Paragraph, Wrap};

use crate::commands::status;
use crate::local::job::DriverJob;
use crate::terminal;

pub(super) enum Mode {
    /// With a message for the last line, if it is not empty.
    Watching(String),
    /// A line is being typed.
    Typing(Entry, String),
    Cancelling,
}

#[derive(Clone, Copy)]
pub(super) enum Entry {
    NewItem,
    /// To the decision of this number.
    Answer(usize),
}

impl Default for Mode {
    fn default() -> Self {
        Self::Watching(String::new())
    }
}

pub(super) struct View {
    /// Its state is the one that `status` and `report` give too.
    pub(super) run: Run,
    pub(super) mode: Mode,
    /// Rows from where the queue would stand by itself.
    pub(super) scroll: isize,
    files: RunFiles,
    has_colour: bool,
}

impl View {
    pub(super) fn new(files: RunFiles, run: Run) -> Self {
        Self { run, files, mode: Mode::default(), scroll: 0, has_colour: terminal::wants_colour() }
    }

    pub(super) fn draw(&mut self, frame: &mut Frame<'_>) {
        let state = &self.run.state;
        let (decisions, area) = (self.decisions(), frame.area());
        // Wrapping at spaces wastes some of each row.
        let height = |line: &Line<'_>| line.width().div_ceil(usize::from(area.width).saturating_sub(10).max(1));
        let most =
            usize::from(area.height).saturating_sub(if matches!(self.mode, Mode::Typing(..)) { 8 } else { 14 }).max(3);
        let asked =
            if decisions.is_empty() { 0 } else { decisions.iter().map(height).sum::<usize>().min(most) as u16 + 1 };
        let mut lanes = status::lanes(&self.run, &self.files);
        if !lanes.is_empty() {
            lanes.extend(status::owed_labels(&self.run));
        }
        let doing = (lanes.len() as u16 + 1).min(area.height.saturating_sub(asked + 8)).max(3);
        let rows =
            (state.queue.len().clamp(1, 200) as u16 + 1).min(area.height.saturating_sub(asked + doing + 10).max(4));
        let [head, now, queue, questions, gate, keys] =
            Layout::vertical([Length(3), Length(doing), Length(rows), Length(asked), Fill(1), Length(1)])
                .areas(frame.area());
        let section = |title: &str| Block::new().borders(Borders::TOP).title(format!("{title} ").bold());

        let phase = status::phase(&self.run, DriverJob::read(self.files.directory()).as_ref());
        frame.render_widget(
            Paragraph::new(vec![
                one_line(&state.branch, 200).bold().into(),
                one_line(&phase, 300).into(),
                self.figures().into(),
            ]),
            head,
        );
        let activity = match lanes.is_empty() {
            true => Paragraph::new(self.activity()).wrap(Wrap { trim: true }),
            false => Paragraph::new(lanes.join("\n")),
        };
        frame.render_widget(activity.block(section("Now")), now);
        frame.render_widget(
            Paragraph::new(decisions).wrap(Wrap { trim: true }).block(section("Decisions for you")),
            questions,
        );
        let output = self.files.gate_output().unwrap_or_default();
        let lines: Vec<_> = output.trim_end().lines().map(|line| Line::from(line.replace('\t', "    "))).collect();
        let last = lines[lines.len().saturating_sub(usize::from(gate.height.saturating_sub(1)))..].to_vec();
        frame.render_widget(Paragraph::new(last).block(section("Latest gate")), gate);
        frame.render_widget(Paragraph::new(self.last_line(keys.width.into())).reversed(), keys);

        let shown = usize::from(queue.height.saturating_sub(1));
        let at_work = state
            .queue
            .iter()
            .position(|item| Some(&item.id) == self.run.presence.working_on.as_ref().or(state.current.as_ref()));
        let most = state.queue.len().saturating_sub(shown);
        let natural = at_work.unwrap_or(0).saturating_sub(shown / 2).min(most);
        let first = natural.saturating_add_signed(self.scroll).min(most);
        self.scroll = first.cast_signed() - natural.cast_signed();
        let (done, planned) = report::progress(state);
        let items: Vec<_> = state.queue.iter().skip(first).take(shown).map(|item| self.row(item)).collect();
        frame.render_widget(Paragraph::new(items).block(section(&format!("Queue: {done} of {planned} done"))), queue);
    }

    /// The open ones, or only the one that is being answered.
    fn decisions(&self) -> Vec<Line<'static>> {
        let is_shown = |number: usize| !matches!(self.mode, Mode::Typing(Entry::Answer(other), _) if other != number);
        let shown = self.run.state.open_decisions().filter(|(number, _)| is_shown(*number));
        shown.map(|(number, decision)| format!("{number}. {}", one_line(decision.question(), 4000)).into()).collect()
    }

    fn figures(&self) -> String {
        let (state, settings) = (&self.run.state, &self.run.state.settings);
        let of = |limit: Option<String>| limit.map(|limit| format!(" of {limit}")).unwrap_or_default();
        let (spend, tokens) = (state.spend(), state.spend().tokens.total());
        let figures = [
            Some(format!("{}{} iterations", state.iteration, of(settings.max.map(|max| max.to_string())))),
            (spend.usd > 0.0 || settings.budget_usd.is_some())
                .then(|| format!("${:.2}{}", spend.usd, of(settings.budget_usd.map(|usd| format!("${usd:.2}"))))),
            (tokens > 0 || settings.budget_tokens.is_some())
                .then(|| format!("{tokens}{} tokens", of(settings.budget_tokens.map(|most| most.to_string())))),
            state.stop_at.filter(|_| state.ending().is_none()).map(|stop| format!("{} left", time_to(stop))),
        ];
        figures.into_iter().flatten().collect::<Vec<_>>().join(" · ")
    }

    fn activity(&self) -> String {
        let presence = &self.run.presence;
        match (presence.phase, presence.waiting_until) {
            (Phase::Running, _) => one_line(&self.files.activity().unwrap_or_default(), 300),
            (Phase::Waiting, Some(until)) => format!("Goes on in {}.", time_to(until)),
            (phase, _) => report::headline(&self.run.state, Some(phase)),
        }
    }

    fn row(&self, item: &Item) -> Line<'static> {
        let is_at_work =
            self.run.presence.in_flight().any(|it| it.item == item.id) && self.run.presence.phase == Phase::Running;
        let (word, colour) = match item.status {
            _ if is_at_work => (terminal::standing(item), Color::Cyan),
            Status::Done => (terminal::standing(item), Color::Green),
            Status::Blocked => (terminal::standing(item), Color::Red),
            _ => (terminal::standing(item), Color::Reset),
        };
        let style = if self.has_colour { Style::new().fg(colour) } else { Style::new() };
        Line::from(vec![
            Span::styled(format!("{word:<15}"), style),
            format!("{}: {}", item.id, one_line(&item.title, 200)).into(),
        ])
    }

    fn last_line(&self, width: usize) -> String {
        let waiting = status::pending(&self.run, &self.files).pop();
        match &self.mode {
            Mode::Typing(entry, typed) => {
                let label = match entry {
                    Entry::NewItem => "Add (Enter, or Esc): ".to_owned(),
                    Entry::Answer(number) => format!("Answer {number} (Enter, Tab for the next, or Esc): "),
                };
                let hidden = (label.len() + typed.chars().count() + 2).saturating_sub(width);
                format!("{label}{}_", typed.chars().skip(hidden).collect::<String>())
            }
            Mode::Cancelling => "Cancel the run?  y after this iteration   ! at once   any other key: no".to_owned(),
            Mode::Watching(message) if !message.is_empty() => one_line(message, 300),
            Mode::Watching(_) => {
                let pause = if self.run.presence.phase == Phase::Paused || self.run.presence.is_pausing {
                    "resume"
                } else {
                    "pause"
                };
                let reply = if self.run.state.open_decisions().next().is_some() { "r reply  " } else { "" };
                format!(
                    "{reply}p {pause}  c cancel  a add  ↑↓ scroll  q leave{}",
                    waiting.map(|what| format!("   pending: {what}")).unwrap_or_default()
                )
            }
        }
    }
}

fn time_to(moment: Moment) -> String {
    rough(moment.timestamp().duration_since(jiff::Timestamp::now()))
}
