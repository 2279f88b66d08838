//! The board is built on the documented API of the three libraries alone.

use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Attribute, ImplItem, Item, UseTree};

fn sources(folder: &Utf8Path) -> Vec<Utf8PathBuf> {
    let entries = folder.read_dir_utf8().unwrap().map(|entry| entry.unwrap().into_path());
    entries.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] }).collect()
}

fn items_of(library: &str) -> Vec<Item> {
    let files = sources(format!("{}/../crates/autoloop-{library}/src", env!("CARGO_MANIFEST_DIR")).as_str().into());
    let rust = files.into_iter().filter(|file| file.extension() == Some("rs"));
    rust.flat_map(|file| syn::parse_file(&std::fs::read_to_string(file).unwrap()).unwrap().items).collect()
}

fn is_hidden(attributes: &[Attribute]) -> bool {
    attributes.iter().any(|attribute| attribute.to_token_stream().to_string().replace(' ', "") == "#[doc(hidden)]")
}

fn leaves(tree: &UseTree) -> Vec<String> {
    match tree {
        UseTree::Path(it) => leaves(&it.tree),
        UseTree::Group(it) => it.items.iter().flat_map(leaves).collect(),
        UseTree::Name(it) => vec![it.ident.to_string()],
        _ => Vec::new(),
    }
}

/// A method has a dot before it, and one that is called `new` goes by its type's name.
fn hidden(item: &Item) -> Vec<String> {
    match item {
        Item::Use(it) if is_hidden(&it.attrs) => leaves(&it.tree),
        Item::Fn(it) if is_hidden(&it.attrs) => vec![it.sig.ident.to_string()],
        Item::Mod(it) => it.content.iter().flat_map(|(_, items)| items).flat_map(hidden).collect(),
        Item::Impl(it) => {
            let name = |member: &ImplItem| match member {
                ImplItem::Fn(method) if !is_hidden(&method.attrs) => None,
                ImplItem::Fn(method) if method.sig.ident == "new" => Some(it.self_ty.to_token_stream().to_string()),
                ImplItem::Fn(method) => Some(format!(".{}", method.sig.ident)),
                _ => None,
            };
            it.items.iter().filter_map(name).collect()
        }
        _ => Vec::new(),
    }
}

/// Adds the methods that are called, and the paths that go on from a library or from a name of one.
fn used(code: TokenStream, names: &mut BTreeSet<String>) {
    let tokens = Vec::from_iter(code);
    for (at, token) in tokens.iter().enumerate() {
        let before = |back: usize| at.checked_sub(back).map(|at| tokens[at].to_string()).unwrap_or_default();
        let is_librarys = before(3).starts_with("autoloop_") || names.contains(&before(3));
        match token {
            TokenTree::Ident(name) if before(1) == "." => _ = names.insert(format!(".{name}")),
            TokenTree::Ident(name) if before(2) == ":" && is_librarys => _ = names.insert(name.to_string()),
            TokenTree::Group(inner) => used(inner.stream(), names),
            _ => {}
        }
    }
}

#[test]
fn it_names_nothing_that_they_hide() {
    let hidden =
        BTreeSet::from_iter(["core", "git", "runner"].into_iter().flat_map(items_of).flat_map(|it| hidden(&it)));
    let mut names = BTreeSet::new();
    for item in items_of("board") {
        match item {
            Item::Use(it) if it.tree.to_token_stream().to_string().starts_with("autoloop_") => {
                names.extend(leaves(&it.tree))
            }
            item => used(item.to_token_stream(), &mut names),
        }
    }
    assert!(hidden.contains("Handover") && names.contains("Checkout") && names.contains("one_line"));
    assert_eq!(Vec::from_iter(hidden.intersection(&names)), [""; 0]);
}
