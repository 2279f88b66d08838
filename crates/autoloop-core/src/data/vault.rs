//! The credentials in the user's own words and commands. On the branch a number stands for each.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::{Deserialize, Serialize};

use super::secrets::Secrets;
use super::text;

static GAP: LazyLock<Regex> = LazyLock::new(|| text::pattern(r"\[redacted ([1-9][0-9]{0,3})\]"));
/// A string of JSON. The groups mark the branch's name and a key, without which nobody could read the state.
static STRING: LazyLock<Regex> = LazyLock::new(|| text::pattern(r#"("branch": *)?"(?:[^"\\]|\\.)*"(:)?"#));

/// The values, by their number. They never leave this machine.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Vault(Vec<String>);

impl Vault {
    /// Takes the credentials out of the strings of a state's JSON, and keeps them as they were written there.
    pub(crate) fn hide(&mut self, json: &str, secrets: &Secrets) -> String {
        // A number that another machine gave out must not come to mean something else.
        let highest = GAP.captures_iter(json).map(|gap| number(&gap)).max().unwrap_or(0);
        self.0.extend((self.0.len() + 1..=highest).map(gap));
        if secrets.find(json).is_empty() {
            return json.to_owned();
        }
        let hidden = STRING.replace_all(json, |found: &Captures<'_>| {
            let is_structure = found.get(1).is_some() || found.get(2).is_some();
            match serde_json::from_str::<String>(&found[0]) {
                Ok(text) if !is_structure => quoted(&secrets.replace(&text, |secret| self.keep(secret))),
                _ => found[0].to_owned(),
            }
        });
        hidden.into_owned()
    }

    fn keep(&mut self, secret: &str) -> String {
        let quoted = quoted(secret);
        let escaped = &quoted[1..quoted.len() - 1];
        let at = self.0.iter().position(|known| known == escaped).unwrap_or(self.0.len());
        if at == self.0.len() {
            self.0.push(escaped.to_owned());
        }
        gap(at + 1)
    }

    /// The credentials that it keeps. A later engine may not have the variable or the file that one came from.
    pub(crate) fn values(&self) -> Vec<String> {
        let own = self.0.iter().filter(|value| !has_gap(value));
        own.filter_map(|value| serde_json::from_str(&format!("\"{value}\"")).ok()).collect()
    }

    /// Puts back the credentials that this machine has.
    pub(crate) fn restore(&self, text: &str) -> String {
        let value = |gap: &Captures<'_>| self.0.get(number(gap) - 1).map_or(&gap[0], String::as_str).to_owned();
        GAP.replace_all(text, value).into_owned()
    }
}

/// Whether a credential is missing from `text`.
pub(crate) fn has_gap(text: &str) -> bool {
    GAP.is_match(text)
}

fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

fn gap(number: usize) -> String {
    format!("[redacted {number}]")
}

fn number(gap: &Captures<'_>) -> usize {
    gap[1].parse().expect("the pattern takes only short numbers")
}
