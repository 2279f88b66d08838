//! No file, and no folder, of the five crates imports one that leads back to it.
//!
//! A name counts as an import of the file that defines it, however it is re-exported. Declaring a module or
//! re-exporting a name imports nothing, but using either does. Code under `#[cfg(test)]` is left out.

use std::collections::{BTreeMap, BTreeSet};

use camino::{Utf8Path, Utf8PathBuf};
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Item, ItemMod, UseTree, Visibility};

type Path = Vec<String>;
/// From where to where, with one import that shows it.
type Edges = BTreeMap<(String, String), String>;

#[test]
fn no_files_import_each_other() {
    let mut edges = Edges::new();
    for import in imports() {
        edges.entry((import.from.file, import.to.file)).or_insert(import.path);
    }
    assert_no_circle(&edges);
}

#[test]
fn no_sibling_modules_import_each_other() {
    let mut edges = Edges::new();
    for Import { from, to, path } in imports() {
        if let Some(fork) = from.module.iter().zip(&to.module).position(|(ours, theirs)| ours != theirs) {
            let siblings = (from.module[..=fork].join("::"), to.module[..=fork].join("::"));
            edges.entry(siblings).or_insert(format!("{path} in {}", from.file));
        }
    }
    assert_no_circle(&edges);
}

#[track_caller]
fn assert_no_circle(edges: &Edges) {
    assert!(!edges.is_empty(), "no import was found");
    let reach: BTreeMap<_, _> = edges.keys().map(|(from, _)| (from, reached_from(from, edges))).collect();
    let leads = |from: &String, to: &String| reach.get(from).is_some_and(|reached| reached.contains(to));
    let mut circles = BTreeMap::<Vec<&str>, String>::new();
    for ((from, to), example) in edges.iter().filter(|((from, to), _)| leads(to, from)) {
        let members = reach[from].iter().filter(|other| leads(other, from)).map(|other| other.as_str()).collect();
        *circles.entry(members).or_default() += &format!("  {from} -> {to} ({example})\n");
    }
    let listing: Vec<_> =
        circles.iter().map(|(members, edges)| format!("\nA circle of {}:\n{edges}", members.join(", "))).collect();
    assert!(circles.is_empty(), "{}", listing.concat());
}

fn reached_from<'a>(start: &'a String, edges: &'a Edges) -> BTreeSet<&'a String> {
    let (mut reached, mut open) = (BTreeSet::new(), vec![start]);
    while let Some(node) = open.pop() {
        open.extend(edges.keys().filter(|(from, to)| from == node && reached.insert(to)).map(|(_, to)| to));
    }
    reached
}

struct Place {
    module: Path,
    file: String,
}

struct Import {
    from: Place,
    to: Place,
    path: String,
}

fn imports() -> Vec<Import> {
    let mut modules = Modules::default();
    for name in ["core", "git", "runner", "board", "cli"] {
        let folder = Utf8PathBuf::from(format!("autoloop-{name}/src"));
        modules.read_file(&[name.to_owned()], &folder.join("lib.rs"), &folder);
    }
    let place = |module: &Path| Place { module: module.clone(), file: modules.0[module].file.to_string() };
    let mut imports = Vec::new();
    for (name, module) in &modules.0 {
        for path in &module.mentions {
            let other = modules.resolve(name, path).filter(|target| modules.0[target].file != module.file);
            imports.extend(other.map(|target| Import { from: place(name), to: place(&target), path: path.join("::") }));
        }
    }
    imports
}

#[derive(Default)]
struct Module {
    /// A module with one file for each platform goes by the last.
    file: Utf8PathBuf,
    /// What each `use` calls a path.
    names: BTreeMap<String, Path>,
    mentions: Vec<Path>,
}

#[derive(Default)]
struct Modules(BTreeMap<Path, Module>);

fn crates() -> &'static Utf8Path {
    concat!(env!("CARGO_MANIFEST_DIR"), "/../crates").into()
}

impl Modules {
    /// The files of the module's children are in `folder`.
    fn read_file(&mut self, name: &[String], file: &Utf8Path, folder: &Utf8Path) {
        let text = std::fs::read_to_string(crates().join(file)).unwrap();
        self.read_items(name, file, folder, &syn::parse_file(&text).unwrap().items);
    }

    fn read_items(&mut self, name: &[String], file: &Utf8Path, folder: &Utf8Path, items: &[Item]) {
        self.0.entry(name.to_vec()).or_default().file = file.to_owned();
        for item in items.iter().filter(|item| !is_for_tests(item)) {
            let module = self.0.get_mut(name).unwrap();
            match item {
                Item::Mod(child) => {
                    let (name, inner) = (joined(name, &child.ident), folder.join(child.ident.to_string()));
                    match &child.content {
                        Some((_, items)) => self.read_items(&name, file, &inner, items),
                        None => files_of(child, file, &inner).iter().for_each(|it| self.read_file(&name, it, &inner)),
                    }
                }
                Item::Use(import) => {
                    for (alias, path) in leaves(&import.tree, &[]) {
                        module.mentions.extend(matches!(import.vis, Visibility::Inherited).then(|| path.clone()));
                        module.names.insert(alias, path);
                    }
                }
                _ => module.mentions.extend(paths_in(item.to_token_stream())),
            }
        }
    }

