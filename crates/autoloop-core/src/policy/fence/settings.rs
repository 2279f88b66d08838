//! The settings of the user's tools, which the sandbox shows with only the keys that are listed here.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value};

use crate::data::hosts::Target;
use crate::data::text::pattern;
use crate::reading::files::fits;

/// The settings of one tool. They say where its packages come from, and may hold a login too.
#[derive(Debug)]
pub struct ToolSettings {
    /// Where they are, parted by spaces.
    pub files: &'static str,
    format: Format,
    /// A key may hold one `*`.
    keys: &'static str,
}

#[derive(Debug)]
enum Format {
    /// A key at the start of each line, under `[headings]` or not.
    Lines,
    /// Keys are written with dots, and a table stands for all that is in it.
    Toml,
    /// Keys are the elements under Maven's `<settings>`.
    Maven,
}

/// The tools whose settings the work needs.
pub const TOOL_SETTINGS: &[ToolSettings] = &[
    ToolSettings {
        files: "~/.npmrc ~/.yarnrc ~/.yarnrc.yml $XDG_CONFIG_HOME/pnpm/rc",
        format: Format::Lines,
        keys: "registry @*:registry npmRegistryServer cafile strict-ssl prefix store-dir nodedir fund audit \
            update-notifier ignore-scripts legacy-peer-deps engine-strict save-exact omit-lockfile-registry-resolved \
            manage-package-manager-versions min-release-age minimum-release-age enableScripts enableTelemetry",
    },
    ToolSettings {
        files: "~/.pip/pip.conf $XDG_CONFIG_HOME/pip/pip.conf $PIP_CONFIG_FILE /etc/pip.conf",
        format: Format::Lines,
        keys: "index-url extra-index-url trusted-host find-links cert timeout retries no-index only-binary \
            break-system-packages disable-pip-version-check",
    },
    ToolSettings {
        files: "$XDG_CONFIG_HOME/uv/uv.toml",
        format: Format::Toml,
        keys: "index index-url extra-index-url native-tls link-mode python-preference python-downloads exclude-newer",
    },
    ToolSettings {
        files: "$CARGO_HOME/config.toml $CARGO_HOME/config",
        format: Format::Toml,
        keys: "alias build target profile source resolver unstable term net.retry net.offline http.cainfo \
            registry.default registries.*.index",
    },
    ToolSettings {
        files: "$XDG_CONFIG_HOME/mise/config.toml",
        format: Format::Toml,
        keys: "tools settings.idiomatic_version_file_enable_tools settings.trusted_config_paths",
    },
    ToolSettings {
        files: "$XDG_CONFIG_HOME/go/env",
        format: Format::Lines,
        keys: "GOFLAGS GOPROXY GOPRIVATE GONOPROXY GONOSUMDB GOSUMDB GOTOOLCHAIN CGO_ENABLED",
    },
    ToolSettings {
        files: "~/.bundle/config",
        format: Format::Lines,
        keys: "BUNDLE_PATH BUNDLE_JOBS BUNDLE_WITHOUT BUNDLE_BUILD__*",
    },
    ToolSettings {
        files: "$GRADLE_USER_HOME/gradle.properties",
        format: Format::Lines,
        keys: "org.gradle.java.* org.gradle.daemon org.gradle.parallel org.gradle.caching org.gradle.workers.max",
    },
    ToolSettings { files: "~/.m2/settings.xml", format: Format::Maven, keys: "mirrors offline" },
];

impl ToolSettings {
    /// What the sandbox shows of a file with this text.
    pub fn shown(&self, text: &str) -> String {
        let text = text.trim_start_matches('\u{feff}');
        let kept = match self.format {
            Format::Lines => kept_lines(text, self.keys),
            Format::Toml => kept_toml(text, self.keys),
            Format::Maven => kept_elements(text, self.keys),
        };
        without_logins(&kept).into_owned()
    }
}

fn kept_lines(text: &str, keys: &str) -> String {
    let (mut kept, mut is_key_kept) = (String::new(), false);
    for line in text.lines() {
        let setting = line.trim();
        // A list of addresses may go on in indented lines.
        let goes_on = line.starts_with(char::is_whitespace) && setting.starts_with("http");
        if !goes_on {
            let key =
                setting.split(['=', ' ', '\t']).next().unwrap_or_default().trim_end_matches(':').trim_matches('"');
            let is_heading = setting.starts_with('[') && setting.ends_with(']');
            is_key_kept = is_heading || (!key.is_empty() && (fits(keys, key) || fits(keys, &key.replace('_', "-"))));
        }
        if is_key_kept {
            kept.extend([line, "\n"]);
        }
    }
    kept
}

