//! Options as they are stored: in `autoloop.toml`, a routine or an armed start.

use autoloop_git::Checkout;
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

use super::{CONFIG_FILE, EVERY_ITEM, Options};
use crate::error::{Error, Result};
use crate::input;

impl Options {
    /// The config file at the top of the checkout, if there is one.
    pub(crate) fn configured(checkout: &Checkout) -> Result<Self> {
        let path = checkout.root().join(CONFIG_FILE);
        if !path.exists() {
            return Ok(Self::default());
        }
        let text = input::read(&path)?;
        toml::from_str(&text).map_err(|error| {
            let before = error.span().and_then(|span| text.get(..span.start));
            let line = before.map(|before| format!("line {}: ", before.matches('\n').count() + 1)).unwrap_or_default();
            let cause = error.message().split(", expected one of `plan`").next().unwrap_or_default();
            Error::file(CONFIG_FILE, format!("{line}{cause}; its keys are the options of `autoloop run --help`"))
        })
    }

    /// The options that are set, under their keys in the config.
    pub(crate) fn to_keys(&self) -> Map<String, Value> {
        let all = serde_json::json!(self).as_object().cloned().unwrap_or_default();
        all.into_iter()
            .filter(|(_, value)| ![Value::Null, false.into(), Value::Array(Vec::new())].contains(value))
            .collect()
    }

    pub(crate) fn from_keys(keys: &Map<String, Value>) -> Result<Self> {
        Self::deserialize(keys)
            .map_err(|error| Error::Refused(format!("the stored options cannot be read ({error}); set them again")))
    }
}

pub(super) fn one_or_many<'de, D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a string or an array of strings")]
    enum Form {
        One(String),
        Many(Vec<String>),
    }
    Ok(match Form::deserialize(deserializer)? {
        Form::One(one) => vec![one],
        Form::Many(many) => many,
    })
}

pub(super) fn all_or_some<'de, D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected true, false or an array of item ids")]
    enum Form {
        All(bool),
        Some(Vec<String>),
    }
    Ok(match Form::deserialize(deserializer)? {
        Form::All(all) => all.then(|| EVERY_ITEM.to_owned()).into_iter().collect(),
        Form::Some(ids) => ids,
    })
}

pub(super) fn on_or_focus<'de, D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Option<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected true, false or a focus in words")]
    enum Form {
        On(bool),
        Focus(String),
    }
    Ok(match Form::deserialize(deserializer)? {
        Form::On(on) => on.then(String::new),
        Form::Focus(focus) => Some(focus),
    })
}
