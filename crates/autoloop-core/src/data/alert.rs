//! Notifications: what is worth one, where it can go, and its form for each channel.

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::data::json::spelled_as_in_json;
use crate::data::state::ItemId;
use crate::data::text;

/// One notification. As JSON, it is what a `--notify` command reads.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Alert {
    /// What happened.
    pub event: AlertKind,
    /// The run's branch, if there is a run.
    pub branch: Option<String>,
    /// The item that it concerns.
    pub item: Option<ItemId>,
    /// One line for a person, with secrets redacted.
    pub message: String,
}

/// The moments that are worth a notification.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum AlertKind {
    /// The run has ended.
    Ended,
    /// An item is blocked.
    Blocked,
    /// There is a new question for the user.
    DecisionNeeded,
    /// The run waits for more than ten minutes.
    LongWait,
    /// An engine died, and another has taken over.
    Restarted,
    /// An armed run has started itself.
    Started,
    /// An armed run could not start.
    StartFailed,
    /// A routine has failed three times, and rests until its next period.
    RoutineFailed,
}

/// Where notifications go.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Channel {
    /// A shell command, which gets the JSON on standard input.
    Shell(String),
    /// An address to post to. It is a secret.
    Webhook(String, WebhookFormat),
    /// The desktop's notifications.
    Desktop,
}

/// What a webhook expects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum WebhookFormat {
    /// The [`Alert`] itself.
    Json,
    /// A Slack incoming webhook.
    Slack,
    /// A Discord webhook.
    Discord,
    /// An ntfy topic.
    Ntfy,
}

spelled_as_in_json!(AlertKind, WebhookFormat);

impl WebhookFormat {
    /// The format that an address's host suggests.
    pub fn of(address: &str) -> Self {
        match address.split('/').nth(2).unwrap_or_default() {
            "hooks.slack.com" => Self::Slack,
            "discord.com" | "discordapp.com" => Self::Discord,
            host if host.starts_with("ntfy.") => Self::Ntfy,
            _ => Self::Json,
        }
    }
}

impl Alert {
    /// A notification, with anything shaped like a credential redacted.
    pub fn new(event: AlertKind, branch: Option<&str>, message: &str) -> Self {
        let message = text::one_line(&crate::data::secrets::Secrets::default().redact(message), 1000);
        Self { event, branch: branch.map(str::to_owned), item: None, message }
    }

    /// A short heading.
    pub fn title(&self) -> String {
        let branch = self.branch.as_ref().map(|branch| format!(" ({})", text::one_line(branch, 100)));
        format!("autoloop: {}{}", self.event.to_string().replace('_', " "), branch.unwrap_or_default())
    }

    /// The content type and the body to post. An agent's words cannot mention anyone.
    pub fn body(&self, format: WebhookFormat) -> (&'static str, String) {
        let words = format!("{}\n{}", self.title(), self.message);
        let body = match format {
            WebhookFormat::Json => json!(self),
            WebhookFormat::Slack => {
                json!({"text": words.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"), "mrkdwn": false})
            }
            WebhookFormat::Discord => json!({"content": words, "allowed_mentions": {"parse": []}}),
            WebhookFormat::Ntfy => return ("text/plain; charset=utf-8", words),
        };
        ("application/json", body.to_string())
    }
}