fn kept_toml(text: &str, keys: &str) -> String {
    let whole = text.parse::<toml::Table>().ok();
    let kept = kept_table(whole.clone().unwrap_or_default(), "", keys);
    // A comment may hold an old token.
    if whole.as_ref() == Some(&kept) && !text.contains('#') { text.to_owned() } else { kept.to_string() }
}

fn kept_table(table: toml::Table, above: &str, keys: &str) -> toml::Table {
    let mut kept = toml::Table::new();
    for (key, value) in table {
        let path = format!("{above}{key}");
        if fits(keys, &path) {
            kept.insert(key, value);
        } else if let toml::Value::Table(inner) = value {
            let inner = kept_table(inner, &format!("{path}."), keys);
            if !inner.is_empty() {
                kept.insert(key, inner.into());
            }
        }
    }
    kept
}

fn kept_elements(text: &str, names: &str) -> String {
    static COMMENT: LazyLock<Regex> = LazyLock::new(|| pattern("(?s)<!--.*?-->"));
    let text = COMMENT.replace_all(text, "");
    let element = |name: &str| {
        let (_, rest) = text.split_once(&format!("<{name}>"))?;
        let (content, _) = rest.split_once(&format!("</{name}>"))?;
        Some(format!("<{name}>{content}</{name}>"))
    };
    format!("<settings>{}</settings>\n", names.split_whitespace().filter_map(element).collect::<String>())
}

/// A JSON object with only these keys.
pub fn kept_members(text: &str, keys: &str) -> String {
    let mut members: Map<String, Value> = serde_json::from_str(text).unwrap_or_default();
    members.retain(|key, _| fits(keys, key));
    Value::from(members).to_string()
}

/// Whether one of git's settings is shown. `key` is in lower case, as in `remote.origin.url`.
pub fn is_shown_git_setting(key: &str) -> bool {
    const KEYS: &str = "user.name user.email init.defaultbranch core.filemode core.symlinks core.ignorecase \
        core.precomposeunicode core.autocrlf core.eol filter.lfs.* protocol.file.allow \
        remote.*.url remote.*.fetch submodule.*.url submodule.*.active";
    fits(KEYS, key)
}

/// The text with no name, password or query in any of its web addresses. A token can stand in each of those places.
pub fn without_logins(text: &str) -> Cow<'_, str> {
    static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r#"((?i:https?|ftps?|socks[45]h?)://)(?:[^/\s"'<]*@)?([^?\s"'<,]*)(?:\?[^\s"'<,]*)?"#)
    });
    ADDRESS.replace_all(text, "$1$2")
}

/// Where the web addresses in a text lead.
pub fn targets_in(text: &str) -> Vec<Target> {
    static ADDRESS: LazyLock<Regex> = LazyLock::new(|| pattern(r#"https?://[^\s"'<,|]+"#));
    ADDRESS.find_iter(text).filter_map(|address| Target::of_url(address.as_str())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(file: &str, text: &str) -> String {
        TOOL_SETTINGS.iter().find(|tool| tool.files.contains(file)).unwrap().shown(text)
    }

    #[test]
    fn only_listed_keys_are_shown_and_no_address_keeps_its_login() {
        let npm = "\u{feff}registry=https://me:pw@npm.test/\r\n//npm.test/:_authToken=pw\nodd=pw\n@shop:registry = https://shop.test\n";
        assert_eq!(shown(".npmrc", npm), "registry=https://npm.test/\n@shop:registry = https://shop.test\n");

        let pip = "[global]\nextra_index_url =\n  https://pw@a.test/simple?key=pw\nproxy =\n  http://pw.test\n";
        assert_eq!(shown("pip.conf", pip), "[global]\nextra_index_url =\n  https://a.test/simple\n");

        let cargo = "[env]\nKEY = 'pw'\n[registries.own]\nindex = 'sparse+https://own.test/'\ntoken = 'pw'\n";
        assert_eq!(shown("CARGO_HOME", cargo), "[registries.own]\nindex = \"sparse+https://own.test/\"\n");

        let maven =
            "<settings><servers>pw</servers><!-- <mirrors>pw</mirrors> --><mirrors><url>u</url></mirrors></settings>";
        assert_eq!(shown("settings.xml", maven), "<settings><mirrors><url>u</url></mirrors></settings>\n");
    }
}
