//! Questions for the user, and their answers.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::data::json::Unknown;

/// A question for the user: a string, or an object with `question` and, once it has one, `answer`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Decision(DecisionForm);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
enum DecisionForm {
    Text(String),
    Object {
        question: String,
        #[serde(flatten)]
        unknown: Unknown,
    },
}

impl Decision {
    /// A question in plain words.
    pub fn new(question: impl Into<String>) -> Self {
        Self(DecisionForm::Text(question.into()))
    }

    /// The words of the question.
    pub fn question(&self) -> &str {
        match &self.0 {
            DecisionForm::Text(question) | DecisionForm::Object { question, .. } => question,
        }
    }

    /// What the user answered, if they have.
    pub fn answer(&self) -> Option<&str> {
        match &self.0 {
            DecisionForm::Text(_) => None,
            DecisionForm::Object { unknown, .. } => unknown.get("answer")?.as_str(),
        }
    }

    /// Records the user's answer. To answer a run that has begun, post it a request.
    pub fn set_answer(&mut self, answer: &str) {
        let mut unknown = match &mut self.0 {
            DecisionForm::Text(_) => Unknown::new(),
            DecisionForm::Object { unknown, .. } => std::mem::take(unknown),
        };
        unknown.insert("answer".to_owned(), answer.into());
        self.0 = DecisionForm::Object { question: self.question().to_owned(), unknown };
    }
}
