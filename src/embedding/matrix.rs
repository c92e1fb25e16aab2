//! Matrix multiplication, with the CPU's best SIMD instructions chosen at run time.
//!
//! A general crate spends too long getting ready for a process that multiplies for a few
//! milliseconds: `gemm` opens some fifty system files for each CPU to learn its cache sizes. This
//! kernel is as fast on a transformer's shapes, and uses the weights, its left factor, as they lie.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};

/// The product is computed in tiles of this size, whose sums just fit in AVX2's registers.
pub const TILE_ROWS: usize = 6;
pub const TILE_COLUMNS: usize = 16;

/// One row of a tile, aligned so that loading it never straddles two cache lines.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct TileRow([f32; TILE_COLUMNS]);

/// A view of a slice as a matrix.
#[derive(Clone, Copy)]
pub struct Matrix<'a> {
    pub values: &'a [f32],
    pub rows: usize,
    pub columns: usize,
    /// The distance between the starts of two rows.
    pub stride: usize,
}

/// The right factor of a product, cut into strips as wide as a tile. It keeps its allocation
/// from one matrix to the next.
#[derive(Default)]
pub struct Factor {
    strips: Vec<TileRow>,
    rows: usize,
    columns: usize,
}

impl<'a> Matrix<'a> {
    /// Views the whole of `values` as rows of `columns`.
    pub fn dense(values: &'a [f32], columns: usize) -> Self {
        Self { values, rows: values.len() / columns, columns, stride: columns }
    }

    /// Writes this matrix into `buffer` with rows and columns exchanged.
    pub fn transpose_into(self, buffer: &mut Vec<f32>) -> Matrix<'_> {
        buffer.clear();
        for column in 0..self.columns {
            buffer.extend((0..self.rows).map(|row| self.values[row * self.stride + column]));
        }
        Matrix::dense(buffer, self.rows)
    }

    #[inline(always)]
    fn row(self, index: usize) -> &'a [f32] {
        &self.values[index * self.stride..][..self.columns]
    }
}

impl Factor {
    pub fn set(&mut self, matrix: Matrix<'_>) {
        (self.rows, self.columns) = (matrix.rows, matrix.columns);
        let length = matrix.rows * matrix.columns.div_ceil(TILE_COLUMNS);
        self.strips.resize(length, TileRow::default());
        for row in 0..matrix.rows {
            let (whole, rest) = matrix.row(row).as_chunks();
            for (strip, &values) in whole.iter().enumerate() {
                self.strips[strip * matrix.rows + row] = TileRow(values);
            }
            if !rest.is_empty() {
                let last = &mut self.strips[whole.len() * matrix.rows + row];
                *last = TileRow::default();
                last.0[..rest.len()].copy_from_slice(rest);
            }
        }
    }
}

/// Adds `left · right` to the matrix in `sums`, whose rows start `stride` apart.
pub fn add_product(sums: &mut [f32], stride: usize, left: Matrix<'_>, right: &Factor) {
    assert_eq!(left.columns, right.rows);
    dispatch!(Level::new(), simd => add_tiles(simd, sums, stride, left, right));
}

/// This and what it calls must be inlined, to be compiled with the instructions of `S`.
#[inline(always)]
fn add_tiles<S: Simd>(simd: S, sums: &mut [f32], stride: usize, left: Matrix<'_>, right: &Factor) {
    for (index, strip) in right.strips.chunks_exact(right.rows).enumerate() {
        let first_column = index * TILE_COLUMNS;
        let width = TILE_COLUMNS.min(right.columns - first_column);
        for first_row in (0..left.rows).step_by(TILE_ROWS) {
            let tile = multiply_tile(simd, left, first_row, strip);
            for (row, products) in (first_row..left.rows).zip(tile) {
                let sums = &mut sums[row * stride + first_column..][..width];
                if width == TILE_COLUMNS {
                    (f32x16::from_slice(simd, sums) + products).store_slice(sums);
                } else {
                    for (sum, product) in sums.iter_mut().zip(products.as_slice()) {
                        *sum += product;
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn multiply_tile<S: Simd>(
    simd: S,
    left: Matrix<'_>,
    first_row: usize,
    strip: &[TileRow],
) -> [f32x16<S>; TILE_ROWS] {
    // A tile that overhangs the matrix repeats its last row. Cutting the rows to the strip's
    // length lets the compiler drop the bounds checks below.
    let mut rows = [&[][..]; TILE_ROWS];
    for (offset, row) in rows.iter_mut().enumerate() {
        *row = &left.row((first_row + offset).min(left.rows - 1))[..strip.len()];
    }
    let mut tile = [f32x16::splat(simd, 0.0); TILE_ROWS];
    for (step, TileRow(values)) in (0..strip.len()).zip(strip) {
        let values = f32x16::from_slice(simd, values);
        for (sum, row) in tile.iter_mut().zip(rows) {
            *sum = values.mul_add(f32x16::splat(simd, row[step]), *sum);
        }
    }
    tile
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn products_of_any_shape_match_the_definition() {
        // Small whole numbers make every sum exact.
        let values: Vec<f32> = (0..2000).map(|n| (n * n % 11) as f32 - 5.0).collect();
        let stride = 40;
        let view = |rows, columns| Matrix { values: &values, rows, columns, stride };
        let mut factor = Factor::default();
        for (rows, depth, columns) in [(13, 37, 33), (1, 1, 1), (6, 8, 16), (5, 3, 15), (7, 2, 17)]
        {
            let (left, right) = (view(rows, depth), view(depth, columns));
            let mut expected = vec![1.0; rows * stride];
            let mut sums = expected.clone();
            for (row, expected) in expected.chunks_mut(stride).enumerate() {
                for (column, sum) in expected[..columns].iter_mut().enumerate() {
                    let term = |step| left.row(row)[step] * right.row(step)[column];
                    *sum += (0..depth).map(term).sum::<f32>();
                }
            }
            factor.set(right);
            add_product(&mut sums, stride, left, &factor);
            assert_eq!(sums, expected, "{rows} by {depth} by {columns}");
        }
    }
}
