//! The folder `AUTOLOOP_SHOW`: keeping the pictures that a command leaves there, and handing them to a reviewer.

use std::fs;
use std::io::{self, Read, Write};
use std::path::Path;
use std::process::Command;

use autoloop_core::ports::{Picture, Pictures, Site};

use crate::host::files::open_regular;

const FOLDER: &str = "show";
const FILES_READ: usize = 1000;
const REASONS_KEPT: usize = 5;
const BYTES_IN_A_RUN: u64 = 500 * 1024 * 1024;
const BROWSERS: [&str; 6] = [
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
];

/// The program of a Chromium browser on this machine. A snap cannot start in the sandbox.
pub(crate) fn browser() -> Option<String> {
    let is_snap = |name: &str| name.starts_with("chromium") && Path::new("/snap/bin/chromium").exists();
    BROWSERS.into_iter().find(|name| which::which(name).is_ok() && !is_snap(name)).map(str::to_owned)
}

/// Gives the process a folder for pictures, which holds these of the run's.
pub(super) fn offer(command: &mut Command, scratch: &Path, site: &Site, pictures: &[Picture]) -> io::Result<()> {
    let folder = scratch.join(FOLDER);
    fs::create_dir_all(&folder)?;
    for picture in pictures {
        if let Some(kept) = site.pictures.as_ref().and_then(|all| picture.path_in(all)).filter(|it| it.is_file()) {
            fs::copy(kept, folder.join(&picture.name))?;
        }
    }
    command.env("AUTOLOOP_SHOW", folder);
    Ok(())
}

/// Keeps the pictures that a command has left.
pub(super) fn collect(scratch: &Path, site: &Site) -> io::Result<Pictures> {
    let (folder, mut pictures) = (scratch.join(FOLDER), Pictures::default());
    // The command may have put a link in its place, which would lead out of the fence.
    let is_folder = folder.symlink_metadata().is_ok_and(|it| it.is_dir());
    let Some(store) = site.pictures.as_ref().filter(|_| is_folder) else { return Ok(pictures) };
    let mut files =
        Vec::from_iter(folder.read_dir().into_iter().flatten().flatten().take(FILES_READ).map(|it| it.path()));
    files.sort();
    for file in files {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let found = match read(&file) {
            _ if pictures.kept.len() == Picture::MOST => Err("is one more than a command may leave"),
            None => Err("is not a plain file"),
            Some(_) if size_of(store) >= BYTES_IN_A_RUN => Err("would take the run's pictures over 500 MB"),
            Some(bytes) => Picture::of(&name, &bytes).map(|picture| (picture, bytes)),
        };
        match found {
            Ok((picture, bytes)) => {
                keep(store, &picture, &bytes)?;
                pictures.kept.push(picture);
            }
            Err(why) if pictures.left_out.len() < REASONS_KEPT => {
                pictures.left_out.push(format!("{name} is left out, because it {why}."))
            }
            Err(_) => {}
        }
    }
    Ok(pictures)
}

fn read(file: &Path) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    open_regular(file)?.take(Picture::LARGEST + 1).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

fn size_of(folder: &Path) -> u64 {
    folder.read_dir().into_iter().flatten().flatten().flat_map(|file| file.metadata()).map(|file| file.len()).sum()
}

fn keep(store: &Path, picture: &Picture, bytes: &[u8]) -> io::Result<()> {
    fs::create_dir_all(store)?;
    let mut file = tempfile::NamedTempFile::new_in(store)?;
    file.write_all(bytes).and_then(|()| file.as_file().sync_all())?;
    file.persist(store.join(&picture.file)).map(drop).map_err(io::Error::from)
}
