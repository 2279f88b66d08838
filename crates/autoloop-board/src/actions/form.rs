//! The forms that the pages send. None has a field for a command.

use std::collections::BTreeMap;
use std::str::FromStr;

use autoloop_core::launch::Options;
use autoloop_core::morning::LineComment;
use autoloop_core::state::ItemId;
use autoloop_core::{Shift, text};

use crate::model::tasks::Wishes;
use crate::problem::{Problem, Result};

pub(super) struct Form {
    /// The digest of its subject, as the page showed that.
    pub(super) seen: String,
    pub(super) action: Action,
}

pub(super) enum Action {
    Add(NewItem),
    Run(Control),
    Queue(ItemId, QueueChange),
    Answer(usize, String),
    /// Say no to a held change, and set its item aside.
    Decline(usize),
    Review(ItemId, Decision),
    AcceptRest,
    /// Put the accepted work on a local branch.
    Land(Wishes),
    /// Make a pull request ready, and send nothing.
    Propose(Wishes),
    Send,
    Stop,
}

pub(super) struct NewItem {
    pub(super) title: String,
    pub(super) details: Option<String>,
    pub(super) is_next: bool,
}

pub(super) enum Control {
    Pause,
    Cancel,
    CancelNow,
    /// With new limits, if it needs any.
    CarryOn(Box<Options>),
}

pub(super) enum QueueChange {
    Skip,
    Retry,
    Move(Shift),
}

pub(super) enum Decision {
    Accept,
    Withdraw,
    /// The same, from the page on which the work is handed over.
    LeaveOut,
    Reject(Option<String>),
    Comment(LineComment),
    /// The one with this digest.
    RemoveComment(String),
    SendBack(String),
}

impl Decision {
    pub(super) fn takes_work_out(&self) -> bool {
        matches!(self, Self::Withdraw | Self::LeaveOut | Self::Reject(_) | Self::SendBack(_))
    }
}

struct Fields(BTreeMap<String, String>);

impl Form {
    pub(super) fn read(body: &[u8]) -> Result<Self> {
        let fields = Fields(form_urlencoded::parse(body).into_owned().collect());
        let queue = |change| Ok::<_, Problem>(Action::Queue(fields.item()?, change));
        let review = |decision| Ok::<_, Problem>(Action::Review(fields.item()?, decision));
        let action = match fields.required("action")?.as_str() {
            "add" => Action::Add(NewItem {
                title: fields.required("title")?,
                details: fields.text("details"),
                is_next: fields.is_ticked("next"),
            }),
            "pause" => Action::Run(Control::Pause),
            "cancel" => Action::Run(Control::Cancel),
            "cancel-now" => Action::Run(Control::CancelNow),
            "carry-on" => Action::Run(Control::CarryOn(Box::new(fields.limits()?))),
            "skip" => queue(QueueChange::Skip)?,
            "retry" => queue(QueueChange::Retry)?,
            "first" => queue(QueueChange::Move(Shift::First))?,
            "earlier" => queue(QueueChange::Move(Shift::Earlier))?,
            "later" => queue(QueueChange::Move(Shift::Later))?,
            "answer" => Action::Answer(fields.required_number("question")?, fields.required("text")?),
            "decline" => Action::Decline(fields.required_number("question")?),
            "accept" => review(Decision::Accept)?,
            "withdraw" => review(Decision::Withdraw)?,
            "leave-out" => review(Decision::LeaveOut)?,
            "reject" => review(Decision::Reject(fields.text("text")))?,
            "comment" => review(Decision::Comment(fields.comment()?))?,
            "remove-comment" => review(Decision::RemoveComment(fields.required("comment")?))?,
            "send-back" => review(Decision::SendBack(fields.text("text").unwrap_or_default()))?,
            "accept-rest" => Action::AcceptRest,
            "land" => Action::Land(fields.wishes()?),
            "propose" => Action::Propose(fields.wishes()?),
            "send" => Action::Send,
            "stop" => Action::Stop,
            other => return Err(Problem::Unreadable(format!("there is no action `{}`", text::one_line(other, 40)))),
        };
        Ok(Self { seen: fields.text("seen").unwrap_or_default(), action })
    }
}

impl Fields {
    /// `None` if it is empty.
    fn text(&self, name: &str) -> Option<String> {
        Some(text::plain(self.0.get(name)?.trim())).filter(|text| !text.is_empty())
    }

    fn required(&self, name: &str) -> Result<String> {
        self.text(name).ok_or_else(|| Problem::Empty(name.to_owned()))
    }

    fn is_ticked(&self, name: &str) -> bool {
        self.text(name).is_some()
    }

    fn number<T: FromStr>(&self, name: &str) -> Result<Option<T>> {
        let number = self.text(name).map(|text| text.parse());
        number.transpose().map_err(|_| Problem::Unreadable(format!("its {name} is not a number of the right kind")))
    }

    fn required_number(&self, name: &str) -> Result<usize> {
        self.number(name)?.ok_or_else(|| Problem::Empty(name.to_owned()))
    }

    fn item(&self) -> Result<ItemId> {
        Ok(self.0.get("item").ok_or_else(|| Problem::Unreadable("it names no item".to_owned()))?.into())
    }

    fn limits(&self) -> Result<Options> {
        Ok(Options {
            until: self.text("deadline"),
            max: self.number("iterations")?,
            budget_usd: self.number("budget")?,
            budget_tokens: self.number("tokens")?,
            ..Options::default()
        })
    }

    fn comment(&self) -> Result<LineComment> {
        let mut comment = LineComment::default();
        comment.path = self.required("file")?;
        comment.line = self.required_number("line")?;
        comment.is_removed = self.is_ticked("removed");
        comment.code = self.text("code").unwrap_or_default();
        comment.text = self.required("text")?;
        Ok(comment)
    }

    fn branch(&self, name: &str) -> Result<Option<String>> {
        match self.text(name) {
            Some(branch) if branch.contains(char::is_whitespace) => {
                Err(Problem::Refused("the name of a branch has no spaces; correct it".to_owned()))
            }
            branch => Ok(branch),
        }
    }

    fn wishes(&self) -> Result<Wishes> {
        let (squash, signs_off) = (self.is_ticked("squash"), self.is_ticked("signoff"));
        Ok(Wishes { onto: self.branch("onto")?, base: self.branch("base")?, squash, signs_off })
    }
}
