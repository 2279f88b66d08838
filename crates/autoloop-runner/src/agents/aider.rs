//! Aider, for one message. It has no events and exits with 0 whatever happens, so its chat history is read.

use std::io;
use std::path::PathBuf;
use std::process::Command;

use autoloop_core::limit::Failure;
use autoloop_core::ports::{AgentJob, Monitor, Role, Session};
use autoloop_core::state::{Runner, Spend, Tokens};
use autoloop_core::{AgentReport, text};

use super::command::PlainOutput;
use super::ending::{Reached, after_error, plain_end, session_with, without_result};
use super::profile::{Home, Login, Native, Profile, Provider, Reports};
use super::protocol::{Context, Invocation, SessionReader};
use super::providers;
use crate::host::files::read_text;
use crate::process::{End, Finished, Progress, Reader, StopSignal, Stream};

pub(super) const PROFILE: Profile =
    Profile { settings: SETTINGS, variables: &["AIDER_"], provider, ..Profile::new(CLI, HOME) };

const CLI: Native = Native {
    title: "Aider",
    install: "pipx install aider-chat",
    key_variable: "OPENAI_API_KEY",
    login: Login::by("set its provider's key, such as OPENAI_API_KEY"),
    reports: Reports::CostAndTokens,
    ..Native::new(Runner::Aider, "aider", invocation)
};

const HOME: Home = Home::at("~/.aider");
const LOGINS: &str = "oauth-keys.env";
const SETTINGS: &str = "oauth-keys.env ~/.aider.conf.yml ~/.aider.model.settings.yml ~/.aider.model.metadata.json";
/// It is to ask nothing, commit nothing, fetch nothing unasked, and leave the project's .gitignore alone.
const FLAGS: &str = "--yes-always --no-auto-commits --no-dirty-commits --no-gitignore --no-pretty --no-stream \
    --no-fancy-input --no-check-update --no-show-release-notes --no-analytics --no-show-model-warnings --no-detect-urls";

/// How its lines start when a request has failed, or when an answer's edits could not be made.
const ERRORS: [&str; 3] = ["litellm.", "The LLM did not conform", "Cmd('git') failed"];

fn provider() -> Provider {
    providers::any(
        &[LOGINS, "~/.aider.conf.yml"].iter().filter_map(|file| read_text(&HOME.locate(file)?)).collect::<String>(),
    )
}

fn invocation(program: PathBuf, context: &Context<'_>) -> io::Result<Invocation> {
    let &Context { job, site, scratch, .. } = context;
    let [message, history, typed] = ["message.md", "history.md", "typed"].map(|name| scratch.join(name));
    std::fs::write(&message, context.prompt(""))?;
    let mut command = Command::new(program);
    command.args(FLAGS.split_whitespace()).args(["--message-file", message.as_str()]);
    command.args(["--chat-history-file", history.as_str(), "--input-history-file", typed.as_str()]);
    command.args(["--chat-mode", "ask"].iter().filter(|_| job.role != Role::Work));
    command.args(job.model.iter().flat_map(|model| ["--model", model])).args(&job.args);
    command.env("PYTHONUNBUFFERED", "1").env("LITELLM_LOCAL_MODEL_COST_MAP", "True");
    if let Some(git_dir) = &site.git_dir {
        // It drops all its edits if it cannot `git add` a new file, so git gets a place to write that does not matter.
        std::fs::create_dir(scratch.join("objects"))?;
        command.env("GIT_INDEX_FILE", scratch.join("index")).env("GIT_OBJECT_DIRECTORY", scratch.join("objects"));
        command.env("GIT_ALTERNATE_OBJECT_DIRECTORIES", git_dir.join("objects"));
    }
    let reader = Box::new(History { path: history.into(), output: PlainOutput::default() });
    Ok(Invocation { command, input: String::new().into(), stop_signal: StopSignal::Terminate, reader })
}

struct History {
    path: PathBuf,
    output: PlainOutput,
}

