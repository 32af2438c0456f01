//! Reading and writing elements of any type in host memory.

use crate::conv::DataType;

#[inline]
pub(crate) fn load_bits(bytes: &[u8], data_type: DataType, slot: u64) -> u64 {
    fn widened<const N: usize>(bytes: &[u8], slot: u64) -> u64 {
        let mut wide = [0; 8];
        wide[..N].copy_from_slice(&bytes[slot as usize * N..][..N]);
        u64::from_le_bytes(wide)
    }
    match data_type.size() {
        1 => widened::<1>(bytes, slot),
        2 => widened::<2>(bytes, slot),
        4 => widened::<4>(bytes, slot),
        _ => widened::<8>(bytes, slot),
    }
}

#[inline]
pub(crate) fn load(bytes: &[u8], data_type: DataType, slot: u64) -> f64 {
    data_type.decode(load_bits(bytes, data_type, slot))
}

/// Puts the low bits of `bits` in a slot.
pub(crate) fn store_bits(bytes: &mut [u8], data_type: DataType, slot: u64, bits: u64) {
    let size = data_type.size() as usize;
    bytes[slot as usize * size..][..size].copy_from_slice(&bits.to_le_bytes()[..size]);
}

/// Puts a value in a slot, rounded to the type.
pub(crate) fn store(bytes: &mut [u8], data_type: DataType, slot: u64, value: f64) {
    store_bits(bytes, data_type, slot, data_type.encode(value));
}
