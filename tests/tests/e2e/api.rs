//! A listing of each library's public API, so that any change to it shows in review.

use std::path::{Path, PathBuf};

use syn::{Attribute, ImplItem, Item, TraitItem, UseTree, Visibility};

use crate::schema::assert_published;

#[test]
fn the_public_api_is_the_listed_one() {
    for name in ["core", "git", "runner"] {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../crates/autoloop-{name}/src/lib.rs"));
        let (mut paths, mut items) = (Vec::new(), Vec::new());
        exports(&root, &format!("autoloop_{name}"), &mut paths);
        declarations(&root, &mut items);
        let is_exported = |item: &Item| {
            subject(item).is_some_and(|name| paths.iter().any(|path| path.ends_with(&format!("::{name}"))))
        };
        let mut items: Vec<_> = items.into_iter().filter(is_exported).filter_map(outline).collect();
        items.sort_by_key(|item| (subject(item), matches!(item, Item::Impl(_))));
        paths.sort();
        let mut file: syn::File = syn::parse_quote!();
        file.items = items;
        let listing = format!("{}\n\n{}", paths.join("\n"), prettyplease::unparse(&file).replace(" {}\n", ";\n"));
        assert_published(&format!("docs/api/{name}.txt"), &listing);
    }
}

/// A module's items, with the fields that `settings!` declares spelled out.
fn parse(file: &Path) -> Vec<Item> {
    let text =
        std::fs::read_to_string(file).unwrap().replace("\nsettings! {", "\n#[non_exhaustive] pub struct Settings {");
    let mut items = syn::parse_file(&text).unwrap().items;
    for item in &mut items {
        if let Item::Struct(it) = item
            && it.ident == "Settings"
        {
            for field in &mut it.fields {
                let kind = &field.ty;
                (field.ty, field.vis) = (syn::parse_quote!(Option<#kind>), syn::parse_quote!(pub));
            }
        }
    }
    items
}

fn child(parent: &Path, name: &syn::Ident) -> Option<PathBuf> {
    [format!("{name}.rs"), format!("{name}/mod.rs")]
        .into_iter()
        .map(|file| parent.with_file_name(file))
        .find(|file| file.exists())
}

fn is_public(vis: &Visibility, attrs: &[Attribute]) -> bool {
    let hides = |attr: &Attribute| attr.path().is_ident("doc") && attr.meta.require_list().is_ok();
    matches!(vis, Visibility::Public(_)) && !attrs.iter().any(hides)
}

/// The paths that a user of the crate can name.
fn exports(file: &Path, module: &str, paths: &mut Vec<String>) {
    fn leaves(tree: &UseTree) -> Vec<String> {
        match tree {
            UseTree::Path(path) => leaves(&path.tree),
            UseTree::Group(group) => group.items.iter().flat_map(leaves).collect(),
            UseTree::Name(name) => vec![name.ident.to_string()],
            _ => panic!("export each item by its own name"),
        }
    }
    for item in parse(file) {
        let names = match &item {
            Item::Mod(it) if is_public(&it.vis, &it.attrs) => {
                exports(&child(file, &it.ident).unwrap(), &format!("{module}::{}", it.ident), paths);
                Vec::new()
            }
            Item::Use(it) if is_public(&it.vis, &it.attrs) => leaves(&it.tree),
            Item::Impl(_) => Vec::new(),
            _ => outline(item).as_ref().and_then(subject).into_iter().collect(),
        };
        paths.extend(names.iter().map(|name| format!("{module}::{name}")));
    }
}

fn declarations(file: &Path, items: &mut Vec<Item>) {
    for item in parse(file) {
        match item {
            Item::Mod(it) => child(file, &it.ident).into_iter().for_each(|file| declarations(&file, items)),
            item => items.push(item),
        }
    }
}

fn subject(item: &Item) -> Option<String> {
    let name = match item {
        Item::Struct(it) => &it.ident,
        Item::Enum(it) => &it.ident,
        Item::Trait(it) => &it.ident,
        Item::Type(it) => &it.ident,
        Item::Const(it) => &it.ident,
        Item::Fn(it) => &it.sig.ident,
        Item::Impl(it) => match &*it.self_ty {
            syn::Type::Path(kind) => &kind.path.segments.last()?.ident,
            _ => return None,
        },
        _ => return None,
    };
    Some(name.to_string())
}

/// The item without its words, its bodies and its private parts. `None` if nothing of it is public.
fn outline(mut item: Item) -> Option<Item> {
    let keep = |vis: &Visibility, attrs: &mut Vec<Attribute>| {
        let is_kept = is_public(vis, attrs);
        attrs.retain(|attr| attr.path().is_ident("non_exhaustive") || attr.path().is_ident("derive"));
        is_kept
    };
    let public: Visibility = syn::parse_quote!(pub);
    let is_kept = match &mut item {
        Item::Struct(it) => {
            if let syn::Fields::Named(fields) = &mut it.fields {
                let all = std::mem::take(&mut fields.named).into_iter();
                fields.named =
                    all.filter_map(|mut field| keep(&field.vis, &mut field.attrs).then_some(field)).collect();
            } else {
                it.fields.iter_mut().for_each(|field| field.ty = syn::parse_quote!(_));
            }
            keep(&it.vis, &mut it.attrs)
        }
        Item::Enum(it) => {
            for variant in &mut it.variants {
                keep(&public, &mut variant.attrs);
                variant.fields.iter_mut().for_each(|field| field.attrs.clear());
            }
            keep(&it.vis, &mut it.attrs)
        }
        Item::Trait(it) => {
            for method in &mut it.items {
                if let TraitItem::Fn(method) = method {
                    method.attrs.clear();
                    method.default.iter_mut().for_each(|body| *body = syn::parse_quote!({ provided }));
                }
            }
            keep(&it.vis, &mut it.attrs)
        }
        Item::Impl(it) => {
            it.attrs.clear();
            it.items.retain_mut(|member| {
                let ImplItem::Fn(method) = member else { return false };
                method.block.stmts.clear();
                keep(&method.vis, &mut method.attrs)
            });
            it.trait_.is_some() || !it.items.is_empty()
        }
        Item::Fn(it) => {
            it.block.stmts.clear();
            keep(&it.vis, &mut it.attrs)
        }
        Item::Type(it) => keep(&it.vis, &mut it.attrs),
        Item::Const(it) => keep(&it.vis, &mut it.attrs),
        _ => false,
    };
    is_kept.then_some(item)
}
