//! Arrays of numbers in one run of bytes, so that a converted model is used as it lies in its file.

use std::marker::PhantomData;

use bytemuck::Pod;
use serde::{Deserialize, Serialize};

/// Each array starts on a cache line, so that no vector load straddles two.
const ALIGNMENT: usize = 64;

/// Where an array of `T` lies.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Array<T> {
    start: usize,
    end: usize,
    item: PhantomData<T>,
}

impl<T: Pod> Array<T> {
    pub fn append(data: &mut Vec<u8>, items: &[T]) -> Self {
        let start = data.len().next_multiple_of(ALIGNMENT);
        data.resize(start, 0);
        data.extend_from_slice(bytemuck::cast_slice(items));
        Self { start, end: data.len(), item: PhantomData }
    }

    /// Takes the bytes that the array was appended to, mapped so that they start on a page.
    pub fn of(self, data: &[u8]) -> &[T] {
        bytemuck::cast_slice(&data[self.start..self.end])
    }
}
