//! Small ordered collections, and sorting.
//!
//! The standard library's B-trees and sorts are compiled anew for each type, and would be a third of what a
//! user's release build optimises. An insertion here moves the later entries, so large sets are hashed instead.

use crate::wire::{BorshDeserialize, BorshSerialize};
use std::borrow::Borrow;
use std::cmp::Ordering;
use std::io;

/// Sorts stably.
#[inline(never)]
pub fn sort_by<T>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering) {
    for (first, second) in swaps_that_sort(items.len(), &|first, second| compare(&items[first], &items[second])) {
        items.swap(first, second);
    }
}

fn swaps_that_sort(length: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<(usize, usize)> {
    let mut sources: Vec<usize> = (0..length).collect();
    sources.sort_unstable_by(|&first, &second| compare(first, second).then(first.cmp(&second)));
    let mut swaps = Vec::new();
    for start in 0..length {
        let mut place = start;
        while sources[place] != start {
            swaps.push((place, sources[place]));
            place = std::mem::replace(&mut sources[place], place);
        }
        sources[place] = place;
    }
    swaps
}

/// A map in the order of its keys, which Borsh encodes as it does any other.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SortedMap<K, V>(Vec<(K, V)>);

impl<K, V> SortedMap<K, V> {
    /// An empty one.
    pub const fn new() -> Self {
        Self(Vec::new())
    }

    /// Keeps the entries that `keep` accepts.
    pub fn retain(&mut self, mut keep: impl FnMut(&K, &V) -> bool) {
        self.0.retain(|(key, value)| keep(key, value));
    }

    /// The keys.
    pub fn keys(&self) -> impl Iterator<Item = &K> + Clone {
        self.0.iter().map(|(key, _)| key)
    }

    /// The values.
    pub fn values(&self) -> impl Iterator<Item = &V> + Clone {
        self.0.iter().map(|(_, value)| value)
    }

    #[inline(never)]
    fn search<Q: Ord + ?Sized>(&self, key: &Q) -> Result<usize, usize>
    where
        K: Borrow<Q>,
    {
        self.0.binary_search_by(|(own, _)| own.borrow().cmp(key))
    }

    /// The value under a key.
    pub fn get<Q: Ord + ?Sized>(&self, key: &Q) -> Option<&V>
    where
        K: Borrow<Q>,
    {
        self.search(key).ok().map(|index| &self.0[index].1)
    }

    /// Whether there is one.
    pub fn contains_key<Q: Ord + ?Sized>(&self, key: &Q) -> bool
    where
        K: Borrow<Q>,
    {
        self.search(key).is_ok()
    }

    /// Takes it out.
    pub fn remove<Q: Ord + ?Sized>(&mut self, key: &Q) -> Option<V>
    where
        K: Borrow<Q>,
    {
        self.search(key).ok().map(|index| self.0.remove(index).1)
    }
}

impl<K: Ord, V> SortedMap<K, V> {
    /// Gives the value that this one replaces.
    #[inline(never)]
    pub fn insert(&mut self, key: K, value: V) -> Option<V> {
        match self.search(&key) {
            Ok(index) => return Some(std::mem::replace(&mut self.0[index].1, value)),
            Err(index) => self.0.insert(index, (key, value)),
        }
        None
    }

    /// The value under `key`, which is `value` unless there was one.
    #[inline(never)]
    pub fn get_or_insert(&mut self, key: K, value: V) -> &mut V {
        let index = self.search(&key).inspect_err(|&index| self.0.insert(index, (key, value)));
        &mut self.0[index.unwrap_or_else(|index| index)].1
    }
}

impl<K, V> Default for SortedMap<K, V> {
    fn default() -> Self {
        Self::new()
    }
}

impl<K, V> std::ops::Deref for SortedMap<K, V> {
    type Target = [(K, V)];

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<'a, K, V> IntoIterator for &'a SortedMap<K, V> {
    type Item = &'a (K, V);
    type IntoIter = std::slice::Iter<'a, (K, V)>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}

impl<K: Ord, V> Extend<(K, V)> for SortedMap<K, V> {
    fn extend<I: IntoIterator<Item = (K, V)>>(&mut self, entries: I) {
        for (key, value) in entries {
            self.insert(key, value);
        }
    }
}

impl<K: Ord, V> FromIterator<(K, V)> for SortedMap<K, V> {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(entries: I) -> Self {
        let mut map = Self::new();
        map.extend(entries);
        map
    }
}

impl<K: BorshSerialize, V: BorshSerialize> BorshSerialize for SortedMap<K, V> {
    fn serialize<W: io::Write>(&self, writer: &mut W) -> io::Result<()> {
        self.0.serialize(writer)
    }
}

impl<K: BorshDeserialize + Ord, V: BorshDeserialize> BorshDeserialize for SortedMap<K, V> {
    fn deserialize_reader<R: io::Read>(reader: &mut R) -> io::Result<Self> {
        let map = Self(Vec::deserialize_reader(reader)?);
        if map.keys().is_sorted_by(|first, second| first < second) {
            Ok(map)
        } else {
            Err(io::ErrorKind::InvalidData.into())
        }
    }
}

/// A set in order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SortedSet<T>(SortedMap<T, ()>);

impl<T> SortedSet<T> {
    /// An empty one.
    pub const fn new() -> Self {
        Self(SortedMap::new())
    }

    /// Its members.
    pub fn iter(&self) -> impl Iterator<Item = &T> + Clone {
        self.0.keys()
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether it has this one.
    pub fn contains<Q: Ord + ?Sized>(&self, member: &Q) -> bool
    where
        T: Borrow<Q>,
    {
        self.0.contains_key(member)
    }

    /// Keeps those that `keep` accepts.
    pub fn retain(&mut self, mut keep: impl FnMut(&T) -> bool) {
        self.0.retain(|member, ()| keep(member));
    }
}

impl<T: Ord> SortedSet<T> {
    /// Gives whether it is new.
    pub fn insert(&mut self, member: T) -> bool {
        self.0.insert(member, ()).is_none()
    }
}

impl<T: Ord> Extend<T> for SortedSet<T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, members: I) {
        self.0.extend(members.into_iter().map(|member| (member, ())));
    }
}

impl<T> Default for SortedSet<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Ord> FromIterator<T> for SortedSet<T> {
    fn from_iter<I: IntoIterator<Item = T>>(members: I) -> Self {
        Self(members.into_iter().map(|member| (member, ())).collect())
    }
}

impl<T: BorshSerialize> BorshSerialize for SortedSet<T> {
    fn serialize<W: io::Write>(&self, writer: &mut W) -> io::Result<()> {
        self.0.serialize(writer)
    }
}

impl<T: BorshDeserialize + Ord> BorshDeserialize for SortedSet<T> {
    fn deserialize_reader<R: io::Read>(reader: &mut R) -> io::Result<Self> {
        SortedMap::deserialize_reader(reader).map(Self)
    }
}

#[cfg(test)]
#[allow(clippy::disallowed_types, clippy::disallowed_methods, reason = "they are the reference")]
mod tests {
    use super::*;
    use crate::wire::{borsh, encode};
    use std::collections::{BTreeMap, BTreeSet};

    #[test]
    fn they_hold_encode_and_sort_as_the_standard_library_does() {
        let mut random = fastrand::Rng::with_seed(3);
        for length in 0..200 {
            let mut pairs: Vec<_> = (0..length).map(|number| (random.u8(..40).to_string(), number)).collect();
            let (mut ours, mut theirs) = (SortedMap::new(), BTreeMap::new());
            for (key, number) in pairs.clone() {
                match random.u8(..3) {
                    0 => assert_eq!(ours.remove(&key), theirs.remove(&key)),
                    1 => assert_eq!(ours.get_or_insert(key.clone(), number), theirs.entry(key).or_insert(number)),
                    _ => assert_eq!(ours.insert(key.clone(), number), theirs.insert(key, number)),
                }
            }
            assert_eq!(encode(&ours), encode(&theirs));
            assert_eq!(borsh::from_slice::<SortedMap<String, u32>>(&encode(&theirs)).unwrap(), ours);
            let keys = || pairs.iter().map(|(key, _)| key);
            assert_eq!(encode(&SortedSet::from_iter(keys())), encode(&BTreeSet::from_iter(keys())));
            let mut expected = pairs.clone();
            expected.sort_by(|first, second| first.0.cmp(&second.0));
            sort_by(&mut pairs, |first, second| first.0.cmp(&second.0));
            assert_eq!(pairs, expected);
        }
        assert!(borsh::from_slice::<SortedSet<u8>>(&encode(&vec![2u8, 1])).is_err());
    }
}
