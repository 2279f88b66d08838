//! Telling a picture from any other file, by its bytes. Nothing that a browser could run passes.

use std::hash::Hasher;
use std::path::{Path, PathBuf};

use imagesize::ImageType;
use siphasher::sip128::{Hasher128, SipHasher};

use crate::data::state::shown::Picture;

const MOST_PIXELS: usize = 40_000_000;
const NAME_CHARS: usize = 60;

impl Picture {
    /// The most that one run of a command may leave.
    pub const MOST: usize = 4;
    /// The most bytes in one.
    pub const LARGEST: u64 = 4 * 1024 * 1024;

    /// The picture that a file of this `name` is. The error follows "it".
    pub fn of(name: &str, bytes: &[u8]) -> Result<Self, &'static str> {
        let kind = Self::kind_of(bytes)?;
        let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
        let is_plain = |c: char| c.is_alphanumeric() || "-_.".contains(c);
        let stem = String::from_iter(stem.chars().map(|c| if is_plain(c) { c } else { '-' }).take(NAME_CHARS));
        let mut digest = SipHasher::new();
        digest.write(bytes);
        Ok(Self { name: format!("{stem}.{kind}"), file: format!("{:032x}.{kind}", digest.finish128().as_u128()) })
    }

    /// `png`, `jpeg`, `gif` or `webp`.
    pub fn kind_of(bytes: &[u8]) -> Result<&'static str, &'static str> {
        let kind = match imagesize::image_type(bytes) {
            _ if bytes.len() as u64 > Self::LARGEST => return Err("is larger than 4 MB"),
            Ok(ImageType::Png) => "png",
            Ok(ImageType::Jpeg) => "jpeg",
            Ok(ImageType::Gif) => "gif",
            Ok(ImageType::Webp) => "webp",
            _ => return Err("is not a PNG, JPEG, GIF or WebP image"),
        };
        match imagesize::blob_size(bytes) {
            Ok(size) if size.width.saturating_mul(size.height) <= MOST_PIXELS => Ok(kind),
            Ok(_) => Err("has more than 40 million pixels"),
            Err(_) => Err("is damaged"),
        }
    }

    /// Where it is in the folder of a run's pictures. `None` if a state that came from elsewhere names some other file.
    pub fn path_in(&self, folder: &Path) -> Option<PathBuf> {
        let (digest, kind) = self.file.split_once('.')?;
        let is_plain = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_alphanumeric());
        (is_plain(digest) && is_plain(kind)).then(|| folder.join(&self.file))
    }
}
