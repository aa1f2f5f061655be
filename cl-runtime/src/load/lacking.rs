//! Leaves out the kernels that need what a device lacks, so that they fail alone.

use crate::vendor::Hardware;
use cl_embed_core::sorted::SortedMap;
use cl_embed_core::source::{LineMap, Outline};
use std::collections::HashMap;

pub(super) struct Reduced {
    pub text: String,
    /// The kernels that went, each with the feature that it needs.
    pub kernels: Vec<(String, String)>,
}

/// Removes each declaration in which `log` complains of a missing feature, and all that use it.
pub(super) fn reduce(outline: &Outline<'_>, log: &str, hardware: &Hardware) -> Option<Reduced> {
    let (lines, mut removed) = (LineMap::new(outline.text), SortedMap::new());
    for (line, feature) in
        log.lines().filter(|_| outline.is_exact).filter_map(|line| Some((line, hardware.feature_missed_in(line)?)))
    {
        let holders = lines
            .offsets_of(line)
            .into_iter()
            .filter_map(|offset| outline.items.iter().position(|item| item.span.contains(&offset)));
        removed.extend(holders.map(|index| (index, feature)));
    }
    removed.first()?;
    let reaches: Vec<_> = outline.items.iter().map(|item| outline.through_macros(item.words())).collect();
    let is_overload =
        |index: usize| ["overloadable", "__overloadable__"].iter().any(|word| reaches[index].words.contains(word));
    loop {
        let mut gone: HashMap<_, _> = removed
            .iter()
            .flat_map(|&(index, feature)| outline.items[index].names().into_iter().map(move |name| (name, feature)))
            .collect();
        // A name that is also defined another way, as under `#else`, may still be good.
        let staying = outline.items.iter().enumerate().filter(|(index, item)| {
            !removed.contains_key(index) && !is_overload(*index) && (item.body.is_some() || item.function.is_none())
        });
        staying.flat_map(|(_, item)| item.names()).for_each(|name| _ = gone.remove(name));
        // But another overload would take the calls of one that has gone, and where a macro made that, its callers are unknown.
        for &(index, feature) in removed.iter().filter(|(index, _)| is_overload(*index)) {
            gone.insert(outline.items[index].function?, feature);
        }
        let users = reaches.iter().enumerate().filter(|(index, _)| !removed.contains_key(index));
        let users: Vec<_> = users
            .filter_map(|(index, reach)| {
                Some((index, *gone.iter().filter(|(name, _)| reach.words.contains(*name)).min()?.1))
            })
            .collect();
        if users.is_empty() {
            break;
        }
        removed.extend(users);
    }
    let items = || removed.iter().map(|&(index, feature)| (&outline.items[index], feature));
    let kernels = items()
        .filter(|(item, _)| outline.is_kernel(item))
        .filter_map(|(item, feature)| Some((item.function?.into(), feature.to_string())));
    Some(Reduced {
        text: outline.replacing(items().map(|(item, _)| item.span.clone()).collect(), ""),
        kernels: kernels.collect(),
    })
}
