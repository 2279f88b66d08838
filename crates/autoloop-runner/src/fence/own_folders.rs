//! Filling the folders of ours that stand in for the user's, such as the home directory.
//!
//! Earlier processes could write there, so no link in them is ever followed.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::rules::{Access, Rules};

/// How a process gets from a folder of ours to what is shown inside it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    Mounts,
    Links,
}

pub(super) fn fill(rules: &Rules, reach: Reach) -> io::Result<()> {
    for (path, access) in rules.iter() {
        let Some(place) = make_way(rules, path)? else { continue };
        let source = if let Access::Own(own) = access { own } else { path };
        if let Access::Text(text) = access {
            put_text(&place, text)?;
        } else if reach == Reach::Links {
            put_link(&place, source)?;
        } else if place.symlink_metadata().is_ok_and(|found| found.is_symlink() || found.is_dir() != source.is_dir()) {
            remove(&place)?;
        }
    }
    for (link, text) in rules.lost_links() {
        let Some(place) = make_way(rules, link)? else { continue };
        // The folder is somewhere else unless it is mounted, so a relative link would miss.
        let target = if reach == Reach::Links { link.with_file_name(text) } else { text.to_owned() };
        put_link(&place, &target)?;
    }
    Ok(())
}

/// Where `path` is inside a folder of ours, with real folders on the way there.
fn make_way(rules: &Rules, path: &Path) -> io::Result<Option<PathBuf>> {
    let Some((own, way)) = rules.in_own_folder(path) else { return Ok(None) };
    let mut folder = own.to_owned();
    for name in way.parent().into_iter().flatten() {
        folder.push(name);
        put_folder(&folder)?;
    }
    Ok(Some(own.join(way)))
}

pub(super) fn put_folder(place: &Path) -> io::Result<()> {
    if !place.symlink_metadata().is_ok_and(|found| found.is_dir()) {
        remove(place)?;
        fs::create_dir_all(place)?;
    }
    Ok(())
}

pub(super) fn put_text(place: &Path, text: &str) -> io::Result<()> {
    let has_size = place.symlink_metadata().is_ok_and(|found| found.is_file() && found.len() == text.len() as u64);
    if has_size && fs::read(place).is_ok_and(|present| present == text.as_bytes()) {
        return Ok(());
    }
    if place.symlink_metadata().is_ok_and(|found| found.is_dir()) {
        remove(place)?;
    }
    // A service may be reading it.
    let mut draft = tempfile::NamedTempFile::new_in(place.parent().unwrap_or(place))?;
    io::Write::write_all(&mut draft, text.as_bytes())?;
    draft.persist(place).map(drop).map_err(|failed| failed.error)
}

pub(super) fn put_link(place: &Path, target: &Path) -> io::Result<()> {
    if fs::read_link(place).is_ok_and(|present| present == target) {
        return Ok(());
    }
    remove(place)?;
    #[cfg(unix)]
    std::os::unix::fs::symlink(target, place).or_else(|error| fs::read_link(place).map(drop).map_err(|_| error))?;
    Ok(())
}

pub(super) fn remove(place: &Path) -> io::Result<()> {
    match place.symlink_metadata() {
        Ok(found) if found.is_dir() => fs::remove_dir_all(place),
        Ok(_) => fs::remove_file(place),
        Err(_) => Ok(()),
    }
}
