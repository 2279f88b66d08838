//! Hearing from Linux which folders were written in, so that a gate which wrote nothing costs no scan.
//!
//! A write through a hard link in another folder makes no sound, so an agent's work is never taken on this word.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::path::Path;

use gix::bstr::{BStr, BString};
use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
use rustix::io::Errno;

pub(super) struct Sentry {
    queue: OwnedFd,
    folders: BTreeMap<i32, BString>,
    /// The folders that were written in, or that have been watched for only part of the time.
    stirred: BTreeSet<BString>,
    /// The user's editor and the gate draw on the same allowance of watches.
    most_watches: usize,
}

impl Sentry {
    pub(super) fn new() -> Option<Self> {
        let allowed: usize =
            std::fs::read_to_string("/proc/sys/fs/inotify/max_user_watches").ok()?.trim().parse().ok()?;
        let queue = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?;
        Some(Self { queue, folders: BTreeMap::new(), stirred: BTreeSet::new(), most_watches: allowed / 4 })
    }

    /// `None` means that this sentry is of no more use.
    pub(super) fn watch(mut self, folder: &BStr, place: &Path) -> Option<Self> {
        let writes = WatchFlags::MODIFY | WatchFlags::ATTRIB | WatchFlags::CLOSE_WRITE;
        let names = WatchFlags::CREATE | WatchFlags::DELETE | WatchFlags::MOVE;
        let watch = inotify::add_watch(&self.queue, place, writes | names | WatchFlags::DONT_FOLLOW).ok()?;
        if self.folders.insert(watch, folder.to_owned()).is_none_or(|before| before != folder) {
            self.stirred.insert(folder.to_owned());
        }
        (self.folders.len() <= self.most_watches).then_some(self)
    }

    /// The folders whose own files may have changed since the last call. `None` if any may have.
    pub(super) fn take_stirred(&mut self) -> Option<BTreeSet<BString>> {
        let (mut buffer, mut is_complete) = ([MaybeUninit::uninit(); 8192], true);
        let mut events = inotify::Reader::new(&self.queue, &mut buffer);
        loop {
            let event = match events.next() {
                Ok(event) => event,
                Err(error) => {
                    return Some(std::mem::take(&mut self.stirred)).filter(|_| is_complete && error == Errno::AGAIN);
                }
            };
            // A folder that moves takes those below it along in silence.
            let moves_folder = event.events().contains(ReadFlags::ISDIR | ReadFlags::MOVED_FROM);
            is_complete &= !moves_folder && !event.events().intersects(ReadFlags::QUEUE_OVERFLOW | ReadFlags::UNMOUNT);
            self.stirred.extend(self.folders.get(&event.wd()).cloned());
            if event.events().contains(ReadFlags::IGNORED) {
                self.folders.remove(&event.wd());
            }
        }
    }
}
