//! The dependencies that a change adds to a project's manifests.

use std::collections::BTreeSet;

use serde_json::Value;

use super::stacks::STACKS;
use crate::data::{paths, text};
use crate::reading::files::{Files, fits};
use crate::reading::syntax::{self, members};

/// The names that the file at `path` lists in `after` and not in `before`. Lock files list what those bring along.
pub fn new_dependencies(path: &str, before: &dyn Files, after: &dyn Files) -> Vec<String> {
    let name = path.rsplit('/').next().unwrap_or(path);
    let Some(stack) = STACKS.iter().find(|stack| fits(stack.dependency_lists, name) && !paths::is_lockfile(path))
    else {
        return Vec::new();
    };
    let listed = |files: &dyn Files| {
        let (source, mut names) = (files.read(path).unwrap_or_default(), BTreeSet::new());
        match name.rsplit('.').next() {
            Some("json") => under_keys(&syntax::json(&source).unwrap_or_default(), stack.dependency_keys, &mut names),
            Some("toml") => under_keys(&syntax::toml(&source).unwrap_or_default(), stack.dependency_keys, &mut names),
            _ => {
                let pattern = text::pattern(stack.dependency_pattern);
                names
                    .extend(pattern.captures_iter(&source).filter_map(|found| Some(found.get(1)?.as_str().to_owned())));
            }
        }
        names
    };
    listed(after).difference(&listed(before)).map(|name| text::one_line(name, 100)).collect()
}

fn under_keys(table: &Value, keys: &str, names: &mut BTreeSet<String>) {
    for (key, value) in members(table) {
        if fits(keys, key) { gather(value, names) } else { under_keys(value, keys, names) }
    }
}

/// A table's keys are names, unless they name a list of requirements such as `six>=1.16`.
fn gather(value: &Value, names: &mut BTreeSet<String>) {
    let requirements = value.as_array().into_iter().flatten().filter_map(Value::as_str);
    names.extend(requirements.filter_map(|it| it.trim().split(|c| " [<>=~!;".contains(c)).next()).map(str::to_owned));
    for (key, value) in members(value) {
        if value.is_array() { gather(value, names) } else { names.extend([key.to_owned()]) }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn an_added_name_is_found_in_each_kind_of_manifest() {
        for (path, shape) in [
            ("Cargo.toml", "[package]\nname = 'x'\n[target.'cfg(unix)'.dev-dependencies]\nNAME = { version = '1' }"),
            ("web/package.json", r#"{"name": "NAME-x", "devDependencies": {"NAME": "^1"}}"#),
            ("composer.json", r#"{"require": {"NAME": "^1"}}"#),
            ("deno.json", r#"{"imports": {"NAME": "jsr:x"}}"#),
            ("pyproject.toml", "[project.optional-dependencies]\ntests = ['NAME[all]>=2']"),
            ("pyproject.toml", "[tool.poetry.group.dev.dependencies]\nNAME = '*'"),
            ("requirements-dev.txt", "-r base.txt\r\n# why\r\nNAME==1.0\r\n"),
            ("Gemfile", "gem 'NAME', '~> 1'"),
            ("pom.xml", "<dependency>\n<groupId>g</groupId><artifactId>NAME</artifactId></dependency>"),
            ("app.csproj", r#"<PackageReference Include="NAME" Version="1" />"#),
        ] {
            let with = |name| BTreeMap::from([(path.to_owned(), shape.replace("NAME", name))]);
            assert_eq!(new_dependencies(path, &with("old"), &with("new")), ["new"], "{path}");
        }
        let added = |path: &str, text: &str| {
            new_dependencies(path, &BTreeMap::new(), &BTreeMap::from([(path.to_owned(), text.to_owned())]))
        };
        assert_eq!(
            added("go.mod", "go 1.22\nrequire (\n\ta.io/b v1.0.0\n\ta.io/c v1.0.0 // indirect\n)\n"),
            ["a.io/b"]
        );
        assert_eq!(added("build.gradle", "implementation 'org.shop:till:1.0'"), ["org.shop:till"]);
        assert!(added("package-lock.json", r#"{"dependencies": {"a": {}}}"#).is_empty());
    }
}
