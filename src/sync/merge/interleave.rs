//! One order for the parts of two lists.

use std::hash::Hash;

use foldhash::{HashMap, HashSet};

use super::Sides;

/// Returns all that is in ours or theirs. The order is that of the side which rearranged the list,
/// and each of the other's additions stays behind what it followed. Where both added at one place,
/// theirs come first.
pub(super) fn interleave<T: Copy + Eq + Hash>(lists: Sides<&[T]>) -> Vec<T> {
    let sets = lists.map(|list| list.iter().collect::<HashSet<&T>>());
    let old = lists.base.iter().filter(|item| sets.ours.contains(item));
    let is_rearranged = !old.eq(lists.ours.iter().filter(|item| sets.base.contains(item)));
    let (frame, in_frame, other, in_other) = match is_rearranged {
        true => (lists.ours, &sets.ours, lists.theirs, &sets.theirs),
        false => (lists.theirs, &sets.theirs, lists.ours, &sets.ours),
    };
    let (mut followers, mut anchor) = (HashMap::<Option<T>, Vec<T>>::default(), None);
    for item in other {
        match in_frame.contains(item) {
            true => anchor = Some(*item),
            false => followers.entry(anchor).or_default().push(*item),
        }
    }
    let (mut merged, mut waiting) = (Vec::new(), followers.remove(&None).unwrap_or_default());
    for item in frame {
        if sets.base.contains(item) || in_other.contains(item) {
            merged.append(&mut waiting);
        }
        merged.push(*item);
        waiting.extend(followers.remove(&Some(*item)).unwrap_or_default());
    }
    merged.append(&mut waiting);
    merged
}

/// Merges two lists of named parts. Where both changed a part, `settle` gets its name and theirs; a
/// change beats a removal.
pub(super) fn merge_named<'a>(
    parts: &Sides<Vec<(&'a str, &'a str)>>,
    mut settle: impl FnMut(&'a str, &'a str) -> &'a str,
) -> Vec<&'a str> {
    let numbered = parts.map(|parts| {
        let mut seen: HashMap<&str, usize> = HashMap::default();
        let number = |(name, text): &(&'a str, &'a str)| {
            ((*name, *seen.entry(name).and_modify(|count| *count += 1).or_default()), *text)
        };
        parts.iter().map(number).collect::<Vec<_>>()
    });
    let names = numbered.map(|parts| parts.iter().map(|(name, _)| *name).collect::<Vec<_>>());
    let texts = numbered.map(|parts| parts.iter().copied().collect::<HashMap<_, _>>());
    let merged = |name: (&'a str, usize)| {
        let versions = texts.map(|texts| texts.get(&name).copied());
        versions.agreed().unwrap_or_else(|| match (versions.ours, versions.theirs) {
            (Some(_), Some(theirs)) => Some(settle(name.0, theirs)),
            (ours, theirs) => ours.or(theirs),
        })
    };
    interleave(names.map(Vec::as_slice)).into_iter().filter_map(merged).collect()
}