    /// The module that defines what `path` means in `scope`. `None` if that is outside the crate.
    fn resolve(&self, scope: &[String], path: &[String]) -> Option<Path> {
        let mut here = scope.to_vec();
        for (nth, segment) in path.iter().enumerate() {
            match segment.as_str() {
                "crate" => here.truncate(1),
                "super" => _ = here.pop(),
                "self" => {}
                "*" => panic!("{} hides its imports behind {}", self.0[scope].file, path.join("::")),
                _ if self.0.contains_key(&joined(&here, segment)) => here.push(segment.clone()),
                _ => {
                    // `use which::which` names another crate, and not itself.
                    return match self.0[&here].names.get(segment).filter(|origin| origin[0] != *segment) {
                        Some(origin) => self.resolve(&here, &[origin, &path[nth + 1..]].concat()),
                        None => (nth > 0).then_some(here),
                    };
                }
            }
        }
        Some(here)
    }
}

fn joined(path: &[String], last: impl ToString) -> Path {
    [path, &[last.to_string()]].concat()
}

fn is_for_tests(item: &Item) -> bool {
    let text = item.to_token_stream().to_string().replace(' ', "");
    let head = text.split(['{', ';']).next().unwrap_or_default();
    head.contains("#[cfg(test)]") || head.contains("#[cfg(all(test,")
}

/// The usual file of a module, and those that its attributes name.
fn files_of(module: &ItemMod, parent: &Utf8Path, folder: &Utf8Path) -> Vec<Utf8PathBuf> {
    let attributes = module.attrs.iter().map(|attribute| attribute.to_token_stream().to_string()).collect::<String>();
    let named = attributes.split('"').filter(|text| text.ends_with(".rs")).map(|name| parent.with_file_name(name));
    let files = named.chain([folder.with_extension("rs"), folder.join("mod.rs")]);
    let files: Vec<_> = files.filter(|file| crates().join(file).exists()).collect();
    assert!(!files.is_empty(), "{parent} declares {}, which has no file", module.ident);
    files
}

/// Each name that a `use` gives, with its path.
fn leaves(tree: &UseTree, prefix: &[String]) -> Vec<(String, Path)> {
    match tree {
        UseTree::Path(it) => leaves(&it.tree, &joined(prefix, &it.ident)),
        UseTree::Group(it) => it.items.iter().flat_map(|tree| leaves(tree, prefix)).collect(),
        UseTree::Name(it) if it.ident == "self" => vec![(prefix[prefix.len() - 1].clone(), prefix.to_vec())],
        UseTree::Name(it) => vec![(it.ident.to_string(), joined(prefix, &it.ident))],
        UseTree::Rename(it) => vec![(it.rename.to_string(), joined(prefix, &it.ident))],
        UseTree::Glob(_) => vec![("*".to_owned(), joined(prefix, "*"))],
    }
}

/// The paths in some code. Tokens are read, since a syntax tree does not look into macros.
fn paths_in(code: TokenStream) -> Vec<Path> {
    let tokens: Vec<_> = code.into_iter().collect();
    let is_separator = |at: usize| {
        (at..at + 2).all(|at| matches!(tokens.get(at), Some(TokenTree::Punct(mark)) if mark.as_char() == ':'))
    };
    let (mut paths, mut path) = (Vec::new(), Path::new());
    for (at, token) in tokens.iter().enumerate() {
        match token {
            TokenTree::Ident(name) if is_separator(at + 1) => path.push(name.to_string()),
            // A file may use a type that it re-exports. A lone name in lower case is more likely a variable.
            TokenTree::Ident(name) if !path.is_empty() || name.to_string().starts_with(char::is_uppercase) => {
                paths.push(joined(&std::mem::take(&mut path), name));
            }
            TokenTree::Group(names) if !path.is_empty() && names.delimiter() == Delimiter::Brace => {
                let tree = syn::parse2(names.to_token_stream()).unwrap();
                paths.extend(leaves(&tree, &std::mem::take(&mut path)).into_iter().map(|(_, path)| path));
            }
            // `pub(in crate::x)` imports nothing.
            TokenTree::Group(inner) if inner.stream().to_string().starts_with("in ") => {}
            TokenTree::Group(inner) => paths.extend(paths_in(inner.stream())),
            TokenTree::Punct(mark) if mark.as_char() == '*' && !path.is_empty() => {
                paths.push(joined(&std::mem::take(&mut path), "*"));
            }
            TokenTree::Punct(mark) if mark.as_char() != ':' && !path.is_empty() => {
                paths.push(std::mem::take(&mut path))
            }
            _ => {}
        }
    }
    paths
}
