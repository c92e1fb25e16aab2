//! Model names, and where a model lives on disk.

use std::path::{self, Path, PathBuf};

use super::error::ModelError;

/// The hub's limit for an owner or a model.
const MAX_PART_BYTES: usize = 96;
/// The default model, and the commit of it that the ranking was measured with.
const PINNED: (&str, &str, &str) =
    ("sentence-transformers", "all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41");

/// Returns the absolute folder of a model, without touching the network.
///
/// `model` is a hub name, `owner/name`, that was downloaded into `models_dir`, or the path of a
/// folder. When it could be both, the download wins; `./owner/name` always means the folder.
pub fn locate(model: &str, models_dir: &Path) -> Result<PathBuf, ModelError> {
    let downloaded = HubName::parse(model).map(|name| name.folder(models_dir));
    let given = Path::new(model);
    match downloaded {
        Ok(folder) if is_folder(&folder)? => absolute(&folder),
        _ if is_folder(given)? => absolute(given),
        Ok(folder) => Err(ModelError::NotDownloaded { name: model.to_owned(), folder }),
        Err(_) if model.starts_with(['/', '.']) && !given.exists() => {
            Err(ModelError::missing(given))
        }
        Err(invalid) => Err(invalid),
    }
}

/// Unlike `Path::is_dir`, this does not take a forbidden folder for an absent one.
fn is_folder(path: &Path) -> Result<bool, ModelError> {
    match path.metadata() {
        Err(error) if error.kind() == std::io::ErrorKind::PermissionDenied => {
            Err(ModelError::io(path, error))
        }
        found => Ok(found.is_ok_and(|found| found.is_dir())),
    }
}

pub(super) fn absolute(folder: &Path) -> Result<PathBuf, ModelError> {
    path::absolute(folder).map_err(|error| ModelError::io(folder, error))
}

/// A model's name on the hub, safe to use in a path and in a URL.
#[derive(Clone, Copy)]
pub(super) struct HubName<'a> {
    pub owner: &'a str,
    pub model: &'a str,
}

impl<'a> HubName<'a> {
    pub fn parse(name: &'a str) -> Result<Self, ModelError> {
        let is_part = |part: &str| {
            (1..=MAX_PART_BYTES).contains(&part.len())
                && !part.starts_with(['.', '-'])
                && (part.bytes()).all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
        };
        match name.split_once('/') {
            Some((owner, model)) if is_part(owner) && is_part(model) => Ok(Self { owner, model }),
            _ => Err(ModelError::InvalidName { name: name.to_owned() }),
        }
    }

    /// Returns the commit to download, unless it is whichever is the latest.
    pub fn pinned_commit(self) -> Option<&'static str> {
        let (owner, model, commit) = PINNED;
        (self.owner == owner && self.model == model).then_some(commit)
    }

    /// Returns its folder in Hugging Face's cache.
    pub fn folder_in_cache(self, cache: &Path) -> PathBuf {
        cache.join(format!("models--{}--{}", self.owner, self.model))
    }

    pub fn folder(self, models_dir: &Path) -> PathBuf {
        models_dir.join(self.owner).join(self.model)
    }
}
