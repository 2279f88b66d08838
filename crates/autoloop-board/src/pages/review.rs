//! One question or one item at a time, beside the list of all.

use askama::Template;
use autoloop_core::morning::{self, LineComment, Stance};
use autoloop_core::report::Question;
use autoloop_core::report::pieces::{self, LEGEND, sentence};
use autoloop_core::state::Item;
use autoloop_core::text;

use super::frame::{Asked, Frame, Tab, render};
use super::night::Session;
use crate::model::review::{Subject, label};
use crate::model::shared::Shared;
use crate::model::snapshot::{Snapshot, heading};
use crate::model::tools::digest;
use crate::problem::Result;

/// The report's card has this much of what was asked.
const DETAILS_IN_CARD: usize = 300;

pub(crate) enum Reply {
    Page(String),
    /// A page has its subject in its address, so that it stays the same when it is brought up to date.
    SeeOther(String),
}

#[derive(Template)]
#[template(path = "review.html")]
struct Review<'a> {
    frame: Frame,
    run: &'a Snapshot,
    rows: Vec<Row>,
    /// The place of the subject among the rows.
    at: Option<usize>,
    seen: String,
    shown: Shown<'a>,
}

struct Row {
    link: String,
    words: String,
    badge: (String, String),
    is_waiting: bool,
    is_shown: bool,
}

enum Shown<'a> {
    Nothing,
    /// The page has it already.
    Kept,
    Answered,
    Question {
        question: &'a Question,
        asker: Option<&'a Item>,
        diff: Option<String>,
    },
    Item(Box<Work<'a>>),
}

struct Work<'a> {
    item: &'a Item,
    card: String,
    stance: Stance,
    /// What was asked, if the card cuts it short.
    details: Option<&'a str>,
    files: Vec<String>,
    comments: &'a [LineComment],
    sessions: Vec<Session>,
}

pub(crate) fn page(shared: &Shared, key: &str, asked: &Asked) -> Result<Reply> {
    let (frame, run) = Frame::of_run(shared, key, Tab::Review, asked)?;
    let subjects = run.subjects();
    let subject = match (&asked.item, asked.question) {
        (Some(id), _) => Some(Subject::Item(run.item(id)?)),
        (None, Some(number)) => run.question(number).map(Subject::Question),
        (None, None) => match subjects.iter().find(|it| run.waits_for_user(**it)).or(subjects.first()) {
            Some(first) => return Ok(Reply::SeeOther(run.link(*first))),
            None => None,
        },
    };
    let seen = match subject {
        Some(Subject::Item(item)) => run.seen_item(item),
        Some(Subject::Question(question)) => run.seen_question(question),
        None => String::new(),
    };
    let shown = match subject {
        None if asked.question.is_some() => Shown::Answered,
        None => Shown::Nothing,
        Some(_) if asked.is_update => Shown::Kept,
        Some(Subject::Item(item)) => Shown::Item(Box::new(work(&run, item)?)),
        Some(Subject::Question(question)) => {
            let diff = question.held.as_ref().map(|held| run.checkout.kept_diff(held)).transpose()?.flatten();
            let asker = question.item.as_ref().and_then(|id| run.state.item(id));
            Shown::Question { question, asker, diff: diff.as_deref().map(pieces::diff) }
        }
    };
    let link = subject.map(|subject| run.link(subject));
    let rows = Vec::from_iter(subjects.iter().map(|subject| row(&run, *subject, link.as_deref())));
    let at = rows.iter().position(|row| row.is_shown);
    Ok(Reply::Page(render(&Review { frame, run: &run, rows, at, seen, shown })))
}

/// `shown` is the address of the page's subject.
fn row(run: &Snapshot, subject: Subject<'_>, shown: Option<&str>) -> Row {
    let owned = |(class, words): (&str, &str)| (class.to_owned(), words.to_owned());
    let (words, badge) = match subject {
        Subject::Question(question) => {
            let held = question.held.as_ref().and(question.item.as_ref()).and_then(|id| run.state.item(id));
            match held {
                Some(item) => (heading(item), owned(("claimed", "held"))),
                None => (text::one_line(&question.words, 100), owned(("claimed", "question"))),
            }
        }
        Subject::Item(item) => (heading(item), run.decision(item).map_or_else(|| label(item), owned)),
    };
    let link = run.link(subject);
    Row { words, badge, is_waiting: run.waits_for_user(subject), is_shown: shown == Some(link.as_str()), link }
}

fn work<'a>(run: &'a Snapshot, item: &'a Item) -> Result<Work<'a>> {
    let (context, comments) = (run.checkout.item_context(&run.run, item)?, run.choices.comments(&item.id));
    let changed = context.item_changes.values().flat_map(|change| &change.files);
    // An item that has only been asked for is not in the record yet.
    let iterations =
        run.run.state.item(&item.id).map(|_| run.checkout.iterations(&run.run, Some(&item.id))).transpose()?;
    Ok(Work {
        item,
        card: pieces::item(&run.state, &context, &item.id, comments).unwrap_or_default(),
        stance: run.stance(item),
        details: item.details.as_deref().filter(|it| it.len() > DETAILS_IN_CARD || item.commits().is_empty()),
        files: changed.map(|file| file.path.clone()).collect(),
        comments,
        sessions: iterations.iter().flatten().map(|it| Session::of(run, it)).collect(),
    })
}

impl Review<'_> {
    fn previous(&self) -> Option<&Row> {
        self.rows.get(self.at?.checked_sub(1)?)
    }

    fn next(&self) -> Option<&Row> {
        self.rows.get(self.at.map_or(0, |at| at + 1))
    }
}
