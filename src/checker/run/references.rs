//! References that are kept for the next engine, pass or case.

use crate::{
    conv::DataType,
    device::{
        arena::{Lease, aligned},
        kernels::Slab,
    },
    oracle::{Dataset, Pattern},
};

/// The memory for references. All cases that use it have one [`crate::conv::Case::reference_key`], the
/// largest batch first, so a reference is known by its operands.
pub(super) struct ReferenceCache<'d> {
    lease: Lease<'d>,
    /// In the order of their addresses.
    kept: Vec<([Pattern; 2], Slab)>,
    /// The device's count of stray accesses when these were known to be whole.
    strays: u64,
}

pub(super) enum Slot {
    /// It is there already.
    Kept(Slab),
    /// It is to be computed there, once.
    Free(Slab),
    /// It does not fit, so each slab is computed as it is needed, over the last.
    Slabs(Vec<Slab>),
}

impl<'d> ReferenceCache<'d> {
    pub fn new(lease: Lease<'d>) -> Self {
        Self { lease, kept: Vec::new(), strays: 0 }
    }

    /// Forgets all references if there have been more stray accesses, which may have hit them.
    pub fn distrust(&mut self, strays: u64) {
        if std::mem::replace(&mut self.strays, strays) != strays {
            self.clear();
        }
    }

    pub fn clear(&mut self) {
        self.kept.clear();
    }

    /// Finds a place for a reference of this many elements, in place of the latest ones if need be.
    pub fn place(&mut self, dataset: &Dataset, data_type: DataType, elements: u64) -> Slot {
        if let Some((_, slab)) = self.kept.iter().find(|(kept, _)| *kept == dataset.operands) {
            let region = slab.region.part(0, elements * slab.data_type.size());
            return Slot::Kept(Slab { region, elements: 0..elements, ..*slab });
        }

        let (whole, size) = (self.lease.region, data_type.size());
        let slab = |offset, first, count| Slab {
            region: whole.part(offset, count * size),
            data_type,
            elements: first..first + count,
        };
        loop {
            let used =
                self.kept.last().map_or(0, |(_, last)| aligned(last.region.end() - whole.address));
            if elements <= (whole.len - used) / size {
                self.kept.push((dataset.operands, slab(used, 0, elements)));
                return Slot::Free(slab(used, 0, elements));
            }
            if self.kept.pop().is_none() {
                let most = whole.len / size;
                let firsts = (0..elements).step_by(most as usize);
                return Slot::Slabs(
                    firsts.map(|first| slab(0, first, most.min(elements - first))).collect(),
                );
            }
        }
    }
}
