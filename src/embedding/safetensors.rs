//! Tensors, read on demand from a safetensors file.
//!
//! The `safetensors` crate needs the whole file as a slice, so the header is parsed here.

use std::collections::HashMap;
use std::fs::{File, Metadata};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::error::ModelError;

pub const WEIGHTS_FILE: &str = "model.safetensors";

/// The file opens with the header's length, in this many bytes.
const LENGTH_BYTES: u64 = 8;
/// A longer header is damage, and must not become an allocation.
const MAX_HEADER_BYTES: u64 = 16 << 20;

#[cfg(target_endian = "big")]
compile_error!("the `semantic` feature reads little-endian weights as they are");

/// An open safetensors file.
pub struct Weights {
    path: PathBuf,
    file: File,
    opened_as: Metadata,
    entries: HashMap<String, Entry>,
    data_start: u64,
}

/// The fields have defaults because the header's `__metadata__` entry has none of them.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry {
    dtype: String,
    shape: Vec<usize>,
    data_offsets: (u64, u64),
}

/// The place in the file of a row-major `f32` tensor.
#[derive(Clone, Copy)]
pub struct Tensor {
    start: u64,
}

impl Weights {
    pub fn open(path: &Path) -> Result<Self, ModelError> {
        let reading = |error| ModelError::reading(path, error);
        let file = File::open(path).map_err(reading)?;
        let opened_as = file.metadata().map_err(reading)?;

        let mut length = [0; LENGTH_BYTES as usize];
        file.read_exact_at(&mut length, 0).map_err(reading)?;
        let length = u64::from_le_bytes(length);
        if length > MAX_HEADER_BYTES {
            return Err(ModelError::damaged(path, "it is not a safetensors file"));
        }
        let mut header = vec![0; length as usize];
        file.read_exact_at(&mut header, LENGTH_BYTES).map_err(reading)?;
        let entries: HashMap<String, Entry> =
            serde_json::from_slice(&header).map_err(|error| ModelError::damaged(path, error))?;

        let data_start = LENGTH_BYTES + length;
        let data_bytes = entries.values().map(|entry| entry.data_offsets.1).max();
        let expected = data_start.saturating_add(data_bytes.unwrap_or(0));
        if opened_as.len() != expected {
            let reason = format!("it has {} bytes instead of {expected}", opened_as.len());
            return Err(ModelError::damaged(path, reason));
        }
        Ok(Self { path: path.to_owned(), file, opened_as, entries, data_start })
    }

    /// Finds a tensor and checks that it has the given shape.
    pub fn tensor(&self, name: &str, shape: &[usize]) -> Result<Tensor, ModelError> {
        // A model that was saved with a task's head keeps its encoder under a prefix.
        let entry = (self.entries.get(name))
            .or_else(|| self.entries.get(&format!("bert.{name}")))
            .ok_or_else(|| self.damaged(&format!("it has no tensor {name}")))?;
        if entry.dtype != "F32" {
            let feature = format!("number type {:?}", entry.dtype);
            return Err(ModelError::unsupported(&self.path, feature));
        }
        if entry.shape != shape {
            let found = &entry.shape;
            return Err(self.damaged(&format!("{name} has shape {found:?} instead of {shape:?}")));
        }
        let (start, end) = entry.data_offsets;
        let needed_end = (shape.iter())
            .try_fold(size_of::<f32>(), |bytes, &size| bytes.checked_mul(size))
            .and_then(|bytes| start.checked_add(bytes as u64));
        if needed_end != Some(end) {
            return Err(self.damaged(&format!("the size of {name} does not match its shape")));
        }
        Ok(Tensor { start: self.data_start + start })
    }

    /// Reads a whole tensor, which must have the given shape.
    pub fn read(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>, ModelError> {
        self.read_part(self.tensor(name, shape)?, 0, shape.iter().product())
    }

    /// Reads `count` numbers of a tensor, from the one at `first`.
    pub fn read_part(
        &self,
        tensor: Tensor,
        first: usize,
        count: usize,
    ) -> Result<Vec<f32>, ModelError> {
        let mut values = vec![0.0_f32; count];
        let offset = tensor.start + (first * size_of::<f32>()) as u64;
        self.file
            .read_exact_at(bytemuck::cast_slice_mut(&mut values), offset)
            .map_err(|error| ModelError::reading(&self.path, error))?;
        match values.iter().fold(true, |all, value| all & value.is_finite()) {
            true => Ok(values),
            false => Err(self.damaged("some of its weights are not numbers")),
        }
    }

    /// Fails if the file was overwritten since it was opened, so that two models are never mixed.
    /// A file renamed over it does no harm: the open one stays as it was.
    pub fn check_unchanged(&self) -> Result<(), ModelError> {
        let stamp = |file: &Metadata| (file.len(), file.mtime(), file.mtime_nsec());
        match self.file.metadata() {
            Ok(now) if stamp(&now) == stamp(&self.opened_as) => Ok(()),
            Ok(_) => Err(ModelError::Changed { path: self.path.clone() }),
            Err(error) => Err(ModelError::io(&self.path, error)),
        }
    }

    fn damaged(&self, reason: &str) -> ModelError {
        ModelError::damaged(&self.path, reason)
    }
}
