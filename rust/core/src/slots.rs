//! Storage that the host addresses by id, and the model by a dense index called a slot.

use std::collections::BTreeMap;
use std::ops::{Index, IndexMut, RangeInclusive};

use slab::Slab;

/// A place in a [`Table`]. It is reused after a removal.
pub(crate) type Slot = usize;

pub(crate) struct Table<Id, T> {
    slots: BTreeMap<Id, Slot>,
    items: Slab<(Id, T)>,
}

impl<Id, T> Default for Table<Id, T> {
    fn default() -> Self {
        Self { slots: BTreeMap::new(), items: Slab::new() }
    }
}

impl<Id: Copy + Ord, T> Table<Id, T> {
    /// Adds an item whose id is not in the table.
    pub fn insert(&mut self, id: Id, item: T) -> Slot {
        let slot = self.items.insert((id, item));
        self.slots.insert(id, slot);
        slot
    }

    pub fn remove(&mut self, id: Id) -> Option<(Slot, T)> {
        let slot = self.slots.remove(&id)?;
        Some((slot, self.items.remove(slot).1))
    }

    pub fn slot(&self, id: Id) -> Option<Slot> {
        self.slots.get(&id).copied()
    }

    pub fn get(&self, id: Id) -> Option<&T> {
        self.slot(id).map(|slot| &self[slot])
    }

    pub fn values_in(&self, ids: RangeInclusive<Id>) -> impl Iterator<Item = &T> {
        self.slots.range(ids).map(|(_, &slot)| &self.items[slot].1)
    }

    pub fn for_each_in(&mut self, ids: RangeInclusive<Id>, mut act: impl FnMut(&mut T)) {
        self.slots.range(ids).for_each(|(_, &slot)| act(&mut self.items[slot].1));
    }

    pub fn id(&self, slot: Slot) -> Id {
        self.items[slot].0
    }

    pub fn len(&self) -> usize {
        self.items.len()
    }

    /// A length for arrays that are indexed by slot.
    pub fn slot_count(&self) -> usize {
        self.items.capacity()
    }

    pub fn contains_slot(&self, slot: Slot) -> bool {
        self.items.contains(slot)
    }

    pub fn iter(&self) -> impl Iterator<Item = (Slot, &T)> {
        self.items.iter().map(|(slot, (_, item))| (slot, item))
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (Slot, &mut T)> {
        self.items.iter_mut().map(|(slot, (_, item))| (slot, item))
    }

    /// Maps every item, in the order of their ids.
    pub fn to_vec<U>(&self, part: impl Fn(&T) -> U) -> Vec<(Id, U)> {
        self.slots.iter().map(|(&id, &slot)| (id, part(&self[slot]))).collect()
    }
}

impl<Id, T> Index<Slot> for Table<Id, T> {
    type Output = T;

    fn index(&self, slot: Slot) -> &T {
        &self.items[slot].1
    }
}

impl<Id, T> IndexMut<Slot> for Table<Id, T> {
    fn index_mut(&mut self, slot: Slot) -> &mut T {
        &mut self.items[slot].1
    }
}
