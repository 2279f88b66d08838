//! What a list of tasks says beyond its items.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct ListContext {
    /// The file or folder that it was read from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) file: Option<String>,
    /// The command that printed it. This is a record, and is never run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) printed_by: Option<String>,
    /// Its text that belongs to no item.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) prose: Option<String>,
}