/// What a chat history holds. Aider's own lines start with `>`, and the user's with `####`.
#[derive(Default)]
struct Chat {
    /// The model's last answer.
    answer: String,
    /// The last error since then.
    error: Option<String>,
    tokens: Tokens,
    usd: Option<f64>,
}

impl Chat {
    fn read(history: &str) -> Self {
        let (mut chat, mut answer) = (Self::default(), String::new());
        // With prices for cached tokens, the cost gets a line of its own that has no mark.
        let history = history.replace("\nCost: $", "\n> Cost: $");
        for line in history.lines().filter(|line| !line.starts_with("####") && !line.starts_with("# aider chat")) {
            let Some(own) = line.strip_prefix("> ").map(str::trim) else {
                answer.extend([line, "\n"]);
                continue;
            };
            if !answer.trim().is_empty() {
                (chat.answer, chat.error) = (std::mem::take(&mut answer), None);
            }
            if own.starts_with("Tokens: ") {
                let count = |kind| figure(own, kind).unwrap_or(0.0) as u64;
                chat.tokens += Tokens::new(count(" sent"), count(" received"), 0, 0);
            }
            chat.usd = figure(own, " session.").filter(|_| own.contains("Cost: $")).or(chat.usd);
            chat.error = ERRORS.iter().any(|start| own.starts_with(start)).then(|| own.to_owned()).or(chat.error);
        }
        chat
    }
}

/// The number before some words, as in `2.4k sent` or `$0.03 session.`
fn figure(line: &str, words: &str) -> Option<f64> {
    let number = line.split_once(words)?.0.rsplit([' ', '$']).next()?;
    number.strip_suffix('k').map_or(number.parse().ok(), |thousands| Some(thousands.parse::<f64>().ok()? * 1000.0))
}

/// Its errors are named after their status.
fn status(error: &str) -> Option<u16> {
    let kinds = [
        ("Authentication", 401),
        ("PermissionDenied", 403),
        ("NotFound", 404),
        ("BadRequest", 400),
        ("RateLimit", 429),
        ("InternalServer", 500),
    ];
    kinds.into_iter().find(|(kind, _)| error.starts_with(&format!("litellm.{kind}Error"))).map(|(_, status)| status)
}

impl Reader for History {
    fn read(&mut self, stream: Stream, bytes: &[u8], monitor: &mut dyn Monitor) -> Progress {
        self.output.read(stream, bytes, monitor)
    }
}

impl SessionReader for History {
    fn session(&mut self, job: &AgentJob, finished: &Finished) -> Session {
        let Chat { answer, error, tokens, usd } = Chat::read(&read_text(&self.path).unwrap_or_default());
        let model_answered = tokens.total() > 0;
        let last_words = text::last_lines(finished.stdout.trim(), 6);
        let mut session = session_with(match (&error, finished.end) {
            (Some(said), _) => after_error(job, Some(&CLI), Failure { said, status: status(said), model_answered }),
            _ if model_answered => plain_end(finished),
            (_, End::Exited(0)) => {
                after_error(job, Some(&CLI), Failure { said: &last_words, status: None, model_answered })
            }
            _ => without_result(job, Some(&CLI), finished, Reached::Nothing),
        });
        session.spend = Spend::of_session(usd, tokens);
        session.report = AgentReport::in_message(&answer).filter(|_| error.is_none());
        session.last_message = if model_answered { answer } else { last_words };
        session
    }
}

#[cfg(test)]
mod tests {
    use super::Chat;

    #[test]
    fn a_cost_on_its_own_line_is_not_the_models_answer() {
        let history = "#### Work\n\nDone.\n\n> Tokens: 2.4k sent, 1k cache hit, 20 received.\n\
            Cost: $0.01 message, $0.03 session.  \n> Applied edit to a.py\n";
        let chat = Chat::read(history);
        assert_eq!((chat.answer.trim(), chat.usd), ("Done.", Some(0.03)));
    }
}
