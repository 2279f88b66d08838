//! Which of this machine's variables, and of the values in a `.env` file, are credentials.

use std::sync::LazyLock;

use regex::Regex;

use super::shapes;
use super::typed;
use crate::data::text::pattern;

/// A name that ends in one of these words holds a setting, whatever its value looks like.
const SETTINGS: &str = "ENV MODE LEVEL PORT HOST HOSTNAME DOMAIN REGION NAME TITLE MODEL MODULE CLASS DRIVER VERSION \
    LOCALE LANG TZ TIMEZONE PATH DIR FILE OPTIONS OPTS FLAGS";

/// The credentials among environment variables, given as names and values.
pub fn in_variables(variables: impl IntoIterator<Item = (String, String)>) -> Vec<String> {
    let mut all = Vec::new();
    for (name, value) in variables {
        all.extend(within(&value));
        if value.len() >= 8 && shapes::is_credential(&name, &value) && !value.contains(":path=") {
            all.push(value);
        }
    }
    all
}

/// Whether a file of this name holds the user's own variables, and is no template for them.
pub fn is_env_file(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let has = |words| name.split(['.', '-', '_']).any(|word| shapes::is_among(word, words));
    (name.starts_with(".env") || name.ends_with(".env") || name == ".dev.vars")
        && !has("example sample template dist defaults schema")
}

/// The values in the text of a `.env` file. All count as credentials, except those that plainly are none.
pub fn in_env_file(text: &str) -> Vec<String> {
    static SETTING: LazyLock<Regex> = LazyLock::new(|| {
        let value = r#""((?:[^"\\]|\\.)*)"|'([^']*)'|([^\r\n]*)"#;
        // A credential that has been commented out is often still good.
        pattern(&format!(r"(?m)^[ \t#]*(?:export +)?([A-Za-z_][A-Za-z0-9_.-]*)[ \t]*=[ \t]*(?:{value})"))
    });
    let mut all = Vec::new();
    for found in SETTING.captures_iter(text) {
        let bare = found.get(4).and_then(|value| value.as_str().split(" #").next());
        let value = found.get(2).or(found.get(3)).map(|value| value.as_str()).or(bare).unwrap_or_default();
        for line in value.lines().flat_map(|line| line.split("\\n")).map(str::trim) {
            all.extend(within(line));
            if is_private(&found[1], line) {
                all.push(line.replace("\\\"", "\""));
            }
        }
    }
    all
}

/// Whether a value is a credential even though the repository has it too. Any other is then a default of the project's.
pub fn is_unmistakable(value: &str) -> bool {
    shapes::is_generated(value) && shapes::is_random(value)
}

fn is_private(name: &str, value: &str) -> bool {
    if value.starts_with("-----") || value.starts_with("${") || value.starts_with("$(") {
        return false;
    }
    if shapes::is_credential(name, value) {
        return true;
    }
    let is_setting = shapes::is_among(name.rsplit('_').next().unwrap_or_default(), SETTINGS);
    value.len() >= 8 && !is_setting && !shapes::is_usual(value) && !shapes::is_path(value) && !shapes::is_plain(value)
}

/// The credentials inside a value, as in an address with a login.
fn within(value: &str) -> Vec<String> {
    if !value.contains("://") && !value.contains([';', ' ']) {
        return Vec::new();
    }
    let whole = |it: typed::Typed<'_>| {
        if shapes::is_distinct(it.value) { it.value.to_owned() } else { format!("{}{}", it.lead, it.value) }
    };
    typed::find(value).into_iter().map(whole).collect()
}
