//! Keeps the best few of many items, without allocating.

use arrayvec::ArrayVec;

/// Adds an item to a list that is sorted by a falling key. If the list is full, its last item drops out.
pub(crate) fn keep_highest<T, const N: usize>(list: &mut ArrayVec<T, N>, item: T, key: impl Fn(&T) -> f32) {
    let place = list.partition_point(|other| key(other) >= key(&item));
    if place < N {
        list.truncate(N - 1);
        list.insert(place, item);
    }
}
