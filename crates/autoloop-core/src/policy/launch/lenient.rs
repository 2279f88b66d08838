//! The forms that a stored option may take, beside its plain one.

use serde::{Deserialize, Deserializer};

/// Stands for all items where their ids are listed.
pub(super) const EVERY_ITEM: &str = "*";

pub(super) fn one_or_many<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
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

pub(super) fn all_or_some<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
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

pub(super) fn on_or_focus<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected true, false or a focus in words")]
    enum Form {
        On(bool),
        Focus(String),
    }
    Ok(Option::deserialize(deserializer)?.and_then(|form| match form {
        Form::On(on) => on.then(String::new),
        Form::Focus(focus) => Some(focus),
    }))
}
