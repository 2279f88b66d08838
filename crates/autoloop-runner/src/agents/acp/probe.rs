//! Opening a session and sending no prompt, which costs nothing and shows whether the agent has a login.

use std::path::Path;
use std::sync::mpsc::SyncSender;

use autoloop_core::ports::Monitor;
use serde_json::{Value, json};

use super::client::{LOGIN_NEEDED, greeting, new_session};
use crate::process::{Input, JsonLines, Progress, Reader, Stream};

const INITIALIZE: u8 = 0;
const NEW_SESSION: u8 = 1;

pub(crate) struct LoginProbe {
    /// `None` once it has its answer, which closes the agent's input.
    to_agent: Option<SyncSender<String>>,
    session: Value,
    lines: JsonLines,
    /// What the agent said, if it asked for a login.
    pub(crate) refusal: Option<String>,
}

impl LoginProbe {
    pub(crate) fn start(folder: &Path) -> (Self, Input) {
        let (to_agent, input) = Input::channel();
        let probe =
            Self { to_agent: Some(to_agent), session: new_session(folder), lines: JsonLines::default(), refusal: None };
        probe.ask(INITIALIZE, "initialize", &greeting());
        (probe, input)
    }

    fn ask(&self, id: u8, method: &str, params: &Value) {
        let request = json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
        if let Some(agent) = &self.to_agent {
            agent.try_send(format!("{request}\n")).ok();
        }
    }
}

impl Reader for LoginProbe {
    fn read(&mut self, stream: Stream, bytes: &[u8], _: &mut dyn Monitor) -> Progress {
        for answer in self.lines.events::<Value>(stream, bytes).iter().filter(|message| message["method"].is_null()) {
            if answer["error"]["code"] == LOGIN_NEEDED {
                self.refusal = Some(answer["error"]["message"].as_str().unwrap_or_default().to_owned());
            }
            if answer["id"] == INITIALIZE && answer["error"].is_null() {
                self.ask(NEW_SESSION, "session/new", &self.session);
            } else {
                self.to_agent = None;
            }
        }
        if self.to_agent.is_some() { Progress::Working } else { Progress::Finished }
    }
}
