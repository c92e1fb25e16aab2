//! Large buffers that are filled at once.
//!
//! The allocator's memory comes a page at a time, as it is first touched, and in a process that
//! lives for milliseconds those faults are a good part of all that it does.

use std::io;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use bytemuck::Pod;
use memmap2::{MmapMut, MmapOptions};

const HUGE_PAGE: usize = 2 << 20;

/// Returns zeroed memory whose pages come in one call, or as huge pages.
pub(super) fn mapped(bytes: usize) -> io::Result<MmapMut> {
    if bytes < 2 * HUGE_PAGE {
        return MmapOptions::new().len(bytes).populate().map_anon();
    }
    let map = MmapOptions::new().len(bytes).map_anon()?;
    #[cfg(target_os = "linux")]
    let _ = map.advise(memmap2::Advice::HugePage);
    Ok(map)
}

/// A slice of zeroed values.
pub struct Zeroed<T>(MmapMut, PhantomData<T>);

impl<T: Pod> Zeroed<T> {
    pub fn new(count: usize) -> io::Result<Self> {
        Ok(Self(mapped(count * size_of::<T>())?, PhantomData))
    }
}

impl<T: Pod> Deref for Zeroed<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        bytemuck::cast_slice(&self.0)
    }
}

impl<T: Pod> DerefMut for Zeroed<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut self.0)
    }
}
